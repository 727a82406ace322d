/* Spins, then starts something in the way that its argument names. */
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "known.h"

SPINNER(work);
SPINNER(spin);
extern char **environ;

static void *worker(void *unused) {
    work(1000000);
    spin(1000000);
    return NULL;
}

__attribute__((noipa)) void join_workers(void) {
    pthread_t threads[3];
    for (int i = 0; i < 3; i++) pthread_create(&threads[i], NULL, worker, NULL);
    for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
}

static void kill_child(void) {
    int ready[2];
    char byte;
    if (pipe(ready) != 0) _exit(1);
    pid_t child = fork();
    if (child == 0 && write(ready[1], "", 1) == 1) pause();
    if (read(ready[0], &byte, 1) == 1) kill(child, SIGKILL);
}

int main(int count, char **arguments) {
    char *again[] = {arguments[0], "nothing", NULL}, *way = arguments[1];
    pid_t child;
    work(1000);
    if (!strcmp(way, "fork") && fork() == 0) work(1000);
    if (!strcmp(way, "vfork") && vfork() == 0) execv(again[0], again);
    if (!strcmp(way, "spawn")) posix_spawn(&child, again[0], NULL, NULL, again, environ);
    if (!strcmp(way, "exec")) execv("/no/such/program", again), execv(again[0], again);
    if (!strcmp(way, "failed-exec")) execv("/no/such/program", again), work(1000);
    if (!strcmp(way, "threads")) join_workers();
    if (!strcmp(way, "kill")) kill_child();
    while (wait(NULL) > 0) {}
    return 0;
}
