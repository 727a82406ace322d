/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Threads take turns. The one whose own clock is earliest runs, until it waits or is well ahead.
 *
 * Valgrind runs one thread at a time, but lets the kernel choose which. Here all but the thread
 * whose turn it is sleep inside the tool. They wait here too, in place of the kernel, so that what
 * wakes a thread, and when, depends on nothing but the program. Only another process, or a wait
 * that waits.c does not know, brings chance back in. */
#include "repeat/repeat.h"

#include "pub_tool_libcfile.h"
#include "pub_tool_libcprint.h"
#include "pub_tool_libcproc.h"
#include "pub_tool_machine.h"
#include "pub_tool_threadstate.h"

#define NOBODY VG_INVALID_THREADID
/* Even so long a turn ends, since another process may have woken a thread meanwhile. */
#define LONGEST_TURN 4000000
#define INSTRUCTIONS_IN_A_BLOCK 6
#define SHORTEST_NAP_NS 50000
#define LONGEST_NAP_NS 4000000
/* How long a thread may block in the kernel unannounced before it loses its turn. */
#define PATIENCE_NS 50000000

/* Of the core. A thread that sleeps without its lock is "yielding", and gets no signals. */
enum { CORE_STATE_YIELDING = 4 };
extern void VG_(release_BigLock)(ThreadId thread, UInt state, const HChar *who);
extern void VG_(acquire_BigLock)(ThreadId thread, const HChar *who);

typedef enum { READY, WAITING, IN_KERNEL } State;

typedef struct {
    State state;
    Awaited awaited;
    ULong waiting_since; /* in waits, for waking in order */
    Bool is_woken, is_signalled;
    Bool is_due; /* its wait is over, and its clock has caught up */
    UInt bell; /* a futex, which changes when the thread should look up */
    Int kernel_id;
    UInt *cleared_at_exit;
} Thread;

Bool turns_are_taken;
ULong turn_ends_at = NEVER, turns_released;
UWord turns_spin_seen;
static Thread *threads;
static ThreadId *order, holder;
static UInt thread_count;
static ULong wait_count;
static ULong kernel_calls, holders_call; /* the latter is 0 outside a call */
static ULong idle_ns, signals_offered;

static void ring(ThreadId thread) {
    UInt *bell = &threads[thread].bell;
    ++*bell;
    kernel_call(__NR_futex, (UWord)bell, VKI_FUTEX_WAKE | VKI_FUTEX_PRIVATE_FLAG, 1, 0);
}

/* Another process cannot wake a futex here, but its change of the word shows. */
static Bool is_fulfilled(const Thread *thread, Bool is_idle) {
    const Awaited *awaited = &thread->awaited;
    if (awaited->futex)
        return is_idle && is_readable((UWord)awaited->futex, sizeof(UInt))
               && *awaited->futex != awaited->futex_value;
    return awaited->descriptor_count && is_ready(awaited->descriptors, awaited->descriptor_count);
}

static Bool can_go(const Thread *thread) {
    return thread->state == READY || (thread->state == WAITING && thread->is_due);
}

static ThreadId earliest_but(ThreadId left_out) {
    ThreadId first = NOBODY;
    for (UInt place = 0; place < thread_count; place++) {
        ThreadId each = order[place];
        if (each != left_out && can_go(&threads[each])
            && (first == NOBODY || own_clock_time(each) < own_clock_time(first)))
            first = each;
    }
    return first;
}

static ULong next_deadline_ns(void) {
    ULong next_ns = timers_next_ns();
    for (UInt place = 0; place < thread_count; place++) {
        const Thread *each = &threads[order[place]];
        if (each->state == WAITING && !each->is_due)
            next_ns = VG_MIN(next_ns, each->awaited.deadline_ns);
    }
    return next_ns;
}

/* What comes from outside, or through a descriptor, comes at the time of the thread that ran. */
static void join_the_present(ThreadId thread) {
    ThreadId source = holder ?: own_clock_latest();
    own_clock_catch_up(thread, source, own_clock_time(source));
}

