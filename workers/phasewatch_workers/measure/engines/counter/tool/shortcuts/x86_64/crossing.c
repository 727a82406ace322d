/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Crossing between copied code, where the program's registers are the CPU's, and everything else,
 * for which they are in Valgrind's guest state.
 *
 * To the core, a copied block is a translation that only jumps here. Copied code comes back when it
 * needs a block that is VEX's, or when a pause is due. For all else that it needs, it visits C. */
#include "shortcut.h"

#include "pub_tool_threadstate.h"

#define INSTRUCTIONS_BETWEEN_PAUSES 1000000
#define VECTOR_BYTES sizeof(U256)
enum { SET_FS = 0x1002, OVERFLOW_FLAG_BIT = 11, VEX_FLAGS_ARE_A_COPY = 0 };

/* It follows the jump with which copied code leaves. */
typedef struct __attribute__((packed)) {
    Addr target;
    UChar *jump_end;
    UChar reason;
} Exit;

Spills spills;
static struct {
    const UChar *way_in, *way_out, *parked_way_out, *helpers[HELPER_COUNT];
    const void *dispatcher;
} routines;
static Addr *thread_bases; /* what each thread's FS was last set to */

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

/* The C side. */

static ULong *register_of(Registers *registers, Int number) { return &registers->guest_RAX + number; }

void registers_take_stolen(void) {
    Registers *registers = spills.registers;
    for (Int stolen = SCRATCH; stolen <= COUNT; stolen++)
        *register_of(registers, stolen) = spills.stolen[stolen - SCRATCH];
    registers[1].COUNT_REGISTER = spills.next_pause + spills.count;
}

void registers_set_flags(ULong flags) {
    spills.registers->guest_CC_OP = VEX_FLAGS_ARE_A_COPY;
    spills.registers->guest_CC_DEP1 = flags; /* VEX ignores the bits that are not arithmetic. */
    spills.registers->guest_CC_DEP2 = 0;
}

static const void *go_to_core(Addr target, Bool pauses) {
    Registers *registers = spills.registers;
    registers_take_stolen();
    registers_set_flags((spills.flags >> 8 & 0xFF) | (spills.flags & 1) << OVERFLOW_FLAG_BIT);
    registers->guest_RIP = target;
    spills.resume = routines.dispatcher;
    if (!pauses) return NULL;
    spills.next_pause = registers[1].COUNT_REGISTER + INSTRUCTIONS_BETWEEN_PAUSES;
    registers->host_EvC_COUNTER = -1;
    spills.resume = (const void *)registers->host_EvC_FAILADDR;
    return NULL;
}

static const void *go_to_block(const Block *block) {
    if (block->counter) *block->counter -= spills.count;
    return block->code;
}

/* These two give the code to go on with, or NULL for the core's. */

static const void *after_exit(const Exit *in_code) {
    Exit exit = *in_code;
    Bool is_indirect = exit.reason == TO_INDIRECT || exit.reason == TO_INDIRECT_PAUSE;
    Addr target = is_indirect ? spills.target : exit.target;
    Block *block;
    if (exit.reason == TO_INDIRECT_PAUSE) return go_to_core(target, True);
    if (exit.reason == TO_VEX || exit.reason == TO_PAUSE) {
        if (functions_are_counted() && (block = cache_find(target))->counter)
            *block->counter += spills.count;
        return go_to_core(target, exit.reason == TO_PAUSE);
    }
    if (cache_make_room()) block = copy_block_at(target);
    else if (is_indirect) block = transfers_add_indirect(target);
    else block = transfers_link(exit.reason, target, exit.jump_end);
    return exit.reason == TO_BLOCK ? block->code : go_to_block(block);
}

static const void *after_arrival(Registers *registers) {
    spills.registers = registers;
    spills.count = registers[1].COUNT_REGISTER - spills.next_pause;
    for (Int stolen = SCRATCH; stolen <= COUNT; stolen++)
        spills.stolen[stolen - SCRATCH] = *register_of(registers, stolen);
    /* Valgrind keeps FS in memory and has no use for the CPU's, which is thus free to match it. */
    Addr *base = &thread_bases[VG_(get_running_tid)()];
    if (*base != registers->guest_FS_CONST)
        kernel_call(__NR_arch_prctl, SET_FS, *base = registers->guest_FS_CONST, 0, 0);

    cache_make_room();
    Block *block = copy_block_at(registers->guest_RIP);
    if (block->flags == FLAGS_UNKNOWN)
        block->flags = decode_may_read_flags(VG_(am_find_nsegment)(block->start), block->start)
                           ? FLAGS_LIVE
                           : FLAGS_DEAD;
    if (block->flags == FLAGS_LIVE) {
        ULong flags = LibVEX_GuestAMD64_get_rflags(registers);
        spills.flags = (flags & 0xFF) << 8 | (flags >> OVERFLOW_FLAG_BIT & 1);
    }
    /* The program has rewritten the file under this block. */
    if (block->count == 0) cache_discard_way_in(block->start);
    return go_to_block(block);
}

