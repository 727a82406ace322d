/* A Chrome trace with one span for each phase. Without --trace, the clock is never read. */
#define _POSIX_C_SOURCE 200809L
#include "minic.h"

#include <time.h>

enum { MAX_DEPTH = 8 };

static FILE *file;
static const char *file_path;
static const char *separator = "";
static struct { const char *name; long long start_us; } open_spans[MAX_DEPTH];
static int depth;

static long long now_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000LL + now.tv_nsec / 1000;
}

void trace_open(const char *path) {
    file = open_file(file_path = path, "w");
    fputs("{\"traceEvents\":[", file);
}

void trace_begin(const char *name) {
    if (!file) return;
    open_spans[depth].name = name;
    open_spans[depth++].start_us = now_us();
}

void trace_end(void) {
    if (!file) return;
    long long end_us = now_us(), start_us = open_spans[--depth].start_us;
    fprintf(file, "%s\n{\"name\":\"%s\",\"ph\":\"X\",\"pid\":1,\"tid\":1,\"ts\":%lld,\"dur\":%lld}",
            separator, open_spans[depth].name, start_us, end_us - start_us);
    separator = ",";
}

void trace_close(void) {
    if (!file) return;
    fputs("\n]}\n", file);
    close_file(file, file_path);
}
