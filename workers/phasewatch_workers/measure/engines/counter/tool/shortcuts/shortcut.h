/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the files of this folder share. copy.c says how they fit together. */
#ifndef SHORTCUT_H
#define SHORTCUT_H

#include "counter.h"

/* Registers as x86 numbers them, then the vector registers. */
enum { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R11 = 11, R15 = 15, XMM0, REGISTER_COUNT = 32 };
#define NO_REGISTER (-1)
enum { REX = 0x40, REX_W = 0x48 };

/* A register, or the memory at base + (index << scale) + displacement. */
typedef struct {
    Bool is_memory;
    Bool is_high_byte; /* of `base`, as AH is of RAX */
    Char base, index, scale;
    Long displacement;
} Operand;

typedef struct {
    UShort code;  /* with its 0x0F, if it has one */
    UChar rex;    /* 0, REX or REX_W: the operands supply the other bits */
    UChar prefix; /* 0, 0x66, 0xF2 or 0xF3 */
} Opcode;

static inline Operand in_register(Int number) { return (Operand){.base = number}; }

static inline Operand at(Int base, Long displacement) {
    return (Operand){True, False, base, NO_REGISTER, 0, displacement};
}

static inline Bool fits_32_bits(Long value) { return value == (Int)value; }

/* decode.c */

/* An opcode's form: what it reads and writes. `reg` and `rm` are the two fields of ModRM. */
enum {
    REG_IN = 1 << 0, REG_OUT = 1 << 1, REG_BYTE = 1 << 2, REG_XMM = 1 << 3,
    RM_IN = 1 << 4, RM_OUT = 1 << 5, RM_BYTE = 1 << 6, RM_XMM = 1 << 7,
    RM_IN_OPCODE = 1 << 8, /* its low three bits, in place of ModRM */
    RAX_IN = 1 << 9, RAX_OUT = 1 << 10, RDX_IN_OUT = 1 << 11, RCX_IN = 1 << 12,
    FLAGS_IN = 1 << 13, FLAGS_OUT = 1 << 14, SOME_FLAGS_OUT = 1 << 15,
    IMM8 = 1 << 16, IMM32 = 1 << 17, /* which a prefix may resize */
};

typedef enum {
    ORDINARY, NOTHING, PUSH, POP, LEAVE, BRANCH,
    /* These end a block. A jump or call with RM_IN is indirect. */
    JUMP, CALL, RETURN,
} Action;

typedef struct {
    Action action;
    UInt form;
    Opcode opcode;
    Operand reg, rm; /* an address relative to RIP is made absolute */
    Bool is_thread_local;
    UChar immediate_bytes;
    Long immediate;
    Addr next;
} Instruction;

/* Reads up to MAX_DECODED_BYTES. False for whatever is left to VEX. */
#define MAX_DECODED_BYTES 24
Bool decode_instruction(Addr address, Instruction *instruction);

/* emit.c: no load or store here changes the flags. */

extern UChar *emit_cursor;
void emit_number(Long value, Int size_bytes);
void emit_opcode(Opcode opcode, UChar extension_bits);
void emit_with_operands(Opcode opcode, Operand reg, Operand rm);
void emit_load(Int target, Operand source);
void emit_store(Operand target, Int source);
void emit_load_address(Int target, Operand source);
void emit_load_constant(Int target, Long value);
void emit_store_constant(Operand target, Long value); /* may use R11 */
void emit_compare(Int left, Operand right);
UChar *emit_forward(Opcode jump, Int distance_bytes); /* to where emit_arrival is called */
void emit_arrival(UChar *after_jump, Int distance_bytes);
void emit_chain(const void *chainer); /* goes to the guest's RIP, which is the same each time */

/* registers.c */

#define GUEST(field) at(RBP, offsetof(Registers, field))

/* Which of the program's registers are in the CPU's, at one point of a block. */
typedef struct {
    UInt loaded, changed; /* a bit for each */
    UChar borrowed[XMM0]; /* the CPU's register, for those that cannot have their own */
    UChar borrowed_count;
    UInt stack_lag_bytes; /* how far the saved RSP may be above the true one */
    Bool has_flags;
} Residents;

void registers_make_room(Residents *residents);
Int registers_use(Residents *residents, Int guest, Bool is_read, Bool is_written);
void registers_save_stack_pointer(Residents *residents, UInt allowed_lag_bytes);
void registers_save_all(Residents *residents);

/* returns.c: these emit code for after the registers are saved. */

void returns_start(const VexTranslateArgs *request);
void returns_expect(const VexTranslateArgs *request, Addr return_address);
void returns_go_back(void);

/* dispatch.c */

/* Goes to the translation of the guest's RIP. */
void emit_dispatch(UWord dispatcher);

#endif
