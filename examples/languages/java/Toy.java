import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;

public class Toy {
    static final int RECHECKS = 0;

    record Statement(String name, String left, String right) {}

    static List<Statement> parseProgram(String text) {
        var program = new ArrayList<Statement>();
        for (var line : text.split("\n")) {
            var words = line.split(" ");
            program.add(new Statement(words[0], words[2], words[4]));
        }
        return program;
    }

    static int checkNames(List<Statement> program) {
        var known = new HashSet<String>();
        int unknown = 0;
        for (var each : program) {
            unknown += (known.contains(each.left) ? 0 : 1) + (known.contains(each.right) ? 0 : 1);
            known.add(each.name);
        }
        for (int i = 0; i < RECHECKS; i++)
            unknown += known.contains(program.get(i % program.size()).name) ? 0 : 1;
        return unknown;
    }

    public static void main(String[] arguments) throws Exception {
        var program = parseProgram(Files.readString(Path.of(arguments[0])));
        var output = new StringBuilder("; ").append(checkNames(program)).append(" unknown\n");
        new java.io.File("/proc/phasewatch/emit").exists();
        for (var each : program)
            output.append("add ").append(String.join(", ", each.name, each.left, each.right)).append('\n');
        System.out.print(output);
    }
}
