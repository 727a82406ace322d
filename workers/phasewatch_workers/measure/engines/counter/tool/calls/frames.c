/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The calls that are running, on each stack. They end by the rule of code/entering.c.
 *
 * A call's cost with its callees is the process's count at its end less that at its start. So the
 * calls of a stack that rests are closed, and opened again when it goes on. A collection is no
 * cost of the calls that it interrupts, and neither is the JIT's work: each stands beside them. */
#include "calls/links.h"

/* The running calls get nodes in the tree whenever the run has grown by this part. */
#define SAMPLED_PART 10000
#define LEAST_SAMPLED_INSTRUCTIONS 20000
#define LEAST_SAMPLED_BYTES 4096
/* Code that cost less than this part of the run is not reported. */
#define SMALLEST_PART_OF_CODE 2000000

Call *top_call, *last_room_for_calls;
Bool is_key_open[2 * MAX_CALLEES];
ULong next_sample, paused_instructions;
static Stack *open_stack;
static Cost reported;

static Link *link_of(const Call *call) { return link_at(call->link_offset); }

static Cost cost_so_far(void) {
    return (Cost){process_tally.instructions, process_tally.allocations,
                  process_tally.allocated_bytes, process_tally.system_calls};
}

static void open_call(Call *call) {
    call->start = process_tally.instructions - paused_instructions;
    is_key_open[link_of(call)->key] = True;
    if (options.lines_path) call->site->depth++;
}

static void close_call(const Call *call) {
    ULong spent = process_tally.instructions - paused_instructions - call->start;
    link_of(call)->instructions += spent;
    is_key_open[link_of(call)->key] = False;
    if (options.lines_path && --call->site->depth == 0) call->site->called_instructions += spent;
}

static Call *innermost_placed(void) {
    Call *call = top_call;
    while (!node_is_placed(link_to(link_of(call)))) call--;
    return call;
}

static void place_running_calls(void) {
    for (Call *call = innermost_placed() + 1; call <= top_call; call++) {
        Link *old = link_of(call), *link = link_after(link_of(call - 1), old->key);
        link_place(link);
        /* A forked child has not counted the calls that it was born in. */
        if (old->calls) old->calls--, link->calls++;
        call->link_offset = link_offset(link);
        if (call->is_charged) call->charged_link = link;
        if (!node_is_placed(link_to(link))) return;
    }
}

/* It comes before a call is closed. */
static void sample(void) {
    ULong now = process_tally.instructions;
    if (now < next_sample) return;
    next_sample = now + VG_MAX(now / SAMPLED_PART, LEAST_SAMPLED_INSTRUCTIONS);
    place_running_calls();
}

static void close_stack(void) {
    if (!open_stack) return;
    sample();
    charges_close(open_stack->calls);
    for (Call *call = top_call; call > open_stack->calls; call--) close_call(call);
    open_stack->top_call = top_call;
    open_stack = NULL;
}

void calls_follow_stack(void) {
    if (open_stack != running) {
        close_stack();
        last_stretch = &no_stretch;
        open_stack = running;
        top_call = running->top_call;
        last_room_for_calls = running->calls + running->call_capacity - 1;
        for (Call *call = running->calls + 1; call <= top_call; call++) open_call(call);
    }
    calls_watermark = top_call->watermark;
}

static void end_top_call(void) {
    sample();
    close_call(top_call--);
}

void calls_end_below(Addr sp) {
    if (open_stack != running) calls_follow_stack();
    Bool is_home = stack_is_home(sp);
    while (top_call > running->calls
           && has_ended(top_call->entry_sp, !top_call->watermark, sp, is_home))
        end_top_call();
    calls_watermark = top_call->watermark;
}

/* A loop may jump to its function's start, and tail calls may go round for ever. */
static Bool goes_back_to(const Callee *callee, Addr sp) {
    Call *call = top_call;
    while (call->entry_sp == sp && link_of(call)->key / 2 != callee->number) call--;
    if (call->entry_sp != sp) return False;
    Node *from = node_anywhere(link_callee(link_of(top_call)));
    if (call != top_call) link_between(from, call_key(callee, True))->calls++;
    while (top_call > call) end_top_call();
    calls_watermark = top_call->watermark;
    return True;
}

static void make_room(void) {
    SizeT depth = top_call - running->calls;
    running->call_capacity *= 2;
    running->calls =
        VG_(realloc)("counter.calls", running->calls, running->call_capacity * sizeof(Call));
    top_call = running->calls + depth;
    last_room_for_calls = running->calls + running->call_capacity - 1;
}

void calls_enter(Callee *callee, Addr sp) {
    Stretch *last = last_stretch;
    last_stretch = &no_stretch;
    Bool is_inner = is_key_open[call_key(callee, False)];
    if (is_inner && goes_back_to(callee, sp)) return;
    if (top_call == last_room_for_calls) make_room();
    Link *callers = link_of(top_call), *link = link_after(callers, call_key(callee, is_inner));
    link->calls++;
    Call *call = ++top_call;
    call->entry_sp = sp;
    call->watermark = calls_watermark = stack_is_home(sp) ? sp : 0;
    call->link_offset = link_offset(link);
    call->is_charged = False;
    call->site = last->within == (callers->key & ~1) ? last : &no_stretch;
    call->site->called = link->key;
    open_call(call);
}

void calls_note_pause(Part part, ULong instructions) {
    static Link *pauses[PART_COUNT];
    if (!pauses[part]) {
        const HChar *name = part == COLLECTOR ? "(collector)" : "(JIT)";
        Callee *callee = calls_callee_named((Name){name, name}, NULL, 0);
        link_place(pauses[part] = link_between(TREE_ROOT, call_key(callee, False)));
    }
    pauses[part]->calls = 1;
    pauses[part]->instructions += instructions;
    paused_instructions += instructions;
}

static void charge(Cost cost) {
    if (open_stack) charges_add(open_stack->calls, top_call, cost);
}

void calls_note_allocation(ULong size_bytes) {
    if (size_bytes >= LEAST_SAMPLED_BYTES && size_bytes > process_tally.allocated_bytes / SAMPLED_PART)
        place_running_calls();
    charge((Cost){.allocations = 1, .bytes = size_bytes});
}

void calls_note_system_call(void) { charge((Cost){.system_calls = 1}); }

void *calls_holder_of_block(void) { return link_to(link_of(innermost_placed())); }

void calls_note_release(ULong waited) {
    place_running_calls();
    ((Node *)calls_holder_of_block())->released += waited;
}

void calls_clear(Stack *stack) {
    graph_start();
    links_start();
    if (stack == open_stack) close_stack();
    if (!stack->calls) {
        stack->call_capacity = 16;
        stack->calls = VG_(malloc)("counter.calls", stack->call_capacity * sizeof(Call));
    }
    stack->top_call = stack->calls;
    *stack->top_call = (Call){BOTTOM_SP, BOTTOM_SP};
}

void calls_move(Stack *stack, Addr distance) {
    for (Call *call = stack == open_stack ? top_call : stack->top_call; call > stack->calls; call--)
        if (call->watermark) call->watermark = call->entry_sp += distance;
}

void calls_reset(void) {
    close_stack();
    links_reset();
    graph_reset();
    tree_reset();
    stretches_reset();
    reported = cost_so_far();
    calls_follow_stack();
}

void calls_report(void) {
    if (!running) return;
    close_stack();
    Cost total = cost_so_far();
    cost_add(&total, reported, -1);
    graph_report(total);
    tree_report(total);
    stretches_report(total.instructions / SMALLEST_PART_OF_CODE);
    calls_reset();
}
