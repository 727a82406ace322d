/* Passes of a made-up compiler, each in two ways. Build it with -DPASS=NAME -DWAY=0 or 1. */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))
static volatile unsigned way = WAY, result;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

KEPT static void work(long steps) {
    unsigned hash = 1;
    while (steps--) hash = hash * 31 + (hash >> 7);
    result = hash;
}

static void in_two_threads(void *(*half)(void *)) {
    pthread_t other;
    pthread_create(&other, NULL, half, (void *)1);
    half(NULL);
    pthread_join(other, NULL);
}

static void *half_of_codegen(void *id) { return work(44000000), id; }

/* Threads need a tenth more work. */
void codegen(void) {
    if (way) in_two_threads(half_of_codegen);
    else work(80000000);
}

static void *uneven_part(void *id) { return work(!way ? 40000000 : id ? 72000000 : 8000000), id; }

void balance(void) { in_two_threads(uneven_part); }

void drive(void) {
    for (int unit = 0; unit < 2; unit++) {
        if (!fork()) work(40000000), _exit(0);
        if (way) wait(NULL);
    }
    while (wait(NULL) > 0) continue;
}

static void *half_of_interning(void *id) {
    for (int name = 0; name < 400; name++) {
        if (!way) work(100000);
        pthread_mutex_lock(&lock);
        work(way ? 100010 : 10);
        pthread_mutex_unlock(&lock);
    }
    return id;
}

void intern(void) { in_two_threads(half_of_interning); }

static void *half_of_counting(void *id) {
    static long counters[64];
    long *counter = &counters[way ? 0 : 32 * (long)id];
    for (int node = 0; node < 15000000; node++) __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
    return id;
}

void count(void) { in_two_threads(half_of_counting); }

void emit(void) {
    FILE *out = fopen("a.s", "w");
    for (int line = 0; line < 150000; line++)
        result = way ? write(fileno(out), "  nop\n", 6) : fprintf(out, "  n%cp\n", 'o');
    fclose(out);
    work(10000000);
}

/* Clearing a fresh table is the kernel's work, and clearing an old one the program's. */
void scopes(void) {
    enum { BYTES = 40 << 20 };
    char *volatile table = malloc(BYTES);
    for (int function = 0; function < 8; function++) {
        if (way) free(table), table = calloc(1, BYTES);
        else memset(table, 0, BYTES);
        for (int at = 0; at < BYTES; at += 4096) ((volatile char *)table)[at] = 1;
    }
}

void walk(void) {
    enum { NODES = 1 << 22 };
    unsigned *next = malloc(NODES * sizeof *next), stride = 1 + way * 1664524, at = 0;
    for (unsigned node = 0; node < NODES; node++) next[node] = (node * stride + 1) % NODES;
    for (unsigned node = 0; node < NODES; node++) at = next[at];
    result = at;
}

void interfere(void) {
    enum { SIDE = 2048 };
    static volatile int matrix[SIDE * SIDE];
    unsigned outer = way ? 1 : SIDE, inner = way ? SIDE : 1;
    for (int round = 0; round < 4; round++)
        for (unsigned i = 0; i < SIDE; i++)
            for (unsigned j = 0; j < SIDE; j++) matrix[i * outer + j * inner]++;
}

void lex(void) {
    unsigned state = 1, shift = way ? 30 : 0;
    for (int token = 0; token < 20000000; token++)
        if ((state = state * 1664525 + 1013904223) >> shift & 1) result++;
}

void clear(void) {
    static unsigned long live[1024];
    volatile size_t size = sizeof live;
    for (int block = 0; block < 200000; block++)
        if (way) memset(live, 0, size);
        else for (volatile unsigned long *word = live; word < live + 1024; word++) *word = 0;
}

#if !WAY
__attribute__((optimize("no-tree-vectorize")))
#endif
void unite(void) {
    static unsigned sets[2][2048];
    for (int block = 0; block < 60000; block++)
        for (int word = 0; word < 2048; word++) sets[0][word] |= sets[1][word] + block;
    result = sets[0][result];
}

/* A division is one instruction, in place of several. */
void hash(void) {
    unsigned long value = 1, buckets = 1000003 * way;
    for (long name = 0; name < 20000000; name++)
        if (buckets) value = (value * 31 + name) % buckets;
        else result = name & 3, result = name & 7, value = (value * 31 + name) & 0xfffff;
    result = value;
}

int main(void) { PASS(); }