static void end_waits(Bool is_idle) {
    for (UInt place = 0; place < thread_count; place++) {
        Thread *each = &threads[order[place]];
        if (each->state != WAITING || each->is_due) continue;
        each->is_woken = is_fulfilled(each, is_idle);
        if ((each->is_due = each->is_woken || each->is_signalled)) join_the_present(order[place]);
    }
    ThreadId source = earliest_but(NOBODY) ?: own_clock_latest();
    for (UInt place = 0; place < thread_count; place++) {
        Thread *each = &threads[order[place]];
        if (each->state != WAITING || each->is_due) continue;
        ULong end = steady_own_time_at(each->awaited.deadline_ns);
        if ((each->is_due = end <= own_clock_time(source)))
            own_clock_catch_up(order[place], source, end);
    }
}

/* Gives the holder its clock and the end of its turn. Both depend on which others can go. */
static void plan_turn(void) {
    UInt busy = 0;
    for (UInt place = 0; place < thread_count; place++) busy += can_go(&threads[order[place]]);
    own_clock_tick(holder, busy);
    ThreadId next = earliest_but(holder);
    ULong now = own_clock_time(holder);
    ULong end = VG_MIN(now + LONGEST_TURN, steady_own_time_at(next_deadline_ns()));
    if (next != NOBODY) end = VG_MIN(end, own_clock_time(next) + pace_lead(now));
    end -= VG_MIN(end, now);
    turn_ends_at = process_tally.instructions + VG_MAX(own_clock_instructions_in(end), 1);
}

/* While it is nobody's turn, this one watches the clock and the world outside. */
static ThreadId watchman(void) {
    for (UInt place = 0; place < thread_count; place++)
        if (threads[order[place]].state == WAITING) return order[place];
    return NOBODY;
}

static void choose_holder(Bool is_idle) {
    timers_fire();
    end_waits(is_idle);
    ThreadId last = holder;
    holder = earliest_but(NOBODY);
    holders_call = 0;
    if (last != holder && last != NOBODY && threads[last].state == READY)
        pace_note_pause(last, wait_count);
    if (holder != NOBODY) {
        idle_ns = 0;
        pace_note_turn(holder, wait_count);
        plan_turn();
    }
    ThreadId next = holder ?: watchman();
    if (next != NOBODY && next != VG_(get_running_tid)()) ring(next);
}

static Bool is_asleep_in_kernel(Int kernel_id) {
    HChar text[256] = "";
    VG_(sprintf)(text, "/proc/self/task/%d/stat", kernel_id);
    Int descriptor = VG_(fd_open)(text, VKI_O_RDONLY, 0);
    Int length = VG_(read)(descriptor, text, sizeof text - 1);
    VG_(close)(descriptor);
    text[VG_MAX(length, 0)] = '\0';
    const HChar *name_end = VG_(strrchr)(text, ')');
    return !name_end || name_end[2] == 'S';
}

/* True if the time ran out, with the `watched` thread, if any, asleep in the kernel. That is looked
 * up without the core's lock, for which a thread that is only slow would be waiting too. */
static Bool sleep_for(ThreadId thread, ULong duration_ns, Int watched) {
    struct vki_timespec duration = to_timespec(duration_ns);
    UInt *bell = &threads[thread].bell, rings = *bell;
    VG_(release_BigLock)(thread, CORE_STATE_YIELDING, "counter.turns");
    Long result = kernel_call(__NR_futex, (UWord)bell, VKI_FUTEX_WAIT | VKI_FUTEX_PRIVATE_FLAG,
                              rings, (UWord)&duration);
    Bool ran_out = result == -TIMED_OUT && (!watched || is_asleep_in_kernel(watched));
    VG_(acquire_BigLock)(thread, "counter.turns");
    return ran_out;
}

static void offer_pending_signals(void) {
    ULong pending = 0;
    kernel_call(__NR_rt_sigpending, (UWord)&pending, sizeof pending, 0, 0);
    for (UInt place = 0; pending & ~signals_offered && place < thread_count; place++)
        threads[order[place]].is_signalled = True;
    signals_offered = pending;
}

