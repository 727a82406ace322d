/* The ways in which threads wait for each other. Each prints something that depends on their turns. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static volatile unsigned long shared;
static pthread_t first;
static int ends[2];

static void work(long amount) {
    for (volatile long i = 0; i < amount; i++) {}
}

static void *race(void *own) {
    for (int i = 0; i < 2000; i++) {
        work(1000);
        pthread_mutex_lock(&lock);
        shared = shared * 31 + (long)own;
        work(1000);
        pthread_mutex_unlock(&lock);
    }
    return NULL;
}

static void *scramble(void *own) {
    for (int i = 0; i < 20000; i++) work(20), shared = shared * 31 + (long)own;
    return NULL;
}

static void *spin(void *own) {
    if (own) work(3000000), shared = 1;
    while (!shared) {}
    return NULL;
}

static void *time_out(void *own) {
    struct timespec deadline, now;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += (deadline.tv_nsec += 20000000) / 1000000000;
    deadline.tv_nsec %= 1000000000;
    pthread_mutex_lock(&lock);
    if (pthread_cond_timedwait(&changed, &lock, &deadline) != ETIMEDOUT) abort();
    pthread_mutex_unlock(&lock);
    clock_gettime(CLOCK_REALTIME, &now);
    if (now.tv_sec == deadline.tv_sec ? now.tv_nsec < deadline.tv_nsec : now.tv_sec < deadline.tv_sec)
        abort();
    return NULL;
}

static void *pipe_over(void *own) {
    struct epoll_event event = {EPOLLIN};
    int watcher = epoll_create1(0);
    epoll_ctl(watcher, EPOLL_CTL_ADD, ends[0], &event);
    for (char i = 0, got; i < 100; i++) {
        if (own) work(30000), write(ends[1], &i, 1);
        else if ((i % 2 && epoll_wait(watcher, &event, 1, -1) != 1) || read(ends[0], &got, 1) != 1 || got != i)
            abort();
    }
    return NULL;
}

static void *flood(void *own) {
    static char bytes[2][1 << 20];
    if (own) write(ends[1], bytes[1], sizeof bytes[1]);
    else while (shared < sizeof bytes[0]) shared += read(ends[0], bytes[0], sizeof bytes[0]);
    return NULL;
}

static void *tick(void *own) {
    int timer = timerfd_create(CLOCK_MONOTONIC, 0);
    timerfd_settime(timer, 0, &(struct itimerspec){{0, 1000000}, {0, 1000000}}, NULL);
    for (unsigned long ticks, i = 0; i < 5; i++) {
        work(500000);
        if (read(timer, &ticks, sizeof ticks) != sizeof ticks) abort();
        shared += ticks;
    }
    return NULL;
}

static void handle(int signal) { shared++; }

static void *interrupt(void *own) {
    if (own) usleep(1000), pthread_kill(first, SIGUSR1);
    else if (sleep(1000) < 990 || shared != 1) abort();
    return NULL;
}

static void *await_alarm(void *own) {
    sigset_t alarm_signal;
    sigemptyset(&alarm_signal);
    sigaddset(&alarm_signal, SIGALRM);
    if (own) return NULL;
    pthread_sigmask(SIG_UNBLOCK, &alarm_signal, NULL);
    ualarm(50000, 0);
    sleep(1000);
    return NULL;
}

/* A wait that the counter does not know. */
static void *lock_file(void *own) {
    int file = open("lock", O_CREAT | O_RDWR, 0600);
    flock(file, LOCK_EX);
    usleep(1000);
    close(file);
    return NULL;
}

static void *run_child(void *own) {
    if (system("exit 3") >> 8 != 3) abort();
    return NULL;
}

static void *leave(void *own) {
    if (own) usleep(1000), exit(0);
    sleep(1000);
    abort();
}

static void *replace(void *own) {
    if (own) usleep(1000), execl("/bin/true", "true", NULL);
    sleep(1000);
    abort();
}

static void *crash(void *own) {
    if (own) usleep(1000), abort();
    return sleep(1000), NULL;
}

int main(int argc, char **argv) {
#define WAY(name) {#name, name}
    struct { const char *name; void *(*run)(void *); } ways[] = {
        WAY(race), WAY(spin), WAY(time_out), WAY(pipe_over), WAY(flood), WAY(tick), WAY(interrupt),
        WAY(await_alarm), WAY(lock_file), WAY(run_child), WAY(leave), WAY(replace), WAY(crash),
        WAY(scramble),
    }, *way = ways;
    while (strcmp(way->name, argv[1]) != 0) way++;
    pipe(ends);
    signal(SIGUSR1, handle);
    signal(SIGALRM, handle);
    sigblock(1 << (SIGALRM - 1));
    pthread_t second;
    pthread_create(&first, NULL, way->run, NULL);
    pthread_create(&second, NULL, way->run, (void *)1);
    pthread_join(first, NULL);
    pthread_join(second, NULL);
    printf("%lu\n", shared);
}
