/* Makes system calls that count, and others that depend on chance or are the allocator's. */
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static void *volatile kept;

__attribute__((noinline)) int write_lines(void) {
    int file = open("/dev/null", O_WRONLY), written = 0;
    for (int line = 0; line < 300; line++) written += write(file, "\n", 1);
    return close(file) + written;
}

__attribute__((noinline)) void dawdle(int pipe) {
    struct timespec now;
    char byte;
    usleep(10), sched_yield(), poll(NULL, 0, 0), clock_gettime(CLOCK_MONOTONIC, &now);
    kept = (void *)read(pipe, &byte, 1);
}

__attribute__((noinline)) void allocate(void) {
    for (int block = 0; block < 20; block++) kept = malloc(1 << 20);
}

int main(void) {
    int ends[2];
    if (pipe(ends) || write(ends[1], "", 1) != 1) return 1;
    dawdle(ends[0]), allocate();
    return write_lines() != 300;
}
