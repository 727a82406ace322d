/* A whole program without libc, in which every instruction is accounted for. */
#include "known.h"

/* 8 instructions. */
ASSEMBLY("_start", "call parse; call check; mov $1000, %edi; call helper; call emit;"
                   "mov $60, %eax; xor %edi, %edi; syscall");
SPINNER(helper);

/* 1 + 10 * 4 + 1 instructions, and ten blocks of 24 bytes. */
ASSEMBLY("parse", "mov $10, %ebx; 1: mov $24, %edi; call malloc; dec %ebx; jnz 1b; ret");

/* 9 instructions, 201 in helper, one block of 3 * 50 bytes, and parse once more. */
ASSEMBLY("check", "mov $100, %edi; call helper; call parse;"
                  "mov $3, %edi; mov $50, %esi; call calloc; mov %rax, %rdi; call free; ret");

/* 2 instructions, then a tail call of 101 into another phase. */
ASSEMBLY("emit", "mov $50, %edi; jmp write_out");
SPINNER(write_out);

/* 3, 2 + 3, and 1 instructions. The addresses are never used. */
ASSEMBLY("malloc", "add $4096, %r15; mov %r15, %rax; ret");
ASSEMBLY("calloc", "imul %rsi, %rdi; jmp malloc");
ASSEMBLY("free", "ret");
