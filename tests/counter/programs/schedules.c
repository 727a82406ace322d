/* Threads and processes whose critical path is known. `schedules WAY NUMBER...` */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static long number[8];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t barrier;
static volatile long flag;
static int ends[2];

/* Exactly so many instructions, but for a handful. */
__attribute__((noinline)) void work(long instructions) {
    long turns = instructions / 2 + 1;
#ifdef __x86_64__
    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(turns));
#else
    __asm__ volatile("1: subs %0, %0, 1; b.ne 1b" : "+r"(turns));
#endif
}

static void relax(void) {
#ifdef __x86_64__
    __builtin_ia32_pause();
#else
    __asm__ volatile("yield");
#endif
}

__attribute__((noinline)) void parse(long instructions) { work(instructions), flag += 0; }
__attribute__((noinline)) void emit(long instructions) { work(instructions), flag += 0; }

__attribute__((noinline)) void intern(long instructions) {
    pthread_mutex_lock(&lock);
    work(instructions);
    pthread_mutex_unlock(&lock);
    flag += 0;
}

/* THREADS WORK */
static void *evenly(void *id) { return emit(number[1]), id; }

/* THREADS ROUNDS HELD FREE */
static void *locking(void *id) {
    for (long round = 0; round < number[1]; round++) intern(number[2]), work(number[3]);
    return id;
}

static void *spin_locking(void *id) {
    for (long round = 0; round < number[1]; round++) {
        while (__atomic_exchange_n(&flag, 1, __ATOMIC_ACQUIRE)) relax();
        work(number[2]);
        flag = 0;
        work(number[3]);
    }
    return id;
}

/* THREADS ROUNDS LONG SHORT: in each round another thread has the long part. */
static void *in_step(void *id) {
    for (long round = 0; round < number[1]; round++) {
        work(round % number[0] == (long)id ? number[2] : number[3]);
        pthread_barrier_wait(&barrier);
    }
    return id;
}

/* 2 ITEMS MAKING USING */
static void *queueing(void *id) {
    for (long item = 0; item < number[1]; item++) {
        if (!id) work(number[2]);
        pthread_mutex_lock(&lock);
        while (id && !flag) pthread_cond_wait(&changed, &lock);
        flag += id ? -1 : 1;
        pthread_cond_signal(&changed);
        pthread_mutex_unlock(&lock);
        if (id) work(number[3]);
    }
    return id;
}

/* 2 FIRST SECOND HOW: the second thread's work follows the first's. */
static void *following(void *id) {
    char byte;
    if (!id) return work(number[1]), flag = 1, (void *)write(ends[1], "", 1);
    while (!flag) switch (number[3]) {
        case 0: relax(); break;
        case 1: sched_yield(); break;
        case 2: usleep(200); break;
        case 3: byte = read(ends[0], &byte, 1); break;
    }
    return work(number[2]), id;
}

__attribute__((noinline)) void in_threads(void *(*way)(void *)) {
    pthread_t threads[64];
    pthread_barrier_init(&barrier, NULL, number[0]);
    for (long id = 0; id < number[0]; id++) pthread_create(&threads[id], NULL, way, (void *)id);
    for (long id = 0; id < number[0]; id++) pthread_join(threads[id], NULL);
}

/* AT_ONCE WORK...: as `make -j`. The jobs end in the opposite order of their work. */
static void in_jobs(void) {
    for (int job = 1; job < 8 && number[job]; job++) {
        if (job > number[0]) wait(NULL);
        if (fork() == 0) emit(number[job]), usleep(200000000000 / number[job]), _exit(0);
    }
    while (wait(NULL) > 0) continue;
}

/* ITEMS MAKING USING */
static void in_a_pipe(void) {
    char byte;
    int makes = fork() == 0;
    for (long item = 0; item < number[0]; item++) {
        if (makes) parse(number[1]), byte = write(ends[1], "", 1);
        else byte = read(ends[0], &byte, 1), emit(number[2]);
    }
    if (!makes) wait(NULL);
}

static void print_cores(void) {
    cpu_set_t allowed;
    sched_getaffinity(0, sizeof allowed, &allowed);
    printf("%d %ld %ld\n", CPU_COUNT(&allowed), sysconf(_SC_NPROCESSORS_ONLN),
           sysconf(_SC_NPROCESSORS_CONF));
}

int main(int argc, char **argv) {
    for (int i = 2; i < argc; i++) number[i - 2] = atof(argv[i]);
    if (pipe(ends)) return 1;
#define IS(way) (strcmp(argv[1], way) == 0)
    if (IS("evenly")) parse(number[2]), in_threads(evenly);
    if (IS("locking")) in_threads(locking);
    if (IS("spin-locking")) in_threads(spin_locking);
    if (IS("in-step")) in_threads(in_step);
    if (IS("queueing")) in_threads(queueing);
    if (IS("following")) in_threads(following);
    if (IS("jobs")) in_jobs();
    if (IS("pipe")) in_a_pipe();
    if (IS("alone")) parse(number[0]), emit(number[1]);
    if (IS("cores")) print_cores();
}
