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
#define RARELY(condition) __builtin_expect(!!(condition), 0)

struct Call {
    Addr entry_sp;
    Addr watermark; /* the same, but 0 for a call that was entered on another stack */
    Link *link;
    Stretch *site; /* where the call was made */
    Cost at_start;
};

static Stack *open_stack;
static Call *top, *last_room; /* of the open stack */
/* Where the stack pointer is while calls need no more than the two quick helpers. */
static Addr plain_high, plain_bytes;
static Link first_link;
static Cost reported;
static ULong next_sample, paused_instructions;

static inline Cost cost_so_far(ULong instructions) {
    return (Cost){instructions, process_tally.allocations, process_tally.allocated_bytes,
                  process_tally.system_calls};
}

static inline void open_call(Call *call, Callee *callee, ULong instructions) {
    call->at_start = cost_so_far(instructions - paused_instructions);
    callee->depth++;
    call->site->depth++;
}

static inline void close_call(const Call *call, ULong instructions) {
    Link *link = call->link;
    ULong spent = instructions - paused_instructions - call->at_start.instructions;
    link->cost.instructions += spent;
    link->cost.allocations += process_tally.allocations - call->at_start.allocations;
    link->cost.bytes += process_tally.allocated_bytes - call->at_start.bytes;
    link->cost.system_calls += process_tally.system_calls - call->at_start.system_calls;
    link_callee(link)->depth--;
    call->site->called_instructions += spent & -(ULong)(--call->site->depth == 0);
}

static inline void push(Callee *callee, Link *link, Addr sp, Addr watermark, ULong instructions) {
    Stretch *site = last_stretch->within == link_callee(top->link) ? last_stretch : &no_stretch;
    last_stretch = &no_stretch;
    site->called = callee;
    link->calls++;
    Call *call = ++top;
    call->entry_sp = sp;
    call->watermark = calls_watermark = watermark;
    call->link = link;
    call->site = site;
    open_call(call, callee, instructions);
}

static void place_running_calls(void) {
    Call *call = top;
    while (!node_is_placed(call->link->to)) call--;
    while (call < top && node_is_placed(call->link->to)) {
        Link *old = call[1].link, *link = link_between(call->link->to, old->key);
        link_place(link);
        /* A forked child has not counted the calls that it was born in. */
        if (old->calls) old->calls--, link->calls++;
        (++call)->link = link;
    }
}

static void sample(void) {
    ULong now = process_tally.instructions;
    if (now < next_sample) return;
    next_sample = now + VG_MAX(now / SAMPLED_PART, LEAST_SAMPLED_INSTRUCTIONS);
    place_running_calls();
}

static void close_stack(void) {
    if (!open_stack) return;
    for (Call *call = top; call > open_stack->calls; call--)
        close_call(call, process_tally.instructions);
    open_stack->top_call = top;
    open_stack = NULL;
    plain_high = plain_bytes = 0;
}

void calls_follow_stack(void) {
    if (open_stack != running) {
        close_stack();
        last_stretch = &no_stretch;
        open_stack = running;
        top = running->top_call;
        last_room = running->calls + running->call_capacity - 1;
        for (Call *call = running->calls + 1; call <= top; call++)
            open_call(call, link_callee(call->link), process_tally.instructions);
    }
    calls_watermark = top->watermark;
    plain_high = visited ? 0 : running->high;
    plain_bytes = visited ? 0 : running->size_bytes;
}

void calls_end_below(Addr sp) {
    if (open_stack != running) calls_follow_stack();
    sample();
    Bool is_home = stack_is_home(sp);
    while (top > running->calls && has_ended(top->entry_sp, !top->watermark, sp, is_home))
        close_call(top--, process_tally.instructions);
    calls_watermark = top->watermark;
}

/* A loop may jump to its function's start, and tail calls may go round for ever. */
static Bool goes_back_to(const Callee *callee, Addr sp) {
    Call *call = top;
    while (call->entry_sp == sp && link_callee(call->link) != callee) call--;
    if (call->entry_sp != sp) return False;
    if (call != top) link_between(&link_callee(top->link)->anywhere, link_key(callee, True))->calls++;
    while (top > call) close_call(top--, process_tally.instructions);
    return True;
}

