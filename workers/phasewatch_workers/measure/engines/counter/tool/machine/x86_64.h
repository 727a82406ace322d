/* SPDX-License-Identifier: GPL-2.0-or-later */
/* All that the counter knows of x86-64, apart from the speed-ups. aarch64.h has the same names. */
#include "libvex_guest_amd64.h"

typedef VexGuestAMD64State Registers;

#define STACK_POINTER guest_RSP
#define INSTRUCTION_POINTER guest_RIP
#define RESULT_REGISTER guest_RAX /* of a function, and of a system call */
#define JAVA_METHOD_REGISTER guest_RBX
#define JAVA_CALLERS_STACK_POINTER guest_R13
#define CALL_ARGUMENTS \
    {REGISTER(RDI), REGISTER(RSI), REGISTER(RDX), REGISTER(RCX), REGISTER(R8), REGISTER(R9)}
#define GO_CALL_ARGUMENTS \
    {REGISTER(RAX), REGISTER(RBX), REGISTER(RCX), REGISTER(RDI), REGISTER(RSI), REGISTER(R8)}

#define SYSCALL_NUMBER_REGISTER guest_RAX
#define SYSCALL_ARGUMENTS \
    {REGISTER(RDI), REGISTER(RSI), REGISTER(RDX), REGISTER(R10), REGISTER(R8), REGISTER(R9)}
#define SYSCALL_INSTRUCTION_BYTES 2
#define CLONE_CHILD_ID_ARGUMENT 3

#define THREAD_POINTER guest_FS_CONST
#define SET_THREAD_POINTER(pointer) kernel_call(__NR_arch_prctl, 0x1002, pointer, 0, 0)
#define CAN_CALL_PROGRAM True

/* Of the call or jump that these bytes would be, or else 0. */
static inline Addr direct_call_target(Addr address) {
    return (*(const UChar *)address | 1) == 0xE9 ? address + 5 + *(const Int *)(address + 1) : 0;
}

/* A call pushes its return address. */
#define UNPUSHED_BYTES 0
#define RETURN_ADDRESS(at_entry) word_at((at_entry)->guest_RSP)
#define CONTEXT_SWITCHING_FUNCTION "swapcontext"

static inline Bool jump_leaves_frames(Addr address) { return True; }

/* `mov` into RSP, from anywhere but the frame pointer. */
static inline Bool instruction_loads_stack_pointer(Addr address) {
    const UChar *bytes = (const UChar *)address;
    if ((bytes[0] & 0xF8) != 0x48 || (bytes[1] != 0x8B && bytes[1] != 0x89)) return False;
    Bool is_direct = bytes[2] >= 0xC0;
    Int reg = (bytes[2] >> 3 & 7) | (bytes[0] & 4) << 1, rm = (bytes[2] & 7) | (bytes[0] & 1) << 3;
    enum { STACK = 4, FRAME = 5 };
    if (bytes[1] == 0x89) return is_direct && rm == STACK && reg != FRAME;
    return reg == STACK && !(is_direct && rm == FRAME);
}

#define REPEAT_REGISTER guest_RCX

/* For `rep movs` and `rep stos`, the power of two of the turns that count as one instruction. */
static inline Int repeat_shift(Addr address) {
    const UChar *next = (const UChar *)address;
    Bool repeats = False, is_short = False;
    for (; *next == 0xF3 || *next == 0x66; next++) *(*next == 0xF3 ? &repeats : &is_short) = True;
    if (!repeats) return NO_REPEAT;
    Bool is_wide = (*next & 0xF0) == 0x40 && *next++ & 8;
    if ((*next | 1) != 0xA5 && (*next | 1) != 0xAB) return NO_REPEAT;
    return REPEAT_BYTES_SHIFT - (!(*next & 1) ? 0 : is_wide ? 3 : is_short ? 1 : 2);
}

/* A call from one of VEX's blocks, whose first argument is to be the registers. */
static inline IRDirty *new_helper_call(const HChar *name, void *helper, IRExpr **arguments) {
    return unsafeIRDirty_0_N(0, name, helper, arguments);
}

static inline ULong real_cycles(void) { return __builtin_ia32_rdtsc(); }

/* The file that uses CHANCE_HELPERS supplies it. */
ULong read_cycles(void);

static inline void read_cycles_and_core(Registers *registers) {
    ULong cycles = read_cycles();
    registers->guest_RAX = (UInt)cycles;
    registers->guest_RDX = cycles >> 32;
    registers->guest_RCX = 0;
}

/* VEX's functions for the instructions that answer by chance, and ours that take their place. */
#define CHANCE_HELPERS                                        \
    {                                                         \
        {"amd64g_dirtyhelper_RDTSC", read_cycles},            \
        {"amd64g_dirtyhelper_RDTSCP", read_cycles_and_core},  \
        {"amd64g_dirtyhelper_RDRAND", random_for_instruction}, \
        {"amd64g_dirtyhelper_RDSEED", random_for_instruction}, \
    }
