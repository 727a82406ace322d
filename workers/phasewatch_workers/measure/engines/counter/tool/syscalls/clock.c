/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Answering the program's clock calls with a count. Valgrind hides the vDSO, so each of them
 * arrives as a system call.
 *
 * Waiting needs care. The kernel knows only real time, so a deadline is moved there; and a
 * wait that runs out moves our clock to its end, or the program would wait again forever. */
#include "phases/phases.h"
#include "repeat/repeat.h"
#include "syscalls/syscalls.h"

#include "pub_tool_libcproc.h"
#include "pub_tool_machine.h"
#include "pub_tool_threadstate.h"

#define NS_PER_TICK (NS_PER_S / 100)
enum { USAGE_OF_CHILDREN = -1 };

typedef struct {
    Bool is_waiting;
    ULong end_ns;
    struct vki_timespec *moved_deadline; /* in the program's memory, until it is put back */
    struct vki_timespec original_deadline;
} Wait;

Bool clock_was_read;
static Wait *waits;
static ULong waited_ns;

static ULong now_ns(void) {
    static Bool has_overflowed;
    ULong ns, count = options.clock == CLOCK_IS_INSTRUCTIONS  ? process_tally.instructions
                      : options.clock == CLOCK_IS_ALLOCATIONS ? process_tally.allocations
                                                              : process_tally.allocated_bytes;
    if (!__builtin_mul_overflow(count, options.ns_per_count, &ns) && ns <= MAX_NS - waited_ns)
        return ns + waited_ns;
    if (!has_overflowed) report_line("overflow");
    has_overflowed = True;
    return MAX_NS;
}

static struct vki_timeval to_timeval(ULong ns) {
    return (struct vki_timeval){ns / NS_PER_S, ns % NS_PER_S / NS_PER_US};
}

static void wait_for(Wait *wait, ULong duration_ns) {
    wait->is_waiting = True;
    wait->end_ns = add_ns(now_ns(), duration_ns);
}

/* A timeval is laid out as a timespec is, with another unit for its fraction. */
static void wait_for_time_at(Wait *wait, UWord address, ULong ns_per_fraction) {
    const struct vki_timespec *time = (void *)address;
    if (holds_time(time, VKI_PROT_READ))
        wait_for(wait, to_ns(time->tv_sec, time->tv_nsec * ns_per_fraction));
}

static void wait_for_ms(Wait *wait, Int duration_ms) {
    if (duration_ms > 0) wait_for(wait, duration_ms * NS_PER_MS);
}

static void wait_until(Wait *wait, UWord address, Bool is_realtime) {
    struct vki_timespec *deadline = (void *)address, original, real;
    if (!holds_time(deadline, VKI_PROT_READ | VKI_PROT_WRITE)) return;
    original = *deadline;
    /* Threads may share a deadline, which the first of them has already moved. */
    for (const Wait *other = waits; other < waits + VG_N_THREADS; other++)
        if (other->moved_deadline == deadline) original = other->original_deadline;
    *wait = (Wait){True, to_ns(original.tv_sec, original.tv_nsec), deadline, original};
    ULong remaining_ns = wait->end_ns - VG_MIN(wait->end_ns, now_ns());
    VG_(clock_gettime)(&real, is_realtime ? VKI_CLOCK_REALTIME : VKI_CLOCK_MONOTONIC);
    *deadline = to_timespec(add_ns(to_ns(real.tv_sec, real.tv_nsec), remaining_ns));
}

static void end_wait(Wait *wait) {
    if (holds_time(wait->moved_deadline, VKI_PROT_READ | VKI_PROT_WRITE))
        *wait->moved_deadline = wait->original_deadline;
    *wait = (Wait){0};
}

static void begin_futex_wait(Wait *wait, UWord operation, UWord timeout) {
    switch (operation & ~(VKI_FUTEX_PRIVATE_FLAG | VKI_FUTEX_CLOCK_REALTIME) & 0xffffffff) {
    case VKI_FUTEX_WAIT: wait_for_time_at(wait, timeout, 1); break;
    case VKI_FUTEX_LOCK_PI: wait_until(wait, timeout, True); break;
    case VKI_FUTEX_WAIT_BITSET:
    case VKI_FUTEX_WAIT_REQUEUE_PI:
        wait_until(wait, timeout, (operation & VKI_FUTEX_CLOCK_REALTIME) != 0);
        break;
    }
}

