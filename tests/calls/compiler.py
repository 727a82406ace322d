"""A small compiler in C with a shared helper, and the edits that tests make to it."""

SOURCE = r"""#include <stdio.h>
#include <stdlib.h>

void *volatile kept;

long lookup(long n) {
    long sum = 0;
    for (volatile long i = 0; i < n; i++) sum += i;
    return sum;
}

void expression(int depth) {
    lookup(10);
    kept = malloc(16);
    if (depth > 0) {
        expression(depth - 1);
        expression(depth - 1);
    }
}

void parse(void) {
    for (int i = 0; i < 500; i++) lookup(100);
}

void check_name(void) {
    lookup(200);
}

void check(void) {
    for (int i = 0; i < 100; i++) check_name();
    expression(8);
}

void emit(FILE *out) {
    for (int i = 0; i < 300; i++) lookup(100);
    fputs("first\nsecond\nthird\n", out);
}

int main(int argc, char **argv) {
    parse();
    check();
    emit(fopen(argv[1], "w"));
}
"""


def edited(*changes, source=SOURCE):
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in source
        source = source.replace(old, new)
    return source


def line_of(source, text):
    [number] = [n for n, line in enumerate(source.split("\n"), start=1) if text in line]
    return number


def config(flags="-g", top="", more=""):
    return f"""
    {top}
    [build]
    run = "cc {flags} src/toy.c -o toy"
    compiler = "toy"
    [[workload]]
    name = "toy"
    run = "{{compiler}} code.txt"
    output = "code.txt"
    metrics = ["instructions", "allocations", "allocated-bytes", "peak-heap"]
    {more}
    """
