/* Prints random numbers from each source, in this process and in two children. */
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/random.h>
#include <sys/wait.h>
#include <unistd.h>

static void print_numbers(void) {
    unsigned long from_call, from_device;
    getrandom(&from_call, sizeof from_call, 0);
    fread(&from_device, sizeof from_device, 1, fopen("/dev/urandom", "r"));
#ifdef __x86_64__
    if (__builtin_cpu_supports("rdrnd")) __asm__("rdrand %%rax; xor %%rax, %0" : "+r"(from_call)::"rax");
#endif
    printf("%lx %lx\n", from_call, from_device);
    fflush(stdout);
}

int main(int argc, char **argv) {
    printf("%lx\n", *(unsigned long *)getauxval(AT_RANDOM));
    print_numbers();
    for (int child = 0; argc == 1 && child < 2; child++) {
        if (fork() == 0) {
            print_numbers();
            execl(argv[0], argv[0], "child", NULL);
        }
        wait(NULL);
    }
}
