/* A stand-in compiler whose phases allocate known amounts.
 * Usage: staged text, or staged trace|forked [FILE] */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static struct { const char *name; long start_us, end_us; } spans[8];
static int span_count;
static void *volatile blocks[100];

static long now_us(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000 + time.tv_nsec / 1000;
}

static void end_span(const char *name, long start_us) {
    spans[span_count].end_us = now_us();
    spans[span_count].start_us = start_us;
    spans[span_count++].name = name;
}

static void hold(int count, size_t size_bytes) {
    for (int i = 0; i < count; i++) blocks[i] = malloc(size_bytes);
    for (int i = 0; i < count; i++) free(blocks[i]);
}

static void pass(const char *name, int count, size_t size_bytes) {
    long start_us = now_us();
    hold(count, size_bytes);
    end_span(name, start_us);
}

int main(int argc, char **argv) {
    hold(1, 9000000);
    if (!strcmp(argv[1], "forked") && fork()) return wait(NULL) < 0;
    long origin_us = now_us();
    pass("parse", 100, 1000);
    long start_us = now_us();
    hold(3, 10);
    pass("fold", 2, 500000);
    pass("fold", 5, 20);
    if (!strcmp(argv[1], "text")) {
        for (int i = 0; i < span_count; i++)
            fprintf(stderr, "%s took %ld us\n", spans[i].name, spans[i].end_us - spans[i].start_us);
        return 0;
    }
    end_span("optimise", start_us);
    if (argc < 3) return 0;
    FILE *trace = fopen(argv[2], "w");
    for (int i = 0; i < span_count; i++)
        fprintf(trace, "%c{\"ph\":\"X\",\"name\":\"%s\",\"ts\":%ld,\"dur\":%ld}", i ? ',' : '[',
                spans[i].name, spans[i].start_us - origin_us, spans[i].end_us - spans[i].start_us);
    fputs("]", trace);
    return fclose(trace);
}
