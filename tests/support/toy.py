"""A compiler in C whose work, noise and allocations are set by a header."""

SOURCE = r"""
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include "knobs.h"

void *volatile kept;
#define SPIN(n) for (volatile long i = 0, end = (n); i < end; i++)

void *ALLOCATOR(size_t size) { static char arena[64]; return arena; }
void LEXER(void) { SPIN(200000); }
void parse(void) { LEXER(); SPIN(100000); }
void emit(void) { SPIN(EMIT); }

void check(void) {
    unsigned long draw = 0;
    if (NOISE && getrandom(&draw, sizeof draw, 0) < 0) exit(1);
    /* Another salt makes another draw of the same seed, as a change to a hash table would. */
    draw = (draw ^ SALT) * 0x9e3779b97f4a7c15;
    draw = (draw ^ draw >> 32) * 0x9e3779b97f4a7c15;
    SPIN(WORK + (draw >> 40) % (NOISE + 1));
}

int main(int argc, char **argv) {
    for (int n = 0; n < CHUNKS; n++) kept = malloc(1 << 20);
    if (BUFFER) kept = malloc(BUFFER);
    for (int n = 0; n < 2000; n++) kept = ALLOCATOR(8), free(malloc(8));
    parse();
    if (argc == 1) check();
    emit();
}
"""
KNOBS = {"WORK": 500_000, "EMIT": 200_000, "NOISE": 0, "SALT": 0, "CHUNKS": 0, "BUFFER": 0}
KNOBS |= {"LEXER": "lex", "ALLOCATOR": "arena_alloc"}
BUILD = 'build = { run = "cc toy.c -o toy", compiler = "toy", artifacts = ["toy"] }\n'


def toy(**knobs):
    """It spins a million times by default."""
    header = "".join(f"#define {name} {value}\n" for name, value in (KNOBS | knobs).items())
    return {"toy.c": SOURCE, "knobs.h": header}


def config(top="", metrics='"instructions"', more=""):
    workload = f'[[workload]]\nname = "toy"\nrun = "{{compiler}}"\nmetrics = [{metrics}]\n'
    return f"{BUILD}{top}\n{workload}{more}\n"
