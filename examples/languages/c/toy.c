#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { RECHECKS = 0, MAX_STATEMENTS = 100000 };

static struct { char *name, *left, *right; } program[MAX_STATEMENTS];
static int count;

__attribute__((noinline)) static void parse_program(FILE *file) {
    for (char *name, *left, *right;
         count < MAX_STATEMENTS && fscanf(file, "%ms = %ms + %ms", &name, &left, &right) == 3; count++) {
        program[count].name = name;
        program[count].left = left;
        program[count].right = right;
    }
}

static int is_unknown(char *name) { return !hsearch((ENTRY){name}, FIND); }

__attribute__((noinline)) static int check_names(void) {
    int unknown = 0;
    hcreate(2 * count);
    for (int i = 0; i < count; i++) {
        unknown += is_unknown(program[i].left) + is_unknown(program[i].right);
        hsearch((ENTRY){program[i].name}, ENTER);
    }
    for (int i = 0; i < RECHECKS; i++) unknown += is_unknown(program[i % count].name);
    return unknown;
}

int main(int argc, char **argv) {
    parse_program(fopen(argv[1], "r"));
    printf("; %d unknown\n", check_names());
    access("/proc/phasewatch/emit", F_OK);
    for (int i = 0; i < count; i++)
        printf("add %s, %s, %s\n", program[i].name, program[i].left, program[i].right);
}