static Registers *settled_registers(void) {
    registers_take_stolen();
    return spills.registers;
}

static void help_at_entry(Function *function) { stack_enter(settled_registers(), function); }

static void help_after_return(void) { stack_after_return(settled_registers()); }

static void help_after_jump(void) {
    if (spills.sp > stack_watermark) stack_after_jump(settled_registers());
}

static void help_after_switch(const Function *function) {
    switch_after_load(settled_registers(), spills.target, spills.sp, function->role == SWITCHES_STACKS);
}

void shortcuts_prepare_thread(ThreadId thread) {
    if (!thread_bases) thread_bases = VG_(calloc)("counter.bases", VG_N_THREADS, sizeof(Addr));
    thread_bases[thread] = ~(Addr)0;
    faults_prepare_thread();
}

/* The routines. While they move the registers, RAX points to the guest state. */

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
        emit_vector_operation(vector ? OR : LOAD, False, 0, 0, vector * VECTOR_BYTES + VECTOR_BYTES / 2);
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
    emit_call(after_exit);
    emit_test(RAX);
    UChar *if_staying = emit_jump(IF_NOT_EQUAL, NULL);
    emit_load(RBP, GLOBAL(spills.registers));
    emit_jump_through(GLOBAL(spills.resume));

    routines.way_in = emit_cursor;
    emit_store(GLOBAL(spills.host_sp), RSP);
    emit_load(RDI, in_register(RBP));
    emit_call(after_arrival);
    emit_aim(if_staying, emit_cursor);
    emit_store(GLOBAL(spills.resume), RAX);
    emit_loading();
    emit_load(RSP, in_register(SCRATCH));
    emit_unpark(True);
    emit_jump_through(GLOBAL(spills.resume));
}

/* `attempt` gets the stack pointer, the count and the function. It uses no vector register, and
 * says whether it has done all that `helper` would. */
static void emit_attempt(const void *attempt) {
    static const UChar CLOBBERED[] = {RAX, RCX, RDX, RSI, RDI, R8, R9, SCRATCH, COUNT};
    for (UInt i = 0; i < COUNT_OF(CLOBBERED); i++) emit_push(CLOBBERED[i]);
    emit_load(RDI, GLOBAL(spills.sp));
    emit_load(RSI, GLOBAL(spills.next_pause));
    emit_arithmetic(ADD, in_register(RSI), COUNT);
    emit_load(RDX, in_register(SCRATCH));
    emit_call(attempt);
    emit_bytes("\x84\xC0", 2); /* test %al, %al */
    for (Int i = COUNT_OF(CLOBBERED) - 1; i >= 0; i--) emit_pop(CLOBBERED[i]);
    UChar *if_undone = emit_jump(IF_EQUAL, NULL);
    emit_load(SCRATCH, GLOBAL(spills.sp));
    emit_number(0xC3, 1); /* ret */
    emit_aim(if_undone, emit_cursor);
}

static const UChar *emit_helper(const void *attempt, const void *helper) {
    const UChar *start = emit_cursor;
    if (attempt) emit_attempt(attempt);
    emit_saving();
    emit_push(RAX); /* to align the stack */
    emit_call(helper);
    emit_pop(RAX);
    emit_loading();
    emit_number(0xC3, 1); /* ret */
    return start;
}

void crossing_start(const VexTranslateArgs *request) {
    cpu_has_avx = !!(request->archinfo_host.hwcaps & VEX_HWCAPS_AMD64_AVX);
    routines.dispatcher = request->disp_cp_xindir;
    cache_start();
    emit_ways();
    routines.helpers[AT_ENTRY] = emit_helper(calls_try_to_enter, help_at_entry);
    routines.helpers[AT_SPECIAL_ENTRY] = emit_helper(NULL, help_at_entry);
    routines.helpers[AFTER_RETURN] =
        emit_helper(options.calls ? calls_try_to_return : NULL, help_after_return);
    routines.helpers[AFTER_JUMP] = emit_helper(NULL, help_after_jump);
    routines.helpers[AFTER_SWITCH] = emit_helper(NULL, help_after_switch);
    transfers_start();
    cache_keep_routines();
}

/* The core moves this code, so it holds no relative address. */
void crossing_emit_way_in(void) {
    /* The core's event check, which starts each of its blocks. */
    emit_with_operands((Opcode){0xFF}, 1, at(RBP, offsetof(Registers, host_EvC_COUNTER))); /* decl */
    emit_bytes("\x79\x03", 2);                                                             /* jns +3 */
    emit_jump_through(at(RBP, offsetof(Registers, host_EvC_FAILADDR)));
    emit_jump_through(GLOBAL(routines.way_in));
}
