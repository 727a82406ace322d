/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Crossing between copied code, where the program's registers are the CPU's, and everything else,
 * for which they are in Valgrind's guest state.
 *
 * To the core, a copied block is a translation that only jumps here. Copied code comes back when it
 * needs a block that is VEX's, or when a pause is due. For all else that it needs, it visits C. */
#include "calls/calls.h"
#include "code/code.h"
#include "phases/phases.h"
#include "repeat/repeat.h"
#include "shortcuts/x86_64/shortcut.h"
#include "stacks/stacks.h"

#include "pub_tool_threadstate.h"

#define INSTRUCTIONS_BETWEEN_PAUSES 1000000
enum { OVERFLOW_FLAG_BIT = 11, VEX_FLAGS_ARE_A_COPY = 0 };

Spills spills;
static const void *dispatcher;
static ULong regular_pause;

static ULong *register_of(Registers *registers, Int number) {
    return &registers->guest_RAX + number;
}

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
    spills.resume = dispatcher;
    if (!pauses) return NULL;
    regular_pause = registers[1].COUNT_REGISTER + INSTRUCTIONS_BETWEEN_PAUSES;
    registers->host_EvC_COUNTER = -1;
    spills.resume = (const void *)registers->host_EvC_FAILADDR;
    return NULL;
}

static const void *go_to_block(const Block *block) {
    if (block->counter) *block->counter -= spills.count;
    return block->code;
}

static void leave_block(const Block *block) {
    if (block->counter) *block->counter += spills.count;
}

static const void *start_afresh_at(Addr target) {
    cache_make_room(target);
    return go_to_block(copy_block_at(target));
}

const void *crossing_after_exit(const Exit *in_code) {
    Exit exit = *in_code;
    Bool is_indirect = exit.reason == TO_INDIRECT || exit.reason == TO_INDIRECT_PAUSE;
    Addr target = is_indirect ? spills.target : exit.target;
    if (exit.reason == TO_INDIRECT_PAUSE) return go_to_core(target, True);
    if (exit.reason == TO_VEX || exit.reason == TO_PAUSE) {
        if (functions_are_counted()) leave_block(cache_find(target));
        return go_to_core(target, exit.reason == TO_PAUSE);
    }
    if (exit.reason == TO_NEW_COPY) {
        Block *old = cache_find(target);
        old->is_outdated = True;
        leave_block(old);
        return start_afresh_at(target);
    }
    if (!cache_has_room(target)) {
        if (exit.reason == TO_BLOCK) leave_block(cache_block_around(exit.jump_end - 1));
        return start_afresh_at(target);
    }
    Block *block = is_indirect ? transfers_add_indirect(target)
                               : transfers_link(exit.reason, target, exit.jump_end);
    return exit.reason == TO_BLOCK ? block->code : go_to_block(block);
}

const void *crossing_after_arrival(Registers *registers) {
    spills.registers = registers;
    spills.next_pause = VG_MIN(regular_pause, turn_ends_at);
    spills.count = registers[1].COUNT_REGISTER - spills.next_pause;
    for (Int stolen = SCRATCH; stolen <= COUNT; stolen++)
        spills.stolen[stolen - SCRATCH] = *register_of(registers, stolen);
    match_thread_pointer(VG_(get_running_tid)(), registers->THREAD_POINTER);
    entries_follow_stack();

    Block *block = cache_find(registers->guest_RIP);
    if (!block || block->is_outdated) {
        cache_make_room(registers->guest_RIP);
        block = copy_block_at(registers->guest_RIP);
    }
    if (block->flags == FLAGS_UNKNOWN)
        block->flags = decode_may_read_flags(VG_(am_find_nsegment)(block->start), block->start)
                           ? FLAGS_LIVE
                           : FLAGS_DEAD;
    if (block->flags == FLAGS_LIVE) {
        ULong flags = LibVEX_GuestAMD64_get_rflags(registers);
        spills.flags = (flags & 0xFF) << 8 | (flags >> OVERFLOW_FLAG_BIT & 1);
    }
    /* The program has rewritten this block, into one that is VEX's. */
    if (block->count == 0) cache_discard_way_in(block->start);
    return go_to_block(block);
}

static Registers *settled_registers(void) {
    registers_take_stolen();
    return spills.registers;
}

static void help_at_entry(Function *function) {
    stack_enter(settled_registers(), function);
    entries_follow_stack();
}

static void help_after_return(void) {
    Registers *registers = settled_registers();
    if (spills.sp > stack_watermark) stack_after_return(registers);
    entries_follow_stack();
}

static void help_after_jump(void) {
    Registers *registers = settled_registers();
    if (spills.sp > stack_watermark) stack_after_jump(registers);
    entries_follow_stack();
}

static void help_after_switch(const Function *function) {
    switch_after_load(settled_registers(), spills.target, spills.sp,
                      function->role == SWITCHES_STACKS);
    entries_follow_stack();
}

const void *const CROSSING_HELPERS[HELPER_COUNT] = {
    [AT_ENTRY] = help_at_entry,     [AFTER_RETURN] = help_after_return,
    [AFTER_JUMP] = help_after_jump, [AFTER_SWITCH] = help_after_switch,
};

void shortcuts_prepare_thread(ThreadId thread) { faults_prepare_thread(); }

void crossing_start(const VexTranslateArgs *request) {
    cpu_has_avx = !!(request->archinfo_host.hwcaps & VEX_HWCAPS_AMD64_AVX);
    dispatcher = request->disp_cp_xindir;
    cache_start();
    routines_start();
    recording_start();
    transfers_start();
    cache_keep_routines();
}
