/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where copied code enters a watched function, or may have left one.
 *
 * A visit to C takes many times as long as most calls. So a function that stays in its phase needs
 * none, and neither does a call that is only to be recorded. */
#include "shortcuts/x86_64/shortcut.h"
#include "stacks/stacks.h"

static Long open_phase, is_in_malloc_family;

void entries_follow_stack(void) {
    open_phase = running->top == running->frames ? NO_PHASE : running->top->phase;
    is_in_malloc_family = running->top->in_malloc_family;
    if (options.calls) recording_follow_stack();
}

static void enter_in_c(const Function *function, Bool is_parked) {
    if (!is_parked) emit_park(False);
    emit_helper_call(AT_ENTRY, function);
    if (!is_parked) emit_unpark(False);
}

/* Most calls of malloc are made by operator new, and then there is nothing to note. */
static void enter_allocator(const Function *function, Bool is_parked) {
    emit_compare_with(GLOBAL(is_in_malloc_family), False);
    UChar *if_nested = emit_jump(IF_NOT_EQUAL, NULL);
    enter_in_c(function, is_parked);
    emit_aim(if_nested, emit_cursor);
}

void entries_enter(const Function *function, Bool is_parked) {
    if (function_only_allocates(function)) return enter_allocator(function, is_parked);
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
    if (function->starts_call) recording_begin_call(function->callee, in_c);
    emit_aim(back, emit_cursor);
}

UChar *entries_if_above_watermark(const UChar *target) {
    emit_with_operands((Opcode){0x3B, REX_W}, RSP, GLOBAL(stack_watermark)); /* cmp */
    return emit_jump(IF_ABOVE, target);
}

void entries_leave(Helper helper) {
    if (!options.calls) return emit_helper_call(helper, NULL);
    cache_switch_areas();
    const UChar *in_c = emit_cursor;
    emit_helper_call(helper, NULL);
    UChar *back = emit_jump(ALWAYS, NULL);
    cache_switch_areas();
    recording_end_calls(in_c);
    emit_aim(back, emit_cursor);
}
