/* SPDX-License-Identifier: GPL-2.0-or-later */
/* All that the counter knows of 64-bit ARM. x86_64.h has the same names. */
#include "libvex_guest_arm64.h"

typedef VexGuestARM64State Registers;

#define STACK_POINTER guest_XSP
#define INSTRUCTION_POINTER guest_PC
#define RESULT_REGISTER guest_X0 /* of a function, and of a system call */
#define JAVA_METHOD_REGISTER guest_X12
#define JAVA_CALLERS_STACK_POINTER guest_XSP /* its own register differs by version */
#define CALL_ARGUMENTS \
    {REGISTER(X0), REGISTER(X1), REGISTER(X2), REGISTER(X3), REGISTER(X4), REGISTER(X5)}
#define GO_CALL_ARGUMENTS CALL_ARGUMENTS

#define SYSCALL_NUMBER_REGISTER guest_X8
#define SYSCALL_ARGUMENTS CALL_ARGUMENTS
#define SYSCALL_INSTRUCTION_BYTES 4
#define CLONE_CHILD_ID_ARGUMENT 4

/* The older system calls, which this kernel never had. No program asks for these numbers. */
enum {
    __NR_access = 100000, __NR_epoll_wait, __NR_lstat, __NR_open, __NR_pause, __NR_poll,
    __NR_select, __NR_stat, __NR_time, __NR_fork, __NR_vfork,
};
#ifndef __NR_newfstatat
#define __NR_newfstatat 79
#endif

#define THREAD_POINTER guest_TPIDR_EL0
#define SET_THREAD_POINTER(pointer) __asm__ volatile("msr tpidr_el0, %0" : : "r"(pointer))
/* Until that has been tried on real hardware. */
#define CAN_CALL_PROGRAM False

/* Of the `bl` or `b` there, or else 0. */
static inline Addr direct_call_target(Addr address) {
    UInt instruction = address % 4 ? 0 : *(const UInt *)address;
    return (instruction & 0x7C000000) == 0x14000000 ? address + ((Int)(instruction << 6) >> 4) : 0;
}

/* A call leaves its return address in a register. The counter reckons as if it were pushed, so
 * that here too a function has ended once the stack pointer is above where it was on entry. */
#define UNPUSHED_BYTES 8
#define RETURN_ADDRESS(at_entry) ((at_entry)->guest_X30)
/* swapcontext ends by jumping to it. */
#define CONTEXT_SWITCHING_FUNCTION "setcontext"

enum { LINK_REGISTER = 30, FRAME_POINTER = 29, FIRST_VENEER_REGISTER = 16 };

static inline UInt source_register(UInt instruction) { return instruction >> 5 & 31; }

/* Whether the `br` there goes back to a caller, and is no tail call or `switch`. longjmp jumps to
 * the link register, and GCC's unwinder has just added a register to the stack pointer. */
static inline Bool jump_leaves_frames(Addr address) {
    const UInt *jump = (const UInt *)address;
    UInt target = source_register(*jump);
    if (target == LINK_REGISTER) return True;
    Bool follows_add = address % 4096 != 0 && (jump[-1] & 0xFFE0FFFF) == 0x8B2063FF;
    return follows_add && (target | 1) != (FIRST_VENEER_REGISTER | 1);
}

/* `mov` into SP, from anywhere but the frame pointer. */
static inline Bool instruction_loads_stack_pointer(Addr address) {
    UInt instruction = *(const UInt *)address;
    return (instruction & 0xFFFFFC1F) == 0x9100001F
           && source_register(instruction) != FRAME_POINTER;
}

/* No instruction repeats itself here. */
#define REPEAT_REGISTER guest_X0
static inline Int repeat_shift(Addr address) { return NO_REPEAT; }

/* VEX cannot pass the registers to a helper here, but its blocks keep their address in X21. */
void call_with_x21(void *helper, ...);
__asm__(
    ".pushsection .text\n.balign 4\ncall_with_x21: mov x16, x0; mov x0, x21; br x16\n.popsection");

/* A call from one of VEX's blocks, whose first argument is to be the registers. */
static inline IRDirty *new_helper_call(const HChar *name, void *helper, IRExpr **arguments) {
    arguments[0] = mkIRExpr_HWord((HWord)helper);
    return unsafeIRDirty_0_N(0, name, call_with_x21, arguments);
}

static inline ULong real_cycles(void) {
    ULong cycles;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(cycles));
    return cycles;
}

/* VEX's functions for the instructions that answer by chance, and ours that take their place. */
#define CHANCE_HELPERS {{"arm64g_dirtyhelper_MRS_CNTVCT_EL0", read_cycles}}
