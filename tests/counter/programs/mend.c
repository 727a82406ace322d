/* Signals that arrive in the middle of a block: faults that the handler mends, and a timer. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>

#include "known.h"

enum { PAGE = 4096 };
static volatile int faults;
volatile int rings;

/* 13 instructions, and a `rep` of 8192 bytes. The first faults fall where R10 and R11, the flags
 * and a vector register are in use, and the last two in the middle of the `rep`. */
void write_pages(char *pages);
ASSEMBLY("write_pages", "mov $1, %r10d; lea 1(%r10), %r11; mov $3, %eax; movq %rax, %xmm9;"
                        "cmp %eax, %eax; mov %r10b, (%rdi); sete %al; mov %r11b, 4096(%rdi);"
                        "movq %xmm9, 8(%rdi); lea 6(%rax), %eax; add $8192, %rdi; mov $8192, %ecx;"
                        "rep stosb; ret");

/* A loop that goes back directly, and one that goes through a register. */
void await_rings(void);
ASSEMBLY("await_rings", "1: cmpl $1, rings(%rip); jb 1b;"
                        "2: lea 2b(%rip), %rax; cmpl $2, rings(%rip); jae 3f; jmp *%rax; 3: ret");

static void mend(int signal, siginfo_t *info, void *context) {
    faults++;
    mprotect((void *)((long)info->si_addr & -PAGE), PAGE, PROT_READ | PROT_WRITE);
}

static void ring(int signal) { rings++; }

int main(int count, char **arguments) {
    if (count > 1 && strcmp(arguments[1], "spin") == 0) {
        signal(SIGALRM, ring);
        setitimer(ITIMER_REAL, &(struct itimerval){{0, 50000}, {0, 50000}}, NULL);
        await_rings();
        return printf("woken twice") < 0;
    }
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = mend, .sa_flags = SA_SIGINFO}, NULL);
    char *pages = mmap(NULL, 4 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    void (*write)(char *) = write_pages;
    if (count > 1) {
        int rights = PROT_READ | PROT_WRITE | PROT_EXEC;
        write = memcpy(mmap(NULL, PAGE, rights, MAP_PRIVATE | MAP_ANON, -1, 0), write_pages, 128);
    }
    write(pages);
    printf("%d faults, %d %d %d %d", faults, pages[0], pages[PAGE], pages[8], pages[4 * PAGE - 1]);
}
