/* A whole ARM program without libc, in which every instruction is accounted for. */
#include "known.h"

#define FRAME(body) "str x30, [sp, -16]!;" body "; ldr x30, [sp], 16; ret"

/* 9 instructions. */
ASSEMBLY("_start", "bl parse; bl check; mov x0, 1000; bl helper; bl emit; bl choose;"
                   "mov x8, 93; mov x0, 0; svc 0");
SPINNER(helper);

/* 3 + 1 + 10 * 4 instructions, and ten blocks of 24 bytes. */
ASSEMBLY("parse", FRAME("mov x19, 10; 1: mov x0, 24; bl malloc; subs x19, x19, 1; b.ne 1b"));

/* 3 + 7 instructions, 201 in helper, one block of 3 * 50 bytes, and parse once more. */
ASSEMBLY("check", FRAME("mov x0, 100; bl helper; bl parse; mov x0, 3; mov x1, 50; bl calloc; bl free"));

/* 2 instructions, then a tail call of 101 into another phase. */
ASSEMBLY("emit", "mov x0, 50; b write_out");
SPINNER(write_out);

/* It has no frame, so its jumps leave the stack pointer where a return would. 5 instructions,
 * then a tail call of 21 that stays in its phase. */
ASSEMBLY("choose", "adr x1, 1f; br x1; 1: mov x0, 10; adr x16, helper; br x16");

/* 3, 2 + 3, and 1 instructions. The addresses are never used. */
ASSEMBLY("malloc", "add x28, x28, 4096; mov x0, x28; ret");
ASSEMBLY("calloc", "mul x0, x0, x1; b malloc");
ASSEMBLY("free", "ret");
