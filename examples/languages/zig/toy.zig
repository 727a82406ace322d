const std = @import("std");

const RECHECKS = 0;

const Statement = struct { name: []const u8, left: []const u8, right: []const u8 };

noinline fn parseProgram(memory: std.mem.Allocator, text: []const u8) ![]Statement {
    var program: std.ArrayList(Statement) = .empty;
    var words = std.mem.tokenizeAny(u8, text, " =+\n");
    while (words.next()) |name|
        try program.append(memory, .{ .name = name, .left = words.next().?, .right = words.next().? });
    return program.items;
}

noinline fn checkNames(memory: std.mem.Allocator, program: anytype) !usize {
    var known = std.StringHashMap(void).init(memory);
    var unknown: usize = 0;
    for (program) |each| {
        for ([_][]const u8{ each.left, each.right }) |name| unknown += @intFromBool(!known.contains(name));
        try known.put(each.name, {});
    }
    for (0..RECHECKS) |i| unknown += @intFromBool(!known.contains(program[i % program.len].name));
    return unknown;
}

pub fn main() !void {
    var arena = std.heap.ArenaAllocator.init(std.heap.page_allocator);
    const memory = arena.allocator();
    const text = try std.fs.cwd().readFileAlloc(memory, std.mem.span(std.os.argv[1]), 1 << 30);
    const program = try parseProgram(memory, text);
    var output: std.ArrayList(u8) = .empty;
    try output.print(memory, "; {} unknown\n", .{try checkNames(memory, program)});
    _ = std.os.linux.access("/proc/phasewatch/emit", 0);
    for (program) |each|
        try output.print(memory, "add {s}, {s}, {s}\n", .{ each.name, each.left, each.right });
    try std.fs.File.stdout().writeAll(output.items);
}
