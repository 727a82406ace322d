/* The driver: reads the flags and runs the phases in order. */
#include "minic.h"

#include <string.h>

static const char usage[] = "usage: minic [-O0|-O1] [-fsyntax-only] [--trace=FILE] [-o FILE] SOURCE";

static char *read_source(const char *path) {
    FILE *file = open_file(path, "rb");
    long size = fseek(file, 0, SEEK_END) ? -1 : ftell(file);
    if (size < 0) fail(0, "%s is not a regular file", path);
    rewind(file);
    char *text = allocate(size + 1);
    text[fread(text, 1, size, file)] = '\0';
    close_file(file, path);
    return text;
}

int main(int argc, char **argv) {
    const char *output_path = NULL, *trace_path = NULL;
    bool optimise = true, syntax_only = false;
    for (int i = 1; i < argc; i++) {
        if (!strcmp(argv[i], "-o") && i + 1 < argc) output_path = argv[++i];
        else if (!strcmp(argv[i], "-O0")) optimise = false;
        else if (!strcmp(argv[i], "-O1")) optimise = true;
        else if (!strcmp(argv[i], "-fsyntax-only")) syntax_only = true;
        else if (!strncmp(argv[i], "--trace=", 8)) trace_path = argv[i] + 8;
        else if (argv[i][0] != '-' && !source_path) source_path = argv[i];
        else fail(0, "unexpected argument %s\n%s", argv[i], usage);
    }
    if (!source_path) fail(0, "no source file\n%s", usage);

    if (trace_path) trace_open(trace_path);
    trace_begin("compile");
    const char *source = read_source(source_path);

    trace_begin("parse");
    Function *program = parse_program(source);
    trace_end();

    trace_begin("check");
    check_program(program);
    trace_end();

    if (optimise && !syntax_only) {
        trace_begin("optimise");
        optimise_program(program);
        trace_end();
    }
    if (!syntax_only) {
        FILE *out = output_path ? open_file(output_path, "w") : stdout;
        trace_begin("emit");
        emit_program(program, out);
        trace_end();
        close_file(out, output_path ? output_path : "standard output");
    }
    trace_end();
    trace_close();
    return 0;
}
