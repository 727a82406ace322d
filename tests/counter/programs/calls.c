/* Calls of each shape, with known counts. */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noinline, noclone))
void *volatile kept;
static jmp_buf back;

APART void leaf(int n) {
    for (volatile int i = 0; i < n; i++) {}
}

APART void odd(int n);
APART void even(int n) {
    leaf(10);
    if (n) odd(n - 1);
    kept = 0;
}
APART void odd(int n) {
    even(n);
    kept = 0;
}

APART void thrower(void) { longjmp(back, 1); }
APART void catcher(void) {
    if (!setjmp(back)) thrower();
    leaf(1000);
    kept = 0;
}

APART void handler(int signal) {
    leaf(500);
    kept = 0;
}

APART void *worker(void *unused) {
    for (int i = 0; i < 50; i++) leaf(20000);
    return unused;
}

APART void holds(void) { kept = malloc(1 << 20); }
APART void borrows(void) {
    kept = malloc(1000);
    free(kept);
    kept = 0;
}

/* Each path of 18 steps is another node of the tree. */
#define LEVEL(n, next) \
    APART void left##n(void) { left##next(), right##next(), kept = 0; } \
    APART void right##n(void) { left##next(), right##next(), kept = &back; }
APART void left0(void) { kept = 0; }
APART void right0(void) { kept = &back; }
LEVEL(1, 0) LEVEL(2, 1) LEVEL(3, 2) LEVEL(4, 3) LEVEL(5, 4) LEVEL(6, 5) LEVEL(7, 6) LEVEL(8, 7)
LEVEL(9, 8) LEVEL(10, 9) LEVEL(11, 10) LEVEL(12, 11) LEVEL(13, 12) LEVEL(14, 13) LEVEL(15, 14)
LEVEL(16, 15) LEVEL(17, 16) LEVEL(18, 17)

APART void late(void) {
    leaf(2000000);
    kept = 0;
}

int main(int argc, char **argv) {
    pthread_t thread;
    if (!strcmp(argv[1], "recursion")) even(1000);
    if (!strcmp(argv[1], "jump")) catcher();
    if (!strcmp(argv[1], "signal")) signal(SIGUSR1, handler), raise(SIGUSR1), catcher();
    if (!strcmp(argv[1], "heap")) borrows(), holds();
    if (!strcmp(argv[1], "wide")) left18(), late();
    if (!strcmp(argv[1], "threads")) {
        pthread_create(&thread, NULL, worker, NULL);
        late();
        pthread_join(thread, NULL);
    }
    if (!strcmp(argv[1], "fork")) {
        catcher();
        if (fork() == 0) handler(0), exit(0);
        wait(NULL);
    }
    return 0;
}
