/* greedy WHAT AMOUNT SECONDS takes a bounded amount of something, in steps, and keeps it a while. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MIB = 1 << 20 };
static int amount;
static double seconds;

static void *rest(void *unused) {
    usleep(seconds * 1e6);
    return unused;
}

static void *take_memory(void *unused) {
    memset(malloc((size_t)amount * MIB), 1, (size_t)amount * MIB);
    return rest(unused);
}

static void fill(int file) {
    static char block[MIB];
    for (int i = 0; i < amount; i++) {
        if (write(file, block, MIB) != MIB) exit(1);
        usleep(2000);
    }
}

int main(int argc, char **argv) {
    const char *what = argv[1];
    amount = atoi(argv[2]);
    seconds = atof(argv[3]);
    pthread_t thread;
    if (!strcmp(what, "memory")) return take_memory(NULL) != NULL;
    if (!strcmp(what, "memory-after-main")) {
        pthread_create(&thread, NULL, take_memory, NULL);
        pthread_exit(NULL);
    } else if (!strcmp(what, "memory-shared-by-forks")) {
        memset(malloc((size_t)amount * MIB), 1, (size_t)amount * MIB);
        for (int i = 0; i < 8 && fork(); i++) continue;
    } else if (!strcmp(what, "address-space")) {
        int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
        if (mmap(NULL, (size_t)amount * MIB, PROT_NONE, flags, -1, 0) == MAP_FAILED) return 1;
    } else if (!strcmp(what, "processes")) {
        for (int i = 0; i < amount && fork(); i++) continue;
    } else if (!strcmp(what, "threads")) {
        for (int i = 0; i < amount; i++) pthread_create(&thread, NULL, rest, NULL);
    } else if (!strcmp(what, "memfd")) {
        fill(memfd_create("hoard", 0));
    } else if (!strcmp(what, "deleted")) {
        int file = creat("hoard", 0600);
        unlink("hoard");
        fill(file);
    } else if (!strcmp(what, "empty-files")) {
        for (int i = 0; i < amount; i++) {
            char name[16];
            sprintf(name, "%d", i);
            close(creat(name, 0600));
        }
    } else {
        fill(creat(what, 0600));
    }
    return rest(NULL) != NULL;
}
