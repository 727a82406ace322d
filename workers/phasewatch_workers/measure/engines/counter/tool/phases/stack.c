/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The phases and allocator calls that the program is inside, on the stack that it runs on. */
#include "calls/calls.h"
#include "phases/phases.h"

void stack_top_changed(void) {
    const Frame *top = running->top;
    tally_switch(top->phase, top->in_allocator, top->part);
    frames_watermark = top->is_away || visited ? 0
                       : running->is_coroutine ? VG_MIN(top->entry_sp, running->high)
                                               : top->entry_sp;
    stack_hides_calls = frame_hides_calls(top);
    if (options.calls) calls_follow_stack();
    stack_set_watermark();
}

void stack_clear(Stack *stack) {
    if (!stack->frames) {
        stack->capacity = 4;
        stack->frames = VG_(malloc)("counter.stack", stack->capacity * sizeof(Frame));
    }
    stack->top = stack->frames;
    *stack->top = (Frame){.entry_sp = BOTTOM_SP};
    if (options.calls) calls_clear(stack);
}

void stack_report_open_phases(void) {
    if (!running) return;
    Bool *is_open = VG_(calloc)("counter.open", options.phase_count, sizeof(Bool));
    for (const Frame *frame = running->top; frame > running->frames; frame--)
        is_open[frame->phase] = True;
    for (Int phase = 1; phase < options.phase_count; phase++)
        if (is_open[phase]) report_line("open %d", phase);
    VG_(free)(is_open);
}
