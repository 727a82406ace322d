/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Recording which function calls which, and what each call costs. */
#ifndef CALLS_H
#define CALLS_H

#include "stacks/stacks.h"

/* Instructions that always run together. */
typedef struct Stretch {
    ULong runs;
    Callee *within, *called; /* the latter most recently, by its last instruction */
    ULong called_instructions;
    UInt depth; /* how many of its calls are on the running stack */
    Function *function;
    struct Stretch *next;
    Addr linked_start;
    UChar count, lengths[];
} Stretch;

/* A call that starts nothing else, or a return at home that ends nothing but calls. */
typedef struct {
    Addr sp;
    ULong instructions;
    Callee *callee; /* NULL for a return */
    Stretch *site;  /* a call takes it from `last_stretch`, if there are lines */
} CallEvent;

extern Stretch no_stretch, *last_stretch;
/* NULL where only the function's count is kept. */
Stretch *stretch_new(const Extent *extent, Addr start, const UChar *lengths, UInt count);
Callee *calls_callee_named(Name name, const HChar *file, UInt size_bytes);
/* Nothing else may have happened since the first. Their counts start from `instructions`. */
void calls_replay(const CallEvent *event, const CallEvent *end, ULong instructions);
void calls_note_pause(Part part, ULong instructions);
void calls_note_allocation(ULong size_bytes);
void calls_note_release(ULong waited);
void *calls_holder_of_block(void);
void calls_note_live(void *holder, Long bytes);
void calls_report(void);
void calls_reset(void);

void calls_clear(Stack *stack);
void calls_move(Stack *stack, Addr distance);
void calls_follow_stack(void);
void calls_end_below(Addr sp);
void calls_enter(Callee *callee, Addr sp);

#endif
