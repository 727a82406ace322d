/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What generated code calls where a watched function begins, and where a frame may end.
 * A frame ends when the stack pointer rises above where it was on entry. That one rule covers
 * returns, tail calls, exceptions and longjmp. */
#include "calls/calls.h"
#include "code/code.h"
#include "phases/phases.h"
#include "runtimes/runtimes.h"
#include "stacks/stacks.h"
#include "syscalls/syscalls.h"

#include "pub_tool_machine.h"
#include "pub_tool_threadstate.h"

#include <elf.h>

static Frame *push(Addr sp) {
    SizeT depth = running->top - running->frames;
    if (depth + 1 == running->capacity) {
        running->capacity *= 2;
        running->frames =
            VG_(realloc)("counter.stack", running->frames, running->capacity * sizeof(Frame));
    }
    Frame *frame = running->top = running->frames + depth + 1;
    *frame = frame[-1];
    frame->entry_sp = sp;
    frame->is_away = !stack_is_home(sp);
    frame->call.kind = ALLOCATOR_NONE;
    return frame;
}

static void enter_phase(Int phase, Addr sp) {
    Frame *top = running->top;
    /* Recursion, or a loop back to the first instruction: the frame that is there outlasts it. */
    if (top->phase == phase && top != running->frames) return;
    Bool is_tail_call = top->entry_sp == sp && top->call.kind == ALLOCATOR_NONE;
    if (heaps_are_split_by_phase) heaps_settle(VG_(get_running_tid)());
    (is_tail_call ? top : push(sp))->phase = phase;
    stack_top_changed();
}

/* Only the outermost call is an allocation: operator new calls malloc, and so may an arena.
 * What an arena takes from malloc is still live heap. */
static void enter_allocator(Function *function, const Registers *registers) {
    const Frame *top = running->top;
    AllocatorKind kind = function->allocator.kind;
    Bool is_malloc_family = kind != ALLOCATOR_NAMED && kind != ALLOCATOR_COLLECTED;
    if (top->in_malloc_family || (top->in_allocator && !(is_malloc_family && options.heap))) return;
    AllocatorCall call = allocator_read_call(function->allocator, registers);
    if (kind == ALLOCATOR_NAMED) sizes_note_named_call(function, call.asked_bytes);
    /* D's collector keeps tables beside its heap, which grow when it sees fit. */
    Bool is_for_tables = heaps_are_split_by_phase && top->part == COLLECTOR;
    if (!top->in_allocator && allocator_call_allocates(&call))
        tally_allocation(is_for_tables ? 0 : call.size_bytes);
    Bool is_runtimes = function->part != OWN_WORK && top->part == OWN_WORK && !top->in_allocator;
    if (is_runtimes) tally_allocator_call(call.size_bytes);
    Frame *frame = push(sp_at_entry(registers));
    if (is_runtimes) frame->part = function->part;
    frame->in_allocator = True;
    frame->in_malloc_family = is_malloc_family;
    frame->call = call;
    stack_top_changed();
}

/* The outermost part has all the work, except that a collection is always the collector's. */
static void enter_part(Part part, Addr sp) {
    Part outer = running->top->part;
    if (outer == COLLECTOR || (outer != OWN_WORK && part != COLLECTOR)) return;
    if (part_interrupts(part) && !part_interrupts(outer)) heaps_settle(VG_(get_running_tid)());
    push(sp)->part = part;
    stack_top_changed();
}

/* When V8 gives up optimised code, it calls a helper from above that function's frame. The helper's
 * return would end the function, which in fact goes on in the interpreter. */
static void enter_rebuilding(Addr sp) {
    push(sp)->is_rebuilding = True;
    stack_top_changed();
}

/* The loader does its work in one call, and only then runs the program's constructors. */
void stack_start_program(ThreadId thread) {
    if (VG_(get_IP)(thread) == auxiliary_value(AT_ENTRY)) return;
    switch_to_thread(thread);
    enter_part(LOADER, VG_(get_SP)(thread) - sizeof(Addr));
}

/* Compiled Java calls an interpreted method from below a copy of the arguments. If that method's
 * loop is then compiled, it goes on above them, where the caller's own frame ends. */
static Addr sp_of_java_call(const Registers *registers, Addr sp) {
    enum { MAX_ARGUMENT_BYTES = 257 * sizeof(Addr) };
    Addr above = registers->JAVA_CALLERS_STACK_POINTER - sizeof(Addr);
    return above - sp <= MAX_ARGUMENT_BYTES ? above : sp;
}

void stack_enter(const Registers *registers, Function *function) {
    process_tally.instructions = registers[1].COUNT_REGISTER;
    Addr sp = sp_at_entry(registers);
    if (function->triggers)
        stopwatch_enter(function, functions_find(RETURN_ADDRESS(registers) - 1).function);
    if (function->role == CALLS_JAVA) sp = sp_of_java_call(registers, sp);
    if (function->role != NO_ROLE) function = runtime_enter(registers, function);
    if (function->role == REBUILDS_FRAME) enter_rebuilding(sp);
    if (function->heap_use != NO_HEAP_USE) heaps_enter(registers, function);
    if (!options.splits_by_own_code && function->phase != NO_PHASE) enter_phase(function->phase, sp);
    /* What an allocator calls is its own business, and what it hands out is its caller's. */
    Bool is_recorded = function->starts_call && !frame_hides_calls(running->top)
                       && !part_interrupts(function->part);
    if (is_recorded) calls_end_below(sp);
    if (function->allocator.kind != ALLOCATOR_NONE) enter_allocator(function, registers);
    else if (function->part != OWN_WORK) enter_part(function->part, sp);
    if (!is_recorded) return;
    calls_enter(function->callee, sp);
    stack_set_watermark();
}

static void pop_ended_frames(const Registers *registers, Addr sp, Bool has_result) {
    process_tally.instructions = registers[1].COUNT_REGISTER;
    /* Calls are closed by a count from which this pause has been taken. */
    if (part_interrupts(running->top->part)) stack_top_changed();
    if (visited || running->is_coroutine) switch_after_return(sp);
    if (options.calls && !running->top->is_rebuilding) calls_end_below(sp);
    if (sp <= frames_watermark) {
        stack_set_watermark();
        return;
    }
    while (running->top > running->frames
           && has_ended(running->top->entry_sp, running->top->is_away, sp, stack_is_home(sp))) {
        const Frame *frame = running->top--;
        if (part_interrupts(frame->part) && !part_interrupts(running->top->part))
            heaps_after_pause(VG_(get_running_tid)());
        else if (heaps_are_split_by_phase && frame->phase != running->top->phase)
            heaps_settle(VG_(get_running_tid)());
        if (options.heap && has_result && frame->in_malloc_family
            && frame->call.kind != ALLOCATOR_NONE && sp == frame->entry_sp + sizeof(Addr))
            heap_apply(&frame->call, registers->RESULT_REGISTER);
        if (frame->is_rebuilding && !running->top->is_rebuilding) break;
    }
    stack_top_changed();
}

void stack_after_return(const Registers *registers) {
    pop_ended_frames(registers, registers->STACK_POINTER, True);
}

void stack_after_jump(const Registers *registers) {
    pop_ended_frames(registers, registers->STACK_POINTER, False);
}

void stack_after_tail_jump(const Registers *registers) {
    pop_ended_frames(registers, sp_at_entry(registers), False);
}
