/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where copied code enters a watched function, or may have left one.
 *
 * A visit to C takes many times as long as most calls. So a function that stays in its phase needs
 * none, and a call that is only to be recorded goes into a log, as does its end. C replays the log
 * before it does anything else, so nothing can tell that it comes late. */
#include "calls/calls.h"
#include "shortcuts/x86_64/shortcut.h"

#define NEXT(field) at(SCRATCH, offsetof(CallEvent, field))

/* Small enough to stay in the CPU's first cache. */
static CallEvent events[256];
static CallEvent *next_event = events;
/* Between these, the stack pointer ends nothing but calls. */
static Addr lowest_plain_sp, highest_plain_sp;
static Long open_phase;

void entries_replay(void) {
    if (next_event == events) return;
    calls_replay(events, next_event, spills.next_pause);
    next_event = events;
}

void entries_follow_stack(void) {
    open_phase = running->top == running->frames ? NO_PHASE : running->top->phase;
    lowest_plain_sp = running->high - VG_MIN(running->high, running->size_bytes);
    highest_plain_sp = VG_MIN(running->high, stack_hides_calls ? stack_watermark : frames_watermark);
}

static void store_number(Operand target, Int value) {
    emit_with_operands((Opcode){0xC7, REX_W}, 0, target); /* mov */
    emit_number(value, 4);
}

static void compare_stack_pointer(Operand limit) {
    emit_with_operands((Opcode){0x3B, REX_W}, RSP, limit); /* cmp */
}

static void begin_event(const UChar *if_full) {
    emit_load(SCRATCH, GLOBAL(next_event));
    emit_compare_with(in_register(SCRATCH), (Addr)(events + COUNT_OF(events)));
    emit_jump(IF_EQUAL, if_full);
    emit_store(NEXT(sp), RSP);
    emit_store(NEXT(instructions), COUNT);
}

static void end_event(void) {
    emit_load_address(SCRATCH, at(SCRATCH, sizeof(CallEvent)));
    emit_store(GLOBAL(next_event), SCRATCH);
}

static void log_call(const Callee *callee, const UChar *if_full) {
    begin_event(if_full);
    emit_load_constant(COUNT, (Addr)callee);
    emit_store(NEXT(callee), COUNT);
    if (options.lines_path) {
        emit_load(COUNT, GLOBAL(last_stretch));
        emit_store(NEXT(site), COUNT);
        store_number(GLOBAL(last_stretch), (Addr)&no_stretch);
    }
    emit_load(COUNT, NEXT(instructions));
    end_event();
    /* Only the replay finds the true one, and one that is too low costs only time. */
    store_number(GLOBAL(stack_watermark), 0);
}

static void enter_in_c(const Function *function, Bool is_parked) {
    if (!is_parked) emit_park(False);
    emit_helper_call(AT_ENTRY, function);
    if (!is_parked) emit_unpark(False);
}

void entries_enter(const Function *function, Bool is_parked) {
    if (function_is_a_runtimes(function)) return enter_in_c(function, is_parked);
    cache_switch_areas();
    const UChar *in_c = emit_cursor;
    enter_in_c(function, is_parked);
    UChar *back = emit_jump(ALWAYS, NULL);
    cache_switch_areas();
    if (function_is_special(function)) {
        emit_compare_with(GLOBAL(open_phase), function->phase);
        emit_jump(IF_NOT_EQUAL, in_c);
    }
    if (function->starts_call) log_call(function->callee, in_c);
    emit_aim(back, emit_cursor);
}

UChar *entries_if_above_watermark(const UChar *target) {
    compare_stack_pointer(GLOBAL(stack_watermark));
    return emit_jump(IF_ABOVE, target);
}

void entries_leave(Helper helper) {
    if (!options.calls) return emit_helper_call(helper, NULL);
    cache_switch_areas();
    const UChar *in_c = emit_cursor;
    emit_helper_call(helper, NULL);
    UChar *back = emit_jump(ALWAYS, NULL);
    cache_switch_areas();
    compare_stack_pointer(GLOBAL(highest_plain_sp));
    emit_jump(IF_ABOVE, in_c);
    compare_stack_pointer(GLOBAL(lowest_plain_sp));
    emit_jump(IF_BELOW, in_c);
    begin_event(in_c);
    store_number(NEXT(callee), 0);
    end_event();
    emit_store(GLOBAL(stack_watermark), RSP);
    emit_aim(back, emit_cursor);
}
