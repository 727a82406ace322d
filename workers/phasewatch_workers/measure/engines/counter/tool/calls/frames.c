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

struct Call {
    Addr entry_sp;
    Addr watermark; /* the same, but 0 for a call that was entered on another stack */
    Link *link;
    Stretch *site; /* where the call was made */
    Cost at_start;
};

static Stack *open_stack;
static Call *top, *last_room; /* of the open stack */
static Link first_link, *last_link = links;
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

static inline void close_for_instructions(const Call *call, ULong unpaused, Bool has_site) {
    ULong spent = unpaused - call->at_start.instructions;
    call->link->cost.instructions += spent;
    link_callee(call->link)->depth--;
    if (has_site) call->site->called_instructions += spent & -(ULong)(--call->site->depth == 0);
}

static inline void close_call(const Call *call, ULong instructions) {
    Link *link = call->link;
    close_for_instructions(call, instructions - paused_instructions, True);
    link->cost.allocations += process_tally.allocations - call->at_start.allocations;
    link->cost.bytes += process_tally.allocated_bytes - call->at_start.bytes;
    link->cost.system_calls += process_tally.system_calls - call->at_start.system_calls;
}

static inline Stretch *site_of(const Call *caller, Stretch *last, Callee *callee) {
    Stretch *site = last->within == link_callee(caller->link) ? last : &no_stretch;
    site->called = callee;
    return site;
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

static void enter(Callee *callee, Addr sp, Stretch *last) {
    if (callee->depth && goes_back_to(callee, sp)) return;
    if (top == last_room) make_room();
    Bool is_inner = callee->depth != 0;
    Link *link = link_find_quickly(top->link->to, callee, is_inner, last_link)
                     ?: link_between(top->link->to, link_key(callee, is_inner));
    last_link = link;
    link->calls++;
    calls_watermark = stack_is_home(sp) ? sp : 0;
    top[1] = (Call){sp, calls_watermark, link, site_of(top, last, callee)};
    open_call(++top, callee, process_tally.instructions);
}

void calls_enter(Callee *callee, Addr sp) {
    enter(callee, sp, last_stretch);
    last_stretch = &no_stretch;
}

/* Does what calls_end_below and calls_enter would, up to the first event that is out of the usual.
 * No allocation comes between events, so a call that begins and ends here has only instructions. */
static inline __attribute__((always_inline)) const CallEvent *
replay_usual(const CallEvent *event, const CallEvent *end, ULong instructions, Bool has_sites) {
    Call *call = top, *last_old = top;
    const Addr high = running->high, size_bytes = running->size_bytes;
    const ULong unpaused = instructions - paused_instructions;
    for (; event < end; event++) {
        Addr sp = event->sp;
        Callee *callee = event->callee;
        if (!callee) {
            ULong now = instructions + event->instructions;
            if (RARELY(now >= next_sample) && call->watermark < sp) break;
            /* At home, a call that was entered on another stack has ended too. */
            for (; call->watermark < sp; call--) {
                if (call == last_old) close_call(last_old--, now);
                else close_for_instructions(call, unpaused + event->instructions, has_sites);
            }
            continue;
        }
        Bool is_inner = callee->depth != 0;
        if (RARELY(high - sp > size_bytes || sp + is_inner > call->watermark || call == last_room))
            break;
        Link *link = link_find_quickly(call->link->to, callee, is_inner, last_link);
        if (RARELY(!link)) break;
        last_link = link;
        if (has_sites) (call[1].site = site_of(call, event->site, callee))->depth++;
        call++;
        call->entry_sp = call->watermark = sp;
        call->link = link;
        call->at_start.instructions = unpaused + event->instructions;
        link->calls++;
        callee->depth++;
    }
    top = call;
    calls_watermark = call->watermark;
    for (; call > last_old; call--) {
        call->at_start = cost_so_far(call->at_start.instructions);
        if (!has_sites) call->site = &no_stretch;
    }
    return event;
}

static void replay_one(const CallEvent *event, ULong instructions) {
    process_tally.instructions = instructions + event->instructions;
    calls_end_below(event->sp);
    if (event->callee) enter(event->callee, event->sp, options.lines_path ? event->site : &no_stretch);
}

/* A hidden call gives back the site that it took. */
static void drop(const CallEvent *first, const CallEvent *end) {
    while (options.lines_path && last_stretch == &no_stretch && end-- > first)
        if (end->callee) last_stretch = end->site;
}

void calls_replay(const CallEvent *event, const CallEvent *end, ULong instructions) {
    if (stack_hides_calls) drop(event, end);
    while (!stack_hides_calls && event < end) {
        if (open_stack == running && !visited)
            event = options.lines_path ? replay_usual(event, end, instructions, True)
                                       : replay_usual(event, end, instructions, False);
        if (event < end) replay_one(event++, instructions);
    }
    stack_set_watermark();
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
