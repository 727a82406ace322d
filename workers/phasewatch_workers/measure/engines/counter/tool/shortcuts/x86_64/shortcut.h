/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the files of the instruction copier share. copy.c says how they fit together. */
#ifndef SHORTCUT_H
#define SHORTCUT_H

#include "shortcuts/shortcuts.h"
#include "symbols/symbols.h"

#include "pub_tool_aspacemgr.h"

/* Registers as x86 numbers them, then the vector registers. */
enum { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, XMM0 = 16, REGISTER_COUNT = 32 };
/* In copied code these two are ours, and every other register holds what the program put there. */
enum { SCRATCH = R10, COUNT = R11 };
#define NO_REGISTER (-1)
enum { REX = 0x40, REX_W = 0x48, FS_PREFIX = 0x64, JUMP_BYTES = 5 };

/* A register, or the memory at base + (index << scale) + displacement. */
typedef struct {
    Bool is_memory;
    Char base, index, scale;
    Long displacement;
} Operand;

typedef struct {
    UShort code;  /* with its 0x0F, if it has one */
    UChar rex;    /* 0 or REX_W: the operands supply the other bits */
    UChar prefix; /* or 0 */
} Opcode;

static inline Operand in_register(Int number) { return (Operand){.base = number}; }

static inline Operand at(Int base, Long displacement) {
    return (Operand){True, base, NO_REGISTER, 0, displacement};
}

/* The counter itself is linked below 2 GiB, so an instruction can hold its variables' addresses. */
#define GLOBAL(variable) at(NO_REGISTER, (Addr) & (variable))

static inline Bool fits_32_bits(Long value) { return value == (Int)value; }

static inline Bool holds_files_code(const NSegment *mapping) {
    return mapping && mapping->kind == SkFileC && mapping->hasX && mapping->hasR;
}

static inline Bool holds_generated_code(const NSegment *mapping) {
    return mapping && (mapping->kind == SkAnonC || mapping->kind == SkShmC) && mapping->hasX
           && mapping->hasR;
}

/* decode.c */

typedef enum {
    ORDINARY, NOTHING, REPEAT,
    /* These end a block. */
    BRANCH, JUMP, CALL, RETURN,
} Action;

typedef enum { KEEPS_FLAGS, READS_FLAGS, REPLACES_FLAGS } FlagUse;

typedef struct {
    Addr start, next;
    Addr target; /* of a direct branch, jump or call */
    Action action;
    FlagUse flag_use;
    Bool is_indirect, is_relative, is_thread_local;
    UChar condition;    /* a branch's */
    UShort popped;      /* the bytes that a return takes off the stack, after its address */
    UChar modrm_offset; /* from `start` */
    UShort named;       /* a bit for each register that it may name */
    Operand rm;         /* an address relative to RIP is made absolute */
} Instruction;

/* Reads up to MAX_DECODED_BYTES. False for whatever is left to VEX. */
#define MAX_DECODED_BYTES 24
extern Bool cpu_has_avx;
Bool decode_instruction(Addr address, Instruction *instruction);
Bool decode_may_read_flags(const NSegment *mapping, Addr address);

/* emit.c: no load or store here changes the flags. */

enum {
    IF_BELOW = 2,
    IF_EQUAL = 4,
    IF_NOT_EQUAL,
    IF_ABOVE = 7,
    IF_NOT_NEGATIVE = 9,
    IF_NOT_GREATER = 14,
    ALWAYS = 16,
    CALLING
};
enum { ADD, SUBTRACT = 5, COMPARE = 7 };

extern UChar *emit_cursor;
void emit_number(Long value, Int size_bytes);
void emit_bytes(const void *bytes, UInt count);
void emit_with_operands(Opcode opcode, Int reg, Operand rm);
void emit_load(Int target, Operand source);
void emit_store(Operand target, Int source);
void emit_load_address(Int target, Operand source);
void emit_load_constant(Int target, Long value);
Bool emit_is_near(const void *address);
Operand emit_reach(const void *address); /* uses SCRATCH, unless that is near */
void emit_arithmetic(UInt operation, Operand left, Int right);
void emit_compare_with(Operand left, Long value); /* may use SCRATCH */
void emit_test(Int number);
void emit_push(Int number);
void emit_pop(Int number);
void emit_jump_through(Operand target);
void emit_call_through(Operand target);
UChar *emit_jump(UInt condition, const UChar *target); /* returns its end, to aim it elsewhere */
void emit_aim(UChar *jump_end, const UChar *target);

/* cache.c */

/* Instructions that always run together, or one that is left to VEX. */
typedef struct Block {
    Addr start;
    ULong *counter;   /* its function's, or NULL; see transfers.c */
    UChar *code;      /* for jumps within its function */
    UChar *entrance;  /* for other direct jumps and calls, once there has been one */
    UChar *first_code; /* of the first copy that was made at this address */
    UInt next;        /* in its bucket */
    UShort first_copy_offset;
    Bool is_generated; /* or otherwise in no file's code */
    Bool is_outdated;
    UChar count;      /* 0 if it is left to VEX */
    enum __attribute__((packed)) { FLAGS_UNKNOWN, FLAGS_DEAD, FLAGS_LIVE } flags;
} Block;

