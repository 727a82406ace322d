/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A stack of the program, with the phases and the calls that are open on it. */
#ifndef STACKS_H
#define STACKS_H

#include "symbols/symbols.h"

#define BOTTOM_SP (~(Addr)0)

typedef struct Call Call;

typedef struct {
    Addr entry_sp;
    Int phase;
    Part part;
    Bool in_allocator;
    Bool in_malloc_family;
    Bool is_away;       /* entered on another stack, as in a signal handler */
    Bool is_rebuilding; /* V8 has taken a running function's frame off the stack, to replace it */
    AllocatorCall call; /* of kind ALLOCATOR_NONE in a phase's frame */
} Frame;

/* They run when they are due, whatever the function that they interrupt has done. */
static inline Bool part_interrupts(Part part) { return part == COLLECTOR || part == JIT; }

static inline Bool frame_hides_calls(const Frame *frame) {
    return frame->in_allocator || frame->is_rebuilding || part_interrupts(frame->part);
}

/* A thread's own stack, or that of a coroutine, fiber or goroutine. */
typedef struct Stack {
    Frame *frames; /* the first one stands for no function and never ends */
    Frame *top;
    SizeT capacity;
    Call *calls, *top_call; /* the same for all calls, where those are recorded */
    SizeT call_capacity;
    Addr high;
    SizeT size_bytes;
    Bool is_coroutine;     /* then its bounds are guessed from where the program enters it */
    Addr left_sp;          /* where the program last switched away */
    struct Stack *resumer; /* what last switched to this coroutine */
} Stack;

extern Stack *running;
/* Where the stack pointer went, as long as that may be a mere call on another stack. */
extern Stack *visited;

static inline Bool stack_holds(const Stack *stack, Addr sp) {
    return stack->high - sp <= stack->size_bytes;
}

/* Signal handlers, and a runtime's calls of its own, run elsewhere, higher or lower. */
static inline Bool stack_is_home(Addr sp) { return !visited && stack_holds(running, sp); }

static inline Bool has_ended(Addr entry_sp, Bool was_away, Addr sp, Bool is_home) {
    return was_away != is_home ? entry_sp < sp : was_away;
}

/* A return or an indirect jump matters only if it leaves the stack pointer above this. */
extern Addr stack_watermark;
/* It is the lower of these. Copied code moves it by itself, and C then sets the second anew. */
extern Addr frames_watermark, calls_watermark;
extern Bool stack_hides_calls;

static inline void stack_set_watermark(void) {
    stack_watermark = VG_MIN(frames_watermark, calls_watermark);
}

#endif
