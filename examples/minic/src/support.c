/* Errors, memory and files. Nothing is freed: the process is short-lived. */
#include "minic.h"

#include <stdarg.h>
#include <stdlib.h>

const char *source_path;

void fail(int line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (line)
        fprintf(stderr, "%s:%d: error: ", source_path, line);
    else
        fputs("minic: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(1);
}

void *allocate(size_t size) {
    void *memory = calloc(1, size);
    if (!memory) fail(0, "out of memory");
    return memory;
}

FILE *open_file(const char *path, const char *mode) {
    FILE *file = fopen(path, mode);
    if (!file) fail(0, "cannot open %s", path);
    return file;
}

void close_file(FILE *file, const char *path) {
    if (ferror(file) || fclose(file)) fail(0, "input/output error on %s", path);
}
