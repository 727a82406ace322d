/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The calls that are running, on each stack. They end by the rule of stack.c.
 *
 * A call's cost with its callees is the process's count at its end less that at its start. So the
 * calls of a stack that rests are closed, and opened again when it goes on. */
#include "calls.h"
#include "stack.h"

/* Calls without a node get theirs once they have cost this part of the run so far. */
#define SAMPLED_PART 20000
#define LEAST_SAMPLED_INSTRUCTIONS 20000
#define LEAST_SAMPLED_BYTES 4096
/* Code that cost less than this part of the run is not reported. */
#define SMALLEST_PART_OF_CODE 2000000

struct Call {
    Addr entry_sp;
    Edge *edge;
    Stretch *site; /* where the call was made, if that is known */
    Node *node;    /* its own if it is placed, and else its caller's */
    Bool is_placed, is_away;
};

Addr calls_watermark = BOTTOM_SP;
static Stack *open_stack;
static Edge no_edge = {.callee = &outside};
static ULong settled_instructions, reported_instructions, unplaced_instructions;

static inline void open_call(const Call *call) {
    Edge *edge = call->edge;
    if (edge->callee->depth++ == 0) {
        edge->outer.instructions -= process_tally.instructions;
        edge->outer.allocations -= process_tally.allocations;
        edge->outer.bytes -= process_tally.allocated_bytes;
    }
    if (call->site && call->site->depth++ == 0)
        call->site->called_instructions -= process_tally.instructions;
}

static inline void close_call(const Call *call) {
    Edge *edge = call->edge;
    if (--edge->callee->depth == 0) {
        edge->outer.instructions += process_tally.instructions;
        edge->outer.allocations += process_tally.allocations;
        edge->outer.bytes += process_tally.allocated_bytes;
    }
    if (call->site && --call->site->depth == 0)
        call->site->called_instructions += process_tally.instructions;
}

static inline void place(Call *call, Bool is_sample) {
    Edge *edge = call->edge;
    Node *parent = call->node = call[-1].node;
    call->is_placed = False;
    if (!call[-1].is_placed) return;
    if (edge->last_parent != parent) {
        Node *node = tree_child(parent, edge->callee, is_sample);
        if (!node) return;
        edge->last_parent = parent;
        edge->last_node = node;
    }
    (call->node = edge->last_node)->calls++;
    call->is_placed = True;
}

static void place_all(void) {
    Call *top = open_stack->top_call, *call = top;
    while (!call->is_placed) call--;
    while (call < top) place(++call, True);
    unplaced_instructions = 0;
}

static inline void settle(void) {
    ULong instructions = process_tally.instructions - settled_instructions;
    settled_instructions = process_tally.instructions;
    Call *top = open_stack->top_call;
    if (!top->is_placed && (unplaced_instructions += instructions) > LEAST_SAMPLED_INSTRUCTIONS
        && unplaced_instructions * SAMPLED_PART > process_tally.instructions)
        place_all();
    top->edge->callee->own.instructions += instructions;
    top->node->own.instructions += instructions;
}

static inline void top_changed(const Call *top) {
    calls_watermark = top->is_away ? 0 : top->entry_sp;
}

static void close_stack(void) {
    if (!open_stack) return;
    settle();
    for (Call *call = open_stack->top_call; call > open_stack->calls; call--) close_call(call);
    open_stack = NULL;
}

void calls_follow_stack(void) {
    if (open_stack != running) {
        close_stack();
        last_stretch = NULL;
        open_stack = running;
        for (Call *call = running->calls; call < running->top_call;) open_call(++call);
    }
    top_changed(running->top_call);
}

void calls_end_below(Addr sp) {
    if (open_stack != running) calls_follow_stack();
    settle();
    Call *top = running->top_call;
    Bool is_home = stack_is_home(sp);
    while (top > running->calls && has_ended(top->entry_sp, top->is_away, sp, is_home))
        close_call(top--);
    top_changed(running->top_call = top);
}

/* A loop may jump to its function's start, and tail calls may go round for ever. */
static Bool goes_back_to(const Callee *callee, Addr sp) {
    Call *top = running->top_call, *call = top;
    while (call->entry_sp == sp && call->edge->callee != callee) call--;
    if (call->entry_sp != sp) return False;
    if (call != top) graph_edge(top->edge->callee, call->edge->callee)->calls++;
    while (top > call) close_call(top--);
    running->top_call = top;
    return True;
}

static Call *push(void) {
    SizeT depth = running->top_call - running->calls;
    if (depth + 1 == running->call_capacity) {
        running->call_capacity *= 2;
        running->calls =
            VG_(realloc)("counter.calls", running->calls, running->call_capacity * sizeof(Call));
    }
    return running->top_call = running->calls + depth + 1;
}

void calls_enter(Callee *callee, Addr sp) {
    if (callee->depth && goes_back_to(callee, sp)) return;
    Call *call = push();
    Callee *caller = call[-1].edge->callee;
    Edge *edge = callee->last_edge;
    if (!edge || edge->caller != caller) edge = callee->last_edge = graph_edge(caller, callee);
    edge->calls++;
    edge->outer_calls += callee->depth == 0;
    Stretch *site = last_stretch && last_stretch->function->callee == caller ? last_stretch : NULL;
    last_stretch = NULL;
    if (site) site->called = callee;
    *call = (Call){sp, edge, site, .is_away = !stack_is_home(sp)};
    place(call, False);
    open_call(call);
    top_changed(call);
}

static Node *node_for_block(ULong size_bytes) {
    if (!open_stack->top_call->is_placed && size_bytes >= LEAST_SAMPLED_BYTES
        && size_bytes > process_tally.allocated_bytes / SAMPLED_PART)
        place_all();
    return open_stack->top_call->node;
}

void *calls_holder_of_block(ULong size_bytes) { return node_for_block(size_bytes); }

void calls_note_allocation(ULong size_bytes) {
    Cost *of_node = &node_for_block(size_bytes)->own;
    Cost *of_function = &open_stack->top_call->edge->callee->own;
    of_node->allocations++;
    of_node->bytes += size_bytes;
    of_function->allocations++;
    of_function->bytes += size_bytes;
}

void calls_clear(Stack *stack) {
    if (!tree_root) tree_start();
    if (stack == open_stack) close_stack();
    if (!stack->calls) {
        stack->call_capacity = 16;
        stack->calls = VG_(malloc)("counter.calls", stack->call_capacity * sizeof(Call));
    }
    stack->top_call = stack->calls;
    *stack->top_call = (Call){BOTTOM_SP, &no_edge, .node = tree_root, .is_placed = True};
}

void calls_move(Stack *stack, Addr distance) {
    for (Call *call = stack->top_call; call > stack->calls; call--)
        if (!call->is_away) call->entry_sp += distance;
}

void calls_reset(void) {
    close_stack();
    graph_reset();
    tree_reset();
    stretches_reset();
    reported_instructions = process_tally.instructions;
    calls_follow_stack();
}

void calls_report(void) {
    if (!running) return;
    close_stack();
    graph_report();
    tree_report();
    stretches_report((process_tally.instructions - reported_instructions) / SMALLEST_PART_OF_CODE);
    calls_reset();
}