/* A timed wait takes its real time, since it may be for another process. */
static void keep_watch(ThreadId thread) {
    ULong next_ns = next_deadline_ns();
    ULong left_ns = next_ns - VG_MIN(next_ns, steady_now_ns() + idle_ns);
    ULong nap_ns = VG_MIN(left_ns, VG_MIN(LONGEST_NAP_NS, SHORTEST_NAP_NS + idle_ns / 4));
    if (nap_ns == 0) {
        steady_skip_to(next_ns);
        idle_ns = 0;
    } else if (sleep_for(thread, nap_ns, 0) && holder == NOBODY) {
        idle_ns += nap_ns;
    }
    if (holder != NOBODY) return;
    offer_pending_signals();
    choose_holder(True);
}

static void sleep_patiently(ThreadId thread) {
    ULong call = holders_call;
    Int watched = call ? threads[holder].kernel_id : 0;
    if (!sleep_for(thread, PATIENCE_NS, watched) || call == 0 || call != holders_call) return;
    threads[holder].state = IN_KERNEL;
    choose_holder(False);
}

void turns_await(ThreadId thread) {
    if (!turns_are_taken) return;
    if (threads[thread].state == IN_KERNEL) {
        threads[thread].state = READY;
        join_the_present(thread);
        if (holder == NOBODY) choose_holder(False);
    }
    while (holder != thread && !VG_(is_exiting)(thread)) {
        if (holder == NOBODY && watchman() == thread) keep_watch(thread);
        else sleep_patiently(thread);
    }
    holders_call = 0;
}

void turns_look_again(void) {
    for (UInt place = 0; place < thread_count; place++) {
        const Thread *each = &threads[order[place]];
        if (each->state == WAITING && each->awaited.descriptor_count) turn_ends_at = 0;
    }
}

/* What it waits for can only happen once another thread runs, or a deadline comes. */
static void spin(ThreadId thread) {
    ThreadId next = earliest_but(thread);
    ULong until = steady_own_time_at(next_deadline_ns());
    if (next != NOBODY) until = VG_MIN(until, own_clock_time(next) + pace_lead(own_clock_time(thread)));
    if (until == NEVER) return;
    pace_spin(thread, next ?: thread, until);
    if (own_clock_time(thread) >= until) turn_ends_at = 0;
}

/* The core comes back here when a thread has run so many of its blocks. */
static void limit_blocks(ThreadId thread, ULong most) {
    const PtrdiffT OFFSET = offsetof(Registers, host_EvC_COUNTER);
    UInt blocks_left;
    VG_(get_shadow_regs_area)(thread, (UChar *)&blocks_left, 0, OFFSET, sizeof blocks_left);
    blocks_left = VG_MIN(blocks_left, most);
    VG_(set_shadow_regs_area)(thread, 0, OFFSET, sizeof blocks_left, (const UChar *)&blocks_left);
}

void turns_before_running(ThreadId thread) {
    if (!turns_are_taken) return;
    if (holder == thread && turns_spin_seen) spin(thread);
    turns_spin_seen = 0;
    if (holder == thread && process_tally.instructions >= turn_ends_at) choose_holder(False);
    turns_await(thread);
    /* With no blocks left to run, the core at once looks for signals, and for the end. */
    Bool must_look = threads[thread].is_signalled || VG_(is_exiting)(thread);
    ULong left = turn_ends_at - VG_MIN(turn_ends_at, process_tally.instructions);
    limit_blocks(thread, must_look ? 0 : 2 + left / INSTRUCTIONS_IN_A_BLOCK);
    threads[thread].is_signalled = False;
}

WaitEnd turns_wait(ThreadId thread, const Awaited *awaited) {
    Thread *own = &threads[thread];
    own->state = WAITING;
    own->awaited = *awaited;
    own->waiting_since = wait_count++;
    own->is_woken = own->is_due = False;
    choose_holder(False);
    turns_await(thread);
    own->state = READY;
    if (own->is_woken) return WAIT_FULFILLED;
    if (!own->is_signalled && !VG_(is_exiting)(thread)) return WAIT_TIMED_OUT;
    own->is_signalled = False;
    return WAIT_SIGNALLED;
}

