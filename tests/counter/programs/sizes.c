/* An allocator that returns a structure, so that its size is not its first argument. */
#include <stdlib.h>
#include <unistd.h>

typedef struct { char *start, *end, *limit; } Block;
void *volatile kept;

__attribute__((noinline)) Block take(size_t size) {
    static char pool[4096];
    return (Block){pool, pool + size, pool + sizeof pool};
}

int main(void) {
    access("/proc/phasewatch/take blocks", F_OK);
    for (int i = 0; i < 100; i++) kept = take(24).end;
    access("/proc/phasewatch/", F_OK);
    for (int i = 0; i < 3; i++) kept = malloc(1 << 16);
}
