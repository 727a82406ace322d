/* Generates code, and changes it or takes it away in each way that a runtime might. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

enum { PAGE = 4096, ALL = PROT_READ | PROT_WRITE | PROT_EXEC, FRESH = MAP_PRIVATE | MAP_ANON };
static char *code;
static sigjmp_buf recovery;

static int run(void *argument) { return ((int (*)(void *))code)(argument); }

static char *write_return(char *place, int value) {
    memcpy(place, "\xB8....\xC3", 6);
    memcpy(place + 1, &value, sizeof value);
    return place;
}

/* A loop and a direct call keep their ways into the first copy. */
static void often(void) {
    long sum = 0;
    memcpy(code, "\xE8\x1B\0\0\0\xC3", 6);
    for (int i = 0; i < 300000; i++) write_return(code + 32, i), sum += run(0);
    printf("%ld", sum);
}

static void by_the_kernel(void) {
    int ends[2];
    char bytes[6];
    write_return(code, 1);
    int first = run(0);
    if (pipe(ends) || write(ends[1], write_return(bytes, 2), 6) + read(ends[0], code, 6) != 12) abort();
    printf("%d %d", first, run(0));
}

static void through_another_mapping(void) {
    int memory = shmget(IPC_PRIVATE, PAGE, 0700);
    char *writable = shmat(memory, NULL, 0);
    code = shmat(memory, NULL, 0);
    mprotect(code, PAGE, PROT_READ | PROT_EXEC);
    shmctl(memory, IPC_RMID, NULL);
    for (int i = 1; i <= 2; i++) write_return(writable, i), printf("%d", run(0));
}

static void never_writable_and_executable(void) {
    for (int i = 1; i <= 3; i++) {
        mprotect(code, PAGE, PROT_READ | PROT_WRITE);
        write_return(code, i);
        mprotect(code, PAGE, PROT_READ | PROT_EXEC);
        printf("%d", run(0));
    }
}

/* The second has an instruction that is not copied. */
static void between_kinds_of_block(void) {
    for (int i = 1; i <= 4; i++) {
        *code = i % 2 ? '\x90' : '\xFC'; /* nop, cld */
        write_return(code + 1, i);
        printf("%d", run(0));
    }
}

static void by_the_instruction_before(void) {
    char bytes[6];
    /* mov %rdi, %rsi; lea 7(%rip), %rdi; mov $6, %ecx; rep movsb */
    memcpy(code, "\x48\x89\xFE\x48\x8D\x3D\7\0\0\0\xB9\6\0\0\0\xF3\xA4", 17);
    write_return(code + 17, 0);
    for (int i = 1; i <= 2; i++) printf("%d", run(write_return(bytes, i)));
}

static void recover(int signal, siginfo_t *info, void *context) {
    printf(" fault at %ld", (char *)info->si_addr - code);
    siglongjmp(recovery, 1);
}

/* The first page jumps to the second, which is then taken away. */
static void taken_away(void) {
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = recover, .sa_flags = SA_SIGINFO}, NULL);
    memcpy(code, "\xE9\xFB\x0F\0\0", 5);
    write_return(code + PAGE, 1);
    printf("%d", run(0));
    mprotect(code + PAGE, PAGE, PROT_READ);
    if (!sigsetjmp(recovery, 1)) run(0);
    munmap(code + PAGE, PAGE);
    if (!sigsetjmp(recovery, 1)) run(0);
    write_return(mmap(code + PAGE, PAGE, ALL, FRESH | MAP_FIXED, -1, 0), 2);
    printf(" %d", run(0));
}

/* A branch to the second page is first taken when a file lies there. */
static void half_replaced_by_a_file(void) {
    static char bytes[PAGE];
    memcpy(code, "\x48\x85\xFF\x0F\x85\xF7\x0F\0\0", 9); /* test %rdi, %rdi; jnz */
    write_return(code + 9, 1);
    printf("%d", run(0));
    int file = open("code", O_RDWR | O_CREAT, 0600);
    if (write(file, write_return(bytes, 2), PAGE) != PAGE) abort();
    mmap(code + PAGE, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED, file, 0);
    printf("%d", run(code));
}

int main(int count, char **arguments) {
    code = mmap(NULL, 2 * PAGE, ALL, FRESH, -1, 0);
#define OFFER(way) if (strcmp(arguments[1], #way) == 0) way()
    OFFER(often);
    OFFER(by_the_kernel);
    OFFER(through_another_mapping);
    OFFER(never_writable_and_executable);
    OFFER(between_kinds_of_block);
    OFFER(by_the_instruction_before);
    OFFER(taken_away);
    OFFER(half_replaced_by_a_file);
}