static void make_room(void) {
    SizeT depth = top - running->calls;
    running->call_capacity *= 2;
    running->calls =
        VG_(realloc)("counter.calls", running->calls, running->call_capacity * sizeof(Call));
    top = running->calls + depth;
    last_room = running->calls + running->call_capacity - 1;
}

void calls_enter(Callee *callee, Addr sp) {
    if (callee->depth && goes_back_to(callee, sp)) return;
    if (top == last_room) make_room();
    Link *link = link_between(top->link->to, link_key(callee, callee->depth != 0));
    push(callee, link, sp, stack_is_home(sp) ? sp : 0, process_tally.instructions);
}

/* These two do what stack_enter and stack_after_return would, for nearly all calls. They return
 * False for the others. */

Bool calls_try_to_enter(Addr sp, ULong now, const Function *function) {
    if (stack_hides_calls) return True;
    Callee *callee = function->callee;
    Bool is_inner = callee->depth != 0;
    if (RARELY(plain_high - sp > plain_bytes || sp + is_inner > calls_watermark || top == last_room))
        return False;
    Node *from = top->link->to;
    UWord key = link_key(callee, is_inner);
    Link *link = callee->last_link;
    if (!link_is(link, from, key)) {
        link = *link_bucket(from, key);
        if (RARELY(!link || !link_is(link, from, key))) return False;
        callee->last_link = link;
    }
    push(callee, link, sp, sp, now);
    stack_watermark = VG_MIN(frames_watermark, sp);
    return True;
}

Bool calls_try_to_return(Addr sp, ULong now) {
    if (RARELY(plain_high - sp > plain_bytes || sp > frames_watermark || now >= next_sample
               || stack_hides_calls))
        return False;
    Call *call = top;
    /* At home, a call that was entered on another stack has ended too. */
    while (call->watermark < sp) close_call(call--, now);
    top = call;
    calls_watermark = call->watermark;
    stack_watermark = VG_MIN(frames_watermark, calls_watermark);
    return True;
}

void calls_note_pause(Part part, ULong instructions) {
    static Link *pauses[PART_COUNT];
    if (!pauses[part]) {
        const HChar *name = part == COLLECTOR ? "(collector)" : "(JIT)";
        Callee *callee = calls_callee_named((Name){name, name}, NULL, 0);
        link_place(pauses[part] = link_between(tree_root, link_key(callee, False)));
    }
    pauses[part]->calls = 1;
    pauses[part]->cost.instructions += instructions;
    paused_instructions += instructions;
}

void calls_note_allocation(ULong size_bytes) {
    if (size_bytes >= LEAST_SAMPLED_BYTES && size_bytes > process_tally.allocated_bytes / SAMPLED_PART)
        place_running_calls();
}

void *calls_holder_of_block(void) {
    const Call *call = top;
    while (!node_is_placed(call->link->to)) call--;
    return call->link->to;
}

void calls_note_release(ULong waited) {
    place_running_calls();
    ((Node *)calls_holder_of_block())->released += waited;
}

void calls_clear(Stack *stack) {
    tree_root->callee = &outside;
    first_link = (Link){.key = link_key(&outside, False), .to = tree_root};
    if (stack == open_stack) close_stack();
    if (!stack->calls) {
        stack->call_capacity = 16;
        stack->calls = VG_(malloc)("counter.calls", stack->call_capacity * sizeof(Call));
    }
    stack->top_call = stack->calls;
    *stack->top_call = (Call){BOTTOM_SP, BOTTOM_SP, &first_link};
}

void calls_move(Stack *stack, Addr distance) {
    for (Call *call = stack == open_stack ? top : stack->top_call; call > stack->calls; call--)
        if (call->watermark) call->watermark = call->entry_sp += distance;
}

void calls_reset(void) {
    close_stack();
    for (Link *link = links; link < links_end; link++) link->calls = 0, link->cost = (Cost){0};
    graph_reset();
    tree_reset();
    stretches_reset();
    reported = cost_so_far(process_tally.instructions);
    calls_follow_stack();
}

void calls_report(void) {
    if (!running) return;
    close_stack();
    Cost total = cost_so_far(process_tally.instructions);
    cost_add(&total, reported, -1);
    graph_report(total);
    tree_report(total);
    stretches_report(total.instructions / SMALLEST_PART_OF_CODE);
    calls_reset();
}
