/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Recording which function calls which, and what each call costs. */
#ifndef CALLS_H
#define CALLS_H

#include "stacks/stacks.h"

/* Instructions that always run together. */
typedef struct Stretch {
    ULong runs;
    UInt within, called; /* keys; the latter most recently, by its last instruction */
    ULong called_instructions;
    UInt depth; /* how many of its calls are on the running stack */
    Function *function;
    struct Stretch *next;
    Addr linked_start;
    UChar count, lengths[];
} Stretch;

/* What follows, up to the functions, is shared with the copied code, which records the usual call
 * by itself. Most of a call's cost is in waiting for memory, so these hold only what each needs. */

/* Twice a callee's number, plus 1 for an inner call: one made while it was running already. */
typedef UInt CallKey;

/* The calls of one function from one node of the tree. */
typedef struct {
    CallKey key;
    UInt onward; /* the table of the node that it leads to, or an earlier one with fewer links */
    ULong calls, instructions;
} Link;

/* A table is a run of `link_slots`, each with 0 or a link's offset in bytes. It is known by its
 * start and, in the low bits, by how far a hash is shifted. A key's nth hash is this times
 * the sum of the key and n. */
#define LINK_HASH_FACTOR 0x9E3779B1U
#define TABLE_SHIFT_BITS 5
extern UInt link_slots[];
extern Link links[]; /* the first leads to the root, and has the key of no call */

typedef struct {
    ULong instructions, allocations, bytes, system_calls;
} Cost;

struct Call {
    Addr entry_sp;
    Addr watermark; /* the same, but 0 for a call that was entered on another stack */
    ULong start;    /* the count, without pauses */
    Stretch *site;  /* where it was made, if there are lines */
    UInt link_offset;
    UInt is_charged;
    /* Unless it is, these two may still be those of a call that has ended. See charges.c. */
    Link *charged_link;
    Cost charges;
};

extern Call *top_call, *last_room_for_calls; /* of the running stack */
extern Bool is_key_open[];                   /* right only for an outer call's */
extern ULong next_sample, paused_instructions;
extern Stretch no_stretch, *last_stretch;

/* NULL where only the function's count is kept. */
Stretch *stretch_new(const Extent *extent, Addr start, const UChar *lengths, UInt count);
Callee *calls_callee_named(Name name, const HChar *file, UInt size_bytes);
CallKey calls_key_of(const Callee *callee); /* for an outer call */
void calls_note_pause(Part part, ULong instructions);
void calls_note_allocation(ULong size_bytes);
void calls_note_system_call(void);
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
