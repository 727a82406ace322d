/* Functions in assembly, so that their instruction counts do not depend on a compiler. */
#define ASSEMBLY(name, body) \
    __asm__(".pushsection .text\n.globl " name "\n.type " name ", @function\n" name ":\n" body \
            "\n.size " name ", . - " name "\n.popsection")

/* Runs 2n + 1 instructions. Its loop jumps back to its first instruction. */
#define SPINNER(name) \
    void name(long n) __asm__(#name); \
    ASSEMBLY(#name, SPIN)

#ifdef __aarch64__
#define SPIN "1: subs x0, x0, 1; b.ne 1b; ret"
#else
#define SPIN "1: dec %rdi; jnz 1b; ret"
#endif
