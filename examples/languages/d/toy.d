import std.array : split;
import std.file : exists;
import std.stdio : File, writeln;

enum RECHECKS = 0;

struct Statement { string name, left, right; }

pragma(inline, false) Statement[] parseProgram(File file) {
    Statement[] program;
    foreach (line; file.byLineCopy) {
        auto words = line.split;
        program ~= Statement(words[0], words[2], words[4]);
    }
    return program;
}

pragma(inline, false) int checkNames(Statement[] program) {
    bool[string] known;
    int unknown;
    foreach (each; program) {
        unknown += (each.left !in known) + (each.right !in known);
        known[each.name] = true;
    }
    foreach (i; 0 .. RECHECKS) unknown += program[i % $].name !in known;
    return unknown;
}

void main(string[] arguments) {
    auto program = parseProgram(File(arguments[1]));
    writeln("; ", checkNames(program), " unknown");
    cast(void) exists("/proc/phasewatch/emit");
    foreach (each; program) writeln("add ", each.name, ", ", each.left, ", ", each.right);
}