void cache_start(void);
void cache_keep_routines(void);
/* Either comes before copying what is at that address. The second forgets all code if it must. */
Bool cache_has_room(Addr address);
void cache_make_room(Addr address);
Block *cache_find(Addr address);
Block *cache_add(Addr address); /* whose code starts at the cursor; it replaces an outdated one */
const Block *cache_block_around(const UChar *code);
Bool cache_holds(const UChar *code);
/* Moves the cursor to the code that seldom runs, or back. */
void cache_switch_areas(void);
Bool cache_is_writing_cold(void);
void cache_discard_way_in(Addr address);

/* generated.c */

void generated_check(Addr start, Addr end); /* parked, with the flags */
void generated_outdate(Block *block);
void generated_replace(const Block *old, Block *new);

/* crossing.c */

/* The copied code's own variables. While it is "parked", the program's RAX is in `rax` and AX holds
 * its flags, so that ours may change them. */
typedef struct {
    ULong stolen[2]; /* the program's R10 and R11 */
    ULong rax, flags;
    ULong count;      /* COUNT, while that holds something else */
    ULong next_pause; /* the process's count less COUNT, which is negative until then */
    Addr target;      /* of a return, or an indirect jump or call */
    Addr sp, host_sp;
    Registers *registers;
    const void *resume;
} Spills;

typedef enum {
    TO_BLOCK, TO_ENTRANCE, TO_INDIRECT, TO_NEW_COPY, TO_VEX, TO_PAUSE, TO_INDIRECT_PAUSE
} ExitReason;
typedef enum { AT_ENTRY, AFTER_RETURN, AFTER_JUMP, AFTER_SWITCH, HELPER_COUNT } Helper;

/* It follows the jump with which copied code leaves. */
typedef struct __attribute__((packed)) {
    Addr target;
    UChar *jump_end;
    UChar reason;
} Exit;

extern Spills spills;
void crossing_start(const VexTranslateArgs *request);
/* These two give the code to go on with, or NULL for the core's. */
const void *crossing_after_exit(const Exit *exit);
const void *crossing_after_arrival(Registers *registers);
extern const void *const CROSSING_HELPERS[HELPER_COUNT];
/* Into the guest state. The first also puts the count there. */
void registers_take_stolen(void);
void registers_set_flags(ULong flags);

/* entries.c */

void entries_follow_stack(void); /* after a visit to C that may have changed it */
/* These emit code that changes the flags. The last is for parked code above the watermark. */
void entries_enter(const Function *function, Bool is_parked);
UChar *entries_if_above_watermark(const UChar *target);
void entries_leave(Helper helper);

/* recording.c */

void recording_start(void);
void recording_follow_stack(void);
/* These two emit code that changes the flags, and that leaves all but the usual to `in_c`. */
void recording_begin_call(const Callee *callee, const UChar *in_c);
void recording_end_calls(const UChar *in_c); /* parked, and above the watermark */

/* routines.c */

void routines_start(void);
void emit_way_in(void); /* as a block of the core's */
void emit_park(Bool are_flags_live);
void emit_unpark(Bool are_flags_live);
/* `jump_end` is of the jump that came here, to be aimed at the target once that has code. */
void emit_exit(ExitReason reason, Addr target, UChar *jump_end, Bool is_parked);
void emit_helper_call(Helper helper, const Function *function); /* parked */

/* transfers.c */

/* Where the instruction is that is being copied. */
typedef struct {
    const NSegment *mapping;
    Extent extent;
    ULong *counter;
    Bool is_generated; /* or otherwise in no file's code */
} Place;

void transfers_start(void);
void transfers_forget(void);
Bool transfer_stays_within(const Place *place, Addr target);
void transfer_directly(const Place *place, UInt condition, Addr target);
void transfer_call(const Place *place, const Instruction *it);
void transfer_indirectly(const Place *place, const Instruction *it);
void transfer_return(const Place *place, const Instruction *it);
/* These translate the target if need be. */
Block *transfers_link(ExitReason reason, Addr target, UChar *jump_end);
Block *transfers_add_indirect(Addr target);

/* copy.c */

Bool copy_is_possible(const NSegment *mapping);
Place copy_place_of(Addr address);
Block *copy_block_at(Addr address);
/* `lent` has a bit for each of our two registers that holds the program's value meanwhile. That
 * lasts from its first use to the block's end, since each change is a trip through memory. */
void copy_ordinary(const Instruction *it, UInt *lent);
void copy_load_target(const Instruction *it); /* into SCRATCH */
/* The register that stands in for a far address while the instruction runs, or NO_REGISTER. */
Int copy_borrowed_by(const Instruction *it);

/* faults.c */

void faults_prepare_thread(void);

#endif