void clock_before_syscall(ThreadId thread, UInt number, const UWord *arguments) {
    if (options.clock == CLOCK_IS_REAL) return;
    Wait *wait = &waits[thread];
    end_wait(wait); /* A call that a signal restarts has had no end. */
    switch (number) {
    case __NR_futex: begin_futex_wait(wait, arguments[1], arguments[3]); break;
    case __NR_nanosleep: wait_for_time_at(wait, arguments[0], 1); break;
    case __NR_clock_nanosleep:
        if (arguments[1] & ABSOLUTE_TIME_FLAG)
            wait_until(wait, arguments[2], (Int)arguments[0] == VKI_CLOCK_REALTIME);
        else wait_for_time_at(wait, arguments[2], 1);
        break;
    case __NR_poll: wait_for_ms(wait, arguments[2]); break;
    case __NR_epoll_wait:
    case __NR_epoll_pwait: wait_for_ms(wait, arguments[3]); break;
    case __NR_ppoll: wait_for_time_at(wait, arguments[2], 1); break;
    case __NR_select: wait_for_time_at(wait, arguments[4], NS_PER_US); break;
    case __NR_pselect6: wait_for_time_at(wait, arguments[4], 1); break;
    }
}

static Bool ran_out(UInt number, SysRes result) {
    if (number == __NR_futex) return sr_isError(result) && sr_Err(result) == TIMED_OUT;
    return !sr_isError(result) && sr_Res(result) == 0;
}

static ULong reading_ns(Int clock) { return clock_is_steady ? steady_reading_ns(clock) : now_ns(); }

/* System time and the children's time are zero. */
static void answer(ThreadId thread, UInt number, const UWord *arguments) {
    enum { DATE = VKI_CLOCK_REALTIME, UPTIME = VKI_CLOCK_MONOTONIC };
    enum { CPU = VKI_CLOCK_PROCESS_CPUTIME_ID };
    switch (number) {
    case __NR_clock_gettime:
        *(struct vki_timespec *)arguments[1] = to_timespec(reading_ns(arguments[0]));
        break;
    case __NR_gettimeofday:
        if (arguments[0]) *(struct vki_timeval *)arguments[0] = to_timeval(reading_ns(DATE));
        break;
    case __NR_time:
        if (arguments[0]) *(ULong *)arguments[0] = reading_ns(DATE) / NS_PER_S;
        register_set(thread, OFFSET_OF(RESULT_REGISTER), reading_ns(DATE) / NS_PER_S);
        break;
    case __NR_times:
        if (arguments[0])
            *(struct vki_tms *)arguments[0] = (struct vki_tms){reading_ns(CPU) / NS_PER_TICK};
        register_set(thread, OFFSET_OF(RESULT_REGISTER), reading_ns(UPTIME) / NS_PER_TICK);
        break;
    case __NR_getrusage: {
        struct vki_rusage *usage = (void *)arguments[1];
        usage->ru_utime = to_timeval((Int)arguments[0] == USAGE_OF_CHILDREN ? 0 : reading_ns(CPU));
        usage->ru_stime = to_timeval(0);
        break;
    }
    }
}

Bool reads_clock(UInt number) {
    return number == __NR_clock_gettime || number == __NR_gettimeofday || number == __NR_time
           || number == __NR_times || number == __NR_getrusage;
}

void clock_after_syscall(ThreadId thread, UInt number, const UWord *arguments, SysRes result) {
    Wait *wait = &waits[thread];
    if (wait->is_waiting && ran_out(number, result) && wait->end_ns > now_ns()) {
        ULong skipped_ns = wait->end_ns - now_ns();
        waited_ns += skipped_ns;
        report_line("waited %llu", skipped_ns);
    }
    end_wait(wait);
    if (sr_isError(result) || !reads_clock(number)) return;
    if (!clock_was_read) report_line("uses clock");
    clock_was_read = True;
    if (options.clock != CLOCK_IS_REAL || clock_is_steady) answer(thread, number, arguments);
    if (options.clock != CLOCK_IS_REAL) readings_add(now_ns());
}

void clock_start(void) { waits = VG_(calloc)("counter.waits", VG_N_THREADS, sizeof(Wait)); }

void clock_forget_waits(void) {
    for (Wait *wait = waits; wait < waits + VG_N_THREADS; wait++) end_wait(wait);
}