static ThreadId first_waiter(const UInt *futex, UInt bits) {
    ThreadId first = NOBODY;
    for (UInt place = 0; place < thread_count; place++) {
        const Thread *each = &threads[order[place]];
        if (each->state == WAITING && !each->is_woken && each->awaited.futex == futex
            && each->awaited.futex_bits & bits
            && (first == NOBODY || each->waiting_since < threads[first].waiting_since))
            first = order[place];
    }
    return first;
}

UInt turns_wake(const UInt *futex, UInt bits, UInt at_most) {
    UInt woken = 0;
    for (ThreadId each; woken < at_most && (each = first_waiter(futex, bits)); woken++) {
        threads[each].is_woken = threads[each].is_due = True;
        turns_released += pace_wake(each, threads[each].waiting_since, VG_(get_running_tid)());
    }
    if (woken && holder != NOBODY) plan_turn();
    return woken;
}

Long turns_call_kernel(const Syscall *call, Bool surely_blocks) {
    if (surely_blocks) {
        threads[call->thread].state = IN_KERNEL;
        choose_holder(False);
    } else {
        holders_call = ++kernel_calls;
    }
    Long result = syscall_make(call);
    if (holder == call->thread) holders_call = 0;
    return result;
}

void turns_note_clone(ThreadId child, Int kernel_id, UInt *cleared_at_exit) {
    threads[child].kernel_id = kernel_id;
    threads[child].cleared_at_exit = cleared_at_exit;
}

void turns_note_signal(Int kernel_id) {
    for (UInt place = 0; place < thread_count; place++)
        if (threads[order[place]].kernel_id == kernel_id) threads[order[place]].is_signalled = True;
    turn_ends_at = 0;
}

void turns_note_delivery(void) { signals_offered = 0; }

void turns_wake_all_for_exit(void) {
    for (UInt place = 0; place < thread_count; place++) ring(order[place]);
}

void turns_add_thread(ThreadId thread, ThreadId parent) {
    if (!threads) {
        threads = VG_(calloc)("counter.turns", VG_N_THREADS, sizeof(Thread));
        order = VG_(calloc)("counter.turns", VG_N_THREADS, sizeof(ThreadId));
        holder = thread;
    }
    threads[thread] = (Thread){.state = READY, .kernel_id = thread_count ? 0 : VG_(gettid)()};
    order[thread_count++] = thread;
    own_clock_begin(thread, parent);
    pace_begin(thread);
    if (thread_count == 1) own_clock_tick(thread, 1);
    if (turns_are_taken && holder != NOBODY) plan_turn();
}

/* The kernel would tell a joining thread only some time later, and in a way that we do not see. */
void turns_remove_thread(ThreadId thread) {
    if (!turns_are_taken) return;
    UInt *word = threads[thread].cleared_at_exit, place = 0;
    if (thread == VG_(get_running_tid)() && is_writable((UWord)word, sizeof *word)) {
        kernel_call(__NR_set_tid_address, 0, 0, 0, 0);
        *word = 0;
        turns_wake(word, ~0U, 1);
    }
    while (place < thread_count && order[place] != thread) place++;
    if (place == thread_count) return;
    VG_(memmove)(order + place, order + place + 1, (--thread_count - place) * sizeof *order);
    if (holder == thread) choose_holder(False);
}

void turns_keep_only(ThreadId thread) {
    thread_count = holders_call = 0;
    timers_forget();
    turns_add_thread(holder = thread, own_clock_latest());
}

/* Timers that count have a clock of their own, which goes far too fast for a scheduler. */
void turns_start(Bool is_clock_unread) {
    if (turns_are_taken || !options.seed || options.clock != CLOCK_IS_REAL) return;
    turns_are_taken = True;
    steady_clock_start(is_clock_unread);
}
