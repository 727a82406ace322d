/* Replaces a function's code while it is in the middle of a call, and prints what it returns. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static void *page;

static void load(char result) {
    /* push %rax; call *%rdi; pop %rax; mov $result, %eax; ret */
    const char code[] = {0x50, 0xFF, 0xD7, 0x58, 0xB8, result, 0, 0, 0, 0xC3};
    int file = open("code", O_RDWR | O_CREAT, 0600);
    unlink("code");
    write(file, code, sizeof code);
    page = mmap(page, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE | (page ? MAP_FIXED : 0), file, 0);
}

static void keep(void) {}
static void replace(void) { load(2); }

int main(void) {
    load(1);
    for (int i = 0; i < 4; i++)
        printf("%d", ((int (*)(void (*)(void)))page)(i == 2 ? replace : keep));
}
