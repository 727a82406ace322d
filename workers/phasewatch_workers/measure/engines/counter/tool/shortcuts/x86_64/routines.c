/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The machine code of each crossing: it moves the registers, and calls the C in crossing.c.
 * While it moves them, RAX points to the guest state. */
#include "shortcuts/x86_64/shortcut.h"

#define VECTOR_BYTES sizeof(U256)

static struct {
    const UChar *way_in, *way_out, *parked_way_out, *helpers[HELPER_COUNT];
} routines;

void emit_park(Bool are_flags_live) {
    emit_store(GLOBAL(spills.rax), RAX);
    if (are_flags_live) emit_bytes("\x9F\x0F\x90\xC0", 4); /* lahf; seto %al */
}

void emit_unpark(Bool are_flags_live) {
    if (are_flags_live) emit_bytes("\x04\x7F\x9E", 3); /* add $127, %al; sahf */
    emit_load(RAX, GLOBAL(spills.rax));
}

void emit_exit(ExitReason reason, Addr target, UChar *jump_end, Bool is_parked) {
    enum { LOAD_AND_JUMP_BYTES = 12 };
    emit_load_address(SCRATCH, emit_reach(emit_cursor + LOAD_AND_JUMP_BYTES));
    emit_jump(ALWAYS, is_parked ? routines.parked_way_out : routines.way_out);
    *(Exit *)emit_cursor = (Exit){target, jump_end, reason};
    emit_cursor += sizeof(Exit);
}

void emit_helper_call(Helper helper, const Function *function) {
    emit_store(GLOBAL(spills.sp), RSP);
    emit_load(RSP, GLOBAL(spills.host_sp));
    if (function) emit_load_constant(SCRATCH, (Addr)function);
    emit_jump(CALLING, routines.helpers[helper]);
    emit_load(RSP, in_register(SCRATCH));
}

static Operand home_of(Int number) { return at(RAX, REGISTER(RAX) + number * sizeof(ULong)); }

static Bool needs_own_move(Int number) {
    return number == RAX || number == RSP || number == SCRATCH || number == COUNT;
}

static void emit_vector_operation(UChar code, Bool is_wide, Int source, Int vector, Int offset) {
    Operand memory = at(RAX, REGISTER(YMM0) + offset);
    if (!cpu_has_avx) return emit_with_operands((Opcode){0x0F00 | code}, vector, memory);
    UChar avx = (vector < 8) << 7 | (~source & 15) << 3 | is_wide << 2;
    emit_with_operands((Opcode){avx << 8 | code, 0, 0xC5}, vector & 7, memory);
}

static void emit_vector_moves(Bool stores, Bool is_wide) {
    for (Int vector = 0; vector < 16; vector++)
        emit_vector_operation(0x10 + stores, is_wide, 0, vector, vector * VECTOR_BYTES);
}

/* Intel's CPUs run SSE slowly while the upper halves count as used, even if they are zero. */
static void emit_vector_loads(void) {
    enum { LOAD = 0x10, OR = 0x56 };
    if (!cpu_has_avx) return emit_vector_moves(False, False);
    for (Int vector = 0; vector < 16; vector++)
        emit_vector_operation(vector ? OR : LOAD, False, 0, 0,
                              vector * VECTOR_BYTES + VECTOR_BYTES / 2);
    emit_bytes("\xC4\xE2\x79\x17\xC0", 5); /* vptest %xmm0, %xmm0 */
    UChar *if_any_is_used = emit_jump(IF_NOT_EQUAL, NULL);
    emit_vector_moves(False, False);
    cache_switch_areas();
    emit_aim(if_any_is_used, emit_cursor);
    emit_vector_moves(False, True);
    UChar *back = emit_jump(ALWAYS, NULL);
    cache_switch_areas();
    emit_aim(back, emit_cursor);
}

