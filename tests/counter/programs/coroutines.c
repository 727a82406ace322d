/* A lexer that hands each token to its parser from a stack of its own. */
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#ifdef __aarch64__
#define WORK(turns) __asm__ volatile("ldr w9, =" #turns "; 1: subs w9, w9, 1; b.ne 1b" ::: "x9", "cc")
#else
#define WORK(turns) __asm__ volatile("mov $" #turns ", %%eax; 1: dec %%eax; jnz 1b" ::: "eax")
#endif
#define APART __attribute__((noinline))
enum { STACK_BYTES = 1 << 16 };

static ucontext_t parser, lexer;
static volatile int length = 100;

APART void use_array(void) {
    volatile char array[length];
    array[0] = 0;
}

APART void lex(void) {
    for (int token = 0; token < 10; token++) {
        use_array();
        WORK(50000);
        swapcontext(&lexer, &parser);
    }
}

/* After `lex`, the coroutine is in no phase of its own. */
APART void run_lexer(void) {
    lex();
    WORK(250000);
}

APART void parse(void) {
    for (int token = 0; token < 10; token++) {
        swapcontext(&parser, &lexer);
        WORK(100000);
    }
}

APART void finish(void) { swapcontext(&parser, &lexer); WORK(1); }

int main(int argc, char **argv) {
    char local[STACK_BYTES];
    getcontext(&lexer);
    char *stack = strcmp(argv[1], "local") == 0 ? local : malloc(STACK_BYTES);
    lexer.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
    lexer.uc_link = &parser;
    makecontext(&lexer, run_lexer, 0);
    parse();
    finish();
    WORK(2000000);
}
