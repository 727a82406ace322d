/* Prints how long a clock says that some work took, in ns, or how often a wait was needed. */
#define _GNU_SOURCE
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/time.h>
#include <sys/times.h>
#include <time.h>
#include <unistd.h>

#include "known.h"

#define S 1000000000LL
#define WAIT_MS 50
SPINNER(spin);

static long long read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * S + now.tv_nsec;
}
static long long from_timeval(struct timeval time) { return time.tv_sec * S + time.tv_usec * 1000; }

static long long by_monotonic(void) { return read_clock(CLOCK_MONOTONIC); }
static long long by_realtime(void) { return read_clock(CLOCK_REALTIME); }
static long long by_cputime(void) { return read_clock(CLOCK_PROCESS_CPUTIME_ID); }
static long long by_time(void) { return time(NULL) * S; }
static long long by_times_wall(void) { return times(&(struct tms){0}) * (S / 100); }
static long long by_times_user(void) {
    struct tms used;
    times(&used);
    return (used.tms_utime + used.tms_stime) * (S / 100);
}
static long long by_gettimeofday(void) {
    struct timeval now;
    gettimeofday(&now, NULL);
    return from_timeval(now);
}
static long long by_getrusage(void) {
    struct rusage used;
    getrusage(RUSAGE_SELF, &used);
    return from_timeval(used.ru_utime) + from_timeval(used.ru_stime);
}

static long long span(long long (*now)(void), long turns, int blocks) {
    long long start = now();
    spin(turns);
    for (int i = 0; i < blocks; i++) free(malloc(100));
    return now() - start;
}

/* As careful code does, it waits again until the clock agrees that the time has come. */
static int count_waits(const char *way) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
    clockid_t clock = strstr(way, "realtime") ? CLOCK_REALTIME : CLOCK_MONOTONIC;
    long long end = read_clock(clock) + WAIT_MS * 1000000;
    struct timespec deadline = {end / S, end % S};
    int waits = 0;
    pthread_mutex_lock(&mutex);
    for (; read_clock(clock) < end; waits++) {
        if (strstr(way, "condition")) pthread_cond_clockwait(&never, &mutex, clock, &deadline);
        if (strstr(way, "sleep-until")) clock_nanosleep(clock, TIMER_ABSTIME, &deadline, NULL);
        if (!strcmp(way, "usleep")) usleep(WAIT_MS * 1000);
        if (!strcmp(way, "poll")) poll(NULL, 0, WAIT_MS);
        if (!strcmp(way, "select")) select(0, 0, 0, 0, &(struct timeval){0, WAIT_MS * 1000});
    }
    return deadline.tv_sec * S + deadline.tv_nsec == end ? waits : -1;
}

#define CLOCK(name) \
    if (!strcmp(arguments[1], #name)) now = by_##name

int main(int count, char **arguments) {
    long long (*now)(void) = NULL;
    CLOCK(monotonic); CLOCK(realtime); CLOCK(cputime); CLOCK(time);
    CLOCK(times_wall); CLOCK(times_user); CLOCK(gettimeofday); CLOCK(getrusage);
    if (now) {
        /* The difference takes out the cost of reading the clock. */
        long long idle = span(now, 1, 0);
        printf("%lld\n", span(now, 1 + 5000000, atoi(arguments[2])) - idle);
    } else {
        free(malloc(atol(arguments[2]))); /* a quick way to move a clock of bytes far */
        printf("%d\n", count_waits(arguments[1]));
    }
}
