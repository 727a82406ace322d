"""A small compiler in C with a file for each stage. The parser calls the lexer all the time."""

FILES = {
    "src/toy.h": """
        long lookup(long n), advance(void);
        void program(void), hoist(void), finish(void);
    """,
    "src/hashmap.c": """
        long lookup(long n) { for (volatile long i = 0; i < n; i++); return n; }
    """,
    "src/scan.c": """
        #include "toy.h"
        static long word(void) { return lookup(20); }
        long advance(void) { return word() + lookup(10); }
    """,
    "src/parser/expr.c": """
        #include "../toy.h"
        void expression(int depth) { advance(); lookup(15); if (depth) expression(depth - 1); }
    """,
    "src/parser/top.c": """
        #include "../toy.h"
        void expression(int depth);
        void program(void) { for (int i = 0; i < 400; i++) { advance(); expression(3); } }
    """,
    "src/ir.c": """
        long free_variables(void) { for (volatile int i = 0; i < 60; i++); return 0; }
    """,
    "src/hoist.c": """
        long free_variables(void);
        void hoist(void) { for (int i = 0; i < 500; i++) free_variables(); }
    """,
    "src/emit.c": """
        #include <stdlib.h>
        #include "toy.h"
        void finish(void) { for (int i = 0; i < 400; i++) lookup(50); exit(0); }
    """,
    "src/main.c": """
        #include "toy.h"
        int main(void) { program(); hoist(); finish(); }
    """,
}
PHASES = {
    "parser": ["*/parser/*:*"],
    "scan": ["*/scan.c:*"],
    "hoist": ["*/hoist.c:*"],
    "emit": ["*/emit.c:*"],
}


def config(compile="cc -g1", more=""):
    return f"""
    [build]
    run = "{compile} src/*.c src/parser/*.c -o toy"
    compiler = "toy"
    [[workload]]
    name = "toy"
    run = "{{compiler}}"
    metrics = "instructions"
    {more}
    """
