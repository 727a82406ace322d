/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Each thread's stack of the phases and allocator calls that it is inside.
 * A frame ends when the stack pointer rises above where it was on entry. That one rule covers
 * returns, tail calls, exceptions and longjmp. */
#include "counter.h"

#include "pub_tool_machine.h"
#include "pub_tool_threadstate.h"

#define BOTTOM_SP (~(Addr)0)

typedef struct {
    Addr entry_sp;
    Int phase;
    Bool in_allocator;
    Bool in_malloc_family;
    AllocatorCall call; /* of kind ALLOCATOR_NONE in a phase's frame */
} Frame;

typedef struct {
    Frame *frames; /* the first one stands for no function and never ends */
    Frame *top;
    SizeT capacity;
} Stack;

Addr stack_watermark = BOTTOM_SP;
static Stack *stacks, *running;
static Addr own_stack_top;
static SizeT own_stack_bytes;

/* Signal handlers, coroutines and segmented stacks run elsewhere, higher or lower. */
static Bool is_on_own_stack(Addr sp) { return own_stack_top - sp <= own_stack_bytes; }

static void top_changed(void) {
    const Frame *top = running->top;
    tally_switch(top->phase, top->in_allocator);
    Bool is_comparable = top == running->frames || is_on_own_stack(top->entry_sp);
    stack_watermark = is_comparable ? top->entry_sp : 0;
}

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
    frame->call.kind = ALLOCATOR_NONE;
    return frame;
}

static void enter_phase(Int phase, Addr sp) {
    Frame *top = running->top;
    /* Recursion, or a loop back to the first instruction: the frame that is there outlasts it. */
    if (top->phase == phase) return;
    Bool is_tail_call = top->entry_sp == sp && top->call.kind == ALLOCATOR_NONE;
    (is_tail_call ? top : push(sp))->phase = phase;
    top_changed();
}

/* Only the outermost call is an allocation: operator new calls malloc, and so may an arena.
 * What an arena takes from malloc is still live heap. */
static void enter_allocator(Allocator allocator, const Registers *registers) {
    const Frame *top = running->top;
    Bool is_malloc_family = allocator.kind != ALLOCATOR_NAMED;
    if (top->in_malloc_family || (top->in_allocator && !(is_malloc_family && options.heap))) return;
    AllocatorCall call = allocator_read_call(allocator, registers);
    if (!top->in_allocator && allocator_call_allocates(&call)) tally_allocation(call.size_bytes);
    Frame *frame = push(registers->guest_RSP);
    frame->in_allocator = True;
    frame->in_malloc_family = is_malloc_family;
    frame->call = call;
    top_changed();
}

void stack_enter(const Registers *registers, const Function *function) {
    process_tally.instructions = registers[1].COUNT_REGISTER;
    if (function->phase != NO_PHASE) enter_phase(function->phase, registers->guest_RSP);
    if (function->allocator.kind != ALLOCATOR_NONE) enter_allocator(function->allocator, registers);
}

static Bool has_ended(const Frame *frame, Addr sp) {
    if (frame == running->frames) return False;
    Bool is_home = is_on_own_stack(sp);
    return is_on_own_stack(frame->entry_sp) == is_home ? frame->entry_sp < sp : is_home;
}

static void pop_ended_frames(const Registers *registers, Bool has_result) {
    process_tally.instructions = registers[1].COUNT_REGISTER;
    while (has_ended(running->top, registers->guest_RSP)) {
        const Frame *frame = running->top--;
        if (options.heap && has_result && frame->in_malloc_family
            && frame->call.kind != ALLOCATOR_NONE
            && registers->guest_RSP == frame->entry_sp + sizeof(Addr))
            heap_apply(&frame->call, registers->guest_RAX);
    }
    top_changed();
}

void stack_after_return(const Registers *registers) { pop_ended_frames(registers, True); }

void stack_after_jump(const Registers *registers) { pop_ended_frames(registers, False); }

void stack_start(void) { stacks = VG_(calloc)("counter.stacks", VG_N_THREADS, sizeof(Stack)); }

void stack_reset_thread(ThreadId thread) {
    Stack *stack = &stacks[thread];
    if (!stack->frames) {
        stack->capacity = 64;
        stack->frames = VG_(malloc)("counter.stack", stack->capacity * sizeof(Frame));
    }
    stack->top = stack->frames;
    *stack->top = (Frame){.entry_sp = BOTTOM_SP};
}

void stack_resume_thread(ThreadId thread) {
    running = &stacks[thread];
    own_stack_top = VG_(thread_get_stack_max)(thread);
    own_stack_bytes = VG_(thread_get_stack_size)(thread);
    top_changed();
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