/* From parked code on the host's stack, with the program's stack pointer in `spills`. */
static void emit_saving(void) {
    emit_with_operands((Opcode){0x89}, RAX, GLOBAL(spills.flags));
    emit_store(GLOBAL(spills.count), COUNT);
    emit_load(RAX, GLOBAL(spills.registers));
    for (Int number = 0; number < XMM0; number++)
        if (!needs_own_move(number)) emit_store(home_of(number), number);
    emit_load(RCX, GLOBAL(spills.rax));
    emit_store(home_of(RAX), RCX);
    emit_load(RCX, GLOBAL(spills.sp));
    emit_store(home_of(RSP), RCX);
    emit_vector_moves(True, cpu_has_avx);
    if (cpu_has_avx) emit_bytes("\xC5\xF8\x77", 3); /* vzeroupper */
    emit_number(0xFC, 1);                           /* cld */
    emit_load(RDI, in_register(SCRATCH));
}

/* The other way, but with the program's stack pointer in SCRATCH. */
static void emit_loading(void) {
    emit_load(RAX, GLOBAL(spills.registers));
    emit_vector_loads();
    emit_compare_with(at(RAX, REGISTER(DFLAG)), 1);
    emit_bytes("\x74\x01\xFD", 3); /* je +1; std */
    emit_load(RCX, home_of(RAX));
    emit_store(GLOBAL(spills.rax), RCX);
    for (Int number = 0; number < XMM0; number++)
        if (!needs_own_move(number)) emit_load(number, home_of(number));
    emit_load(SCRATCH, home_of(RSP));
    emit_load(COUNT, GLOBAL(spills.count));
    emit_with_operands((Opcode){0x8B}, RAX, GLOBAL(spills.flags));
}

static void emit_call(const void *function) {
    emit_load_constant(RAX, (Addr)function);
    emit_call_through(in_register(RAX));
}

static void emit_ways(void) {
    routines.way_out = emit_cursor;
    emit_park(True);
    routines.parked_way_out = emit_cursor;
    emit_store(GLOBAL(spills.sp), RSP);
    emit_load(RSP, GLOBAL(spills.host_sp));
    emit_saving();
    emit_call(crossing_after_exit);
    emit_test(RAX);
    UChar *if_staying = emit_jump(IF_NOT_EQUAL, NULL);
    emit_load(RBP, GLOBAL(spills.registers));
    emit_jump_through(GLOBAL(spills.resume));

    routines.way_in = emit_cursor;
    emit_store(GLOBAL(spills.host_sp), RSP);
    emit_load(RDI, in_register(RBP));
    emit_call(crossing_after_arrival);
    emit_aim(if_staying, emit_cursor);
    emit_store(GLOBAL(spills.resume), RAX);
    emit_loading();
    emit_load(RSP, in_register(SCRATCH));
    emit_unpark(True);
    emit_jump_through(GLOBAL(spills.resume));
}

static const UChar *emit_helper(const void *helper) {
    const UChar *start = emit_cursor;
    emit_saving();
    emit_push(RAX); /* to align the stack */
    emit_call(helper);
    emit_pop(RAX);
    emit_loading();
    emit_number(0xC3, 1); /* ret */
    return start;
}

void routines_start(void) {
    emit_ways();
    for (Helper helper = 0; helper < HELPER_COUNT; helper++)
        routines.helpers[helper] = emit_helper(CROSSING_HELPERS[helper]);
}

/* The core moves this code, so it holds no relative address. */
void emit_way_in(void) {
    /* The core's event check, which starts each of its blocks. */
    emit_with_operands((Opcode){0xFF}, 1,
                       at(RBP, offsetof(Registers, host_EvC_COUNTER))); /* decl */
    emit_bytes("\x79\x03", 2); /* jns +3 */
    emit_jump_through(at(RBP, offsetof(Registers, host_EvC_FAILADDR)));
    emit_jump_through(GLOBAL(routines.way_in));
}
