/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Following a program from one stack to another. Each stack keeps its own phases while it rests.
 *
 * A switch shows as an instruction that loads the stack pointer. So does an exception or a longjmp,
 * but that stays on its stack. Go says outright which goroutine runs next. */
#include "calls/calls.h"
#include "phases/phases.h"

#include "pub_tool_machine.h"
#include "pub_tool_threadstate.h"
#include "pub_tool_wordfm.h"

/* How far above its first stack pointer a coroutine may get, and how far below. */
#define HEADROOM_BYTES 64
#define MAX_COROUTINE_BYTES (1ULL << 30)

typedef struct {
    Stack own, *running, *visited;
} ThreadStacks;

static ThreadStacks *threads, *thread;
static WordFM *coroutines; /* by their upper bound */
static WordFM *goroutines;
static Bool is_move_expected;

void switch_start(void) {
    threads = VG_(calloc)("counter.stacks", VG_N_THREADS, sizeof(ThreadStacks));
    coroutines = VG_(newFM)(VG_(malloc), "counter.stacks", VG_(free), NULL);
    goroutines = VG_(newFM)(VG_(malloc), "counter.stacks", VG_(free), NULL);
}

void switch_reset_thread(ThreadId id) {
    if (thread == &threads[id]) thread = NULL;
    stack_clear(&threads[id].own);
    threads[id].running = &threads[id].own;
    threads[id].visited = NULL;
}

void switch_to_thread(ThreadId id) {
    if (thread) {
        thread->running = running;
        thread->visited = visited;
    }
    thread = &threads[id];
    running = thread->running;
    visited = thread->visited;
    thread->own.high = VG_(thread_get_stack_max)(id);
    thread->own.size_bytes = VG_(thread_get_stack_size)(id);
    stack_top_changed();
}

static Stack *new_stack(Addr high, SizeT size_bytes) {
    Stack *stack = VG_(calloc)("counter.stacks", 1, sizeof(Stack));
    stack->high = high;
    stack->size_bytes = size_bytes;
    stack_clear(stack);
    return stack;
}

/* Go and OCaml grow a stack by copying it. */
static void move(Stack *stack, Addr high) {
    Addr distance = high - stack->high;
    for (Frame *frame = stack->top; distance && frame > stack->frames; frame--)
        if (!frame->is_away) frame->entry_sp += distance;
    if (options.calls && distance) calls_move(stack, distance);
    stack->left_sp += distance;
    stack->high = high;
}

void switch_to_goroutine(Addr goroutine, Addr low, Addr high) {
    UWord known;
    if (!VG_(lookupFM)(goroutines, NULL, &known, goroutine))
        VG_(addToFM)(goroutines, goroutine, known = (UWord)new_stack(high, 0));
    running = (Stack *)known;
    move(running, high);
    running->size_bytes = high - low;
    stack_top_changed();
}

void switch_to_threads_stack(void) {
    running = &thread->own;
    stack_top_changed();
}

void switch_expect_move(void) { is_move_expected = visited != NULL; }

static Stack *first_coroutine_above(Addr sp) {
    UWord found;
    VG_(initIterAtFM)(coroutines, sp);
    return VG_(nextIterFM)(coroutines, NULL, &found) ? (Stack *)found : NULL;
}

static Bool rests_at(const Stack *stack, Addr sp) {
    return stack && stack->is_coroutine && stack->left_sp <= sp && sp <= stack->high;
}

/* A coroutine's stack may be an array on the thread's, which only a sure switch can tell apart. */
static Stack *stack_at(Addr sp, Bool is_sure) {
    if (rests_at(running, sp)) return running;
    Stack *coroutine = first_coroutine_above(sp), *own = &thread->own;
    if (rests_at(coroutine, sp)) return coroutine;
    return (is_sure ? sp - own->left_sp <= HEADROOM_BYTES : stack_holds(own, sp)) ? own : NULL;
}

/* Whatever else was known to lie where this one's frames are has ended. */
static void leave(Addr sp) {
    running->left_sp = sp;
    if (!running->is_coroutine) return;
    Stack *old;
    while ((old = first_coroutine_above(sp)) && old->high < running->high)
        VG_(delFromFM)(coroutines, NULL, NULL, old->high);
    if (old != running) VG_(addToFM)(coroutines, running->high, (UWord)running);
}

/* As with a call, a coroutine works for the phase that resumed it, unless it is in one itself. */
static void resume(Stack *stack) {
    const Stack *waiting = running;
    while (waiting && waiting != stack) waiting = waiting->resumer;
    if (stack->is_coroutine && !waiting) {
        stack->resumer = running;
        stack->frames[0].phase = running->top->phase;
    }
    running = stack;
    visited = NULL;
}

/* An exception goes up. An array of variable length goes down, as a new stack may: but the thread's
 * stack is not resumed above where it was left. */
static Bool stays(Addr from, Addr to) {
    const Stack *own = &thread->own;
    if (!running->is_coroutine) return stack_holds(running, to);
    Bool is_within_own = stack_holds(own, from) && to > own->left_sp + HEADROOM_BYTES;
    return to <= running->high && (from <= to || is_within_own);
}

static void follow(Addr from, Addr to, Bool is_sure) {
    if (visited && is_move_expected) {
        is_move_expected = False;
        VG_(delFromFM)(coroutines, NULL, NULL, running->high);
        move(running, running->high + to - running->left_sp);
    } else if (visited && stack_at(to, is_sure) != running) {
        resume(visited);
    }
    if (!visited && !is_sure && stays(from, to)) return;
    if (!visited) leave(from);
    Stack *next = stack_at(to, is_sure);
    visited = next == running ? NULL : next;
    if (next) return;
    next = new_stack(to + HEADROOM_BYTES, MAX_COROUTINE_BYTES);
    next->is_coroutine = True;
    resume(next);
}

void switch_after_load(const Registers *registers, Addr from, Addr to, UWord is_sure) {
    process_tally.instructions = registers[1].COUNT_REGISTER;
    follow(from - UNPUSHED_BYTES, to, is_sure);
    stack_top_changed();
}

/* OCaml calls C on the thread's stack, and that work is the caller's. So a stack is resumed only
 * once the program returns above where it left it. */
void switch_after_return(Addr sp) {
    if (visited && sp > visited->left_sp) resume(visited);
    /* What looked like a new stack was an array of variable length. */
    while (!visited && running->is_coroutine && sp > running->high
           && rests_at(running->resumer, sp))
        resume(running->resumer);
}

Bool instruction_may_switch_stacks(Addr address) {
    return (options.pattern_count || options.calls) && runtime != GO && runtime != JVM
           && instruction_loads_stack_pointer(address);
}
