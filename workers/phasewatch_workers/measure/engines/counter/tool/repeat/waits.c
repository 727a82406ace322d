/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The system calls in which a thread waits or wakes another, turned into turns. */
#include "repeat/repeat.h"

#include "pub_tool_libcfile.h"
#include "pub_tool_machine.h"

#define ATOMIC_PIPE_BYTES 4096
#define ANY_BITS (~0U)
enum { DOES_NOT_WAIT_FOR_CHILD = 1, DOES_NOT_WAIT_FOR_MESSAGE = 0x40, WRITABLE = 4 };

extern void VG_(poll_signals)(ThreadId thread);

static ULong poll_deadline_in(ULong duration_ns) {
    return duration_ns ? steady_deadline_in(duration_ns) : 0;
}

static ULong deadline_in_ms(Int duration_ms) {
    return duration_ms < 0 ? NEVER : poll_deadline_in(duration_ms * NS_PER_MS);
}

/* A signal's handler saves the registers, so they must already tell how the call ended. */
static Bool is_interrupted(const Syscall *call, Bool restarts) {
    ThreadId thread = call->thread;
    const PtrdiffT IP = OFFSET_OF(INSTRUCTION_POINTER), SP = OFFSET_OF(STACK_POINTER);
    ULong next = register_get(thread, IP), sp = register_get(thread, SP);
    ULong overwritten = register_get(thread, OFFSET_OF(RESULT_REGISTER));
    if (restarts) register_set(thread, IP, next - SYSCALL_INSTRUCTION_BYTES);
    else syscall_answer(call, -VKI_EINTR);
    if (!VG_(is_exiting)(thread)) VG_(poll_signals)(thread);
    if (VG_(is_exiting)(thread) || register_get(thread, SP) != sp) return True;
    register_set(thread, IP, next);
    register_set(thread, OFFSET_OF(RESULT_REGISTER), overwritten);
    return False;
}

/* Unless the wait is fulfilled, the call has its answer. */
static WaitEnd wait_for(const Syscall *call, Awaited awaited, Long if_timed_out, Bool restarts) {
    WaitEnd end;
    do end = turns_wait(call->thread, &awaited);
    while (end == WAIT_SIGNALLED && !is_interrupted(call, restarts));
    if (end == WAIT_TIMED_OUT) syscall_answer(call, if_timed_out);
    return end;
}

static Bool wait_on_futex(const Syscall *call, Bool has_bits) {
    const UWord *arguments = call->arguments;
    const struct vki_timespec *time = (void *)arguments[3];
    UInt bits = has_bits ? arguments[5] : ANY_BITS;
    Awaited awaited = {NEVER, (UInt *)arguments[0], arguments[2], bits};
    if (!is_readable(arguments[0], sizeof(UInt)) || *awaited.futex != awaited.futex_value
        || (time && !holds_time(time, VKI_PROT_READ)))
        return False;
    Int clock = arguments[1] & VKI_FUTEX_CLOCK_REALTIME ? VKI_CLOCK_REALTIME : VKI_CLOCK_MONOTONIC;
    if (time)
        awaited.deadline_ns = has_bits ? steady_deadline_ns(clock, timespec_ns(time))
                                       : steady_deadline_in(timespec_ns(time));
    if (wait_for(call, awaited, -TIMED_OUT, False) == WAIT_FULFILLED) syscall_answer(call, 0);
    return True;
}

/* Waiters must allow for waking early, so all are woken where the kernel would move or test. */
static Bool answers_futex(const Syscall *call) {
    const UWord *arguments = call->arguments;
    UInt bits = ANY_BITS, at_most = ~0U, woken = 0;
    switch ((UInt)arguments[1] & ~(VKI_FUTEX_PRIVATE_FLAG | VKI_FUTEX_CLOCK_REALTIME)) {
    case VKI_FUTEX_WAIT: return wait_on_futex(call, False);
    case VKI_FUTEX_WAIT_BITSET: return wait_on_futex(call, True);
    case VKI_FUTEX_WAKE_BITSET: bits = arguments[5]; /* and on */
    case VKI_FUTEX_WAKE: at_most = VG_MAX((Int)arguments[2], 1); break;
    case VKI_FUTEX_WAKE_OP: woken = turns_wake((UInt *)arguments[4], bits, at_most); break;
    case VKI_FUTEX_REQUEUE:
    case VKI_FUTEX_CMP_REQUEUE: break;
    default: return False;
    }
    woken += turns_wake((UInt *)arguments[0], bits, at_most);
    /* For the waiters of other processes. */
    Long result = turns_call_kernel(call, False);
    if (result >= 0) syscall_answer(call, result + woken);
    return True;
}

static Bool answers_sleep(const Syscall *call, Int clock, UWord flags, const UWord *times) {
    const struct vki_timespec *time = (void *)times[0];
    if (!holds_time(time, VKI_PROT_READ)) return False;
    Bool is_absolute = flags & ABSOLUTE_TIME_FLAG;
    ULong ns = timespec_ns(time);
    ULong end_ns = is_absolute ? steady_deadline_ns(clock, ns) : steady_deadline_in(ns);
    if (wait_for(call, (Awaited){end_ns}, 0, False) == WAIT_SIGNALLED && !is_absolute
        && is_writable(times[1], sizeof *time))
        *(struct vki_timespec *)times[1] = to_timespec(end_ns - VG_MIN(end_ns, steady_now_ns()));
    return True;
}

/* Once a descriptor is ready, the kernel has the answer without blocking. */
static Bool answers_poll(const Syscall *call, struct vki_pollfd *descriptors, UInt count,
                         ULong deadline_ns, Bool restarts) {
    if (deadline_ns <= steady_now_ns() || is_ready(descriptors, count)) return False;
    Awaited awaited = {deadline_ns, .descriptors = descriptors, .descriptor_count = count};
    return wait_for(call, awaited, 0, restarts) != WAIT_FULFILLED;
}

static Bool can_block(Int descriptor) {
    struct vg_stat status;
    return VG_(fstat)(descriptor, &status) == 0 && !VKI_S_ISREG(status.mode)
           && !(kernel_call(__NR_fcntl, descriptor, VKI_F_GETFL, 0, 0) & VKI_O_NONBLOCK);
}

static Bool answers(const Syscall *call) {
    const UWord *arguments = call->arguments;
    const struct vki_timespec *time;
    struct vki_pollfd first = {arguments[0], VKI_POLLIN}, *several = (void *)arguments[0];
    switch (call->number) {
    case __NR_futex: return answers_futex(call);
    case __NR_nanosleep: return answers_sleep(call, VKI_CLOCK_MONOTONIC, 0, arguments);
    case __NR_clock_nanosleep:
        return answers_sleep(call, arguments[0], arguments[1], arguments + 2);
    case __NR_sched_yield:
        syscall_answer(call, 0);
        turns_spin_seen = 1;
        return True;
    case __NR_recvfrom:
    case __NR_recvmsg:
        if (arguments[call->number == __NR_recvmsg ? 2 : 3] & DOES_NOT_WAIT_FOR_MESSAGE)
            return False;
        /* and on */
    case __NR_read:
    case __NR_readv: return can_block(first.fd) && answers_poll(call, &first, 1, NEVER, True);
    case __NR_epoll_pwait:
        if (arguments[4]) return False; /* It changes the signal mask. */
        /* and on */
    case __NR_epoll_wait: return answers_poll(call, &first, 1, deadline_in_ms(arguments[3]), False);
    case __NR_poll:
        return answers_poll(call, several, arguments[1], deadline_in_ms(arguments[2]), False);
    case __NR_ppoll:
        time = (void *)arguments[2];
        if (arguments[3] || (time && !holds_time(time, VKI_PROT_READ))) return False;
        return answers_poll(call, several, arguments[1],
                            time ? poll_deadline_in(timespec_ns(time)) : NEVER, False);
    case __NR_select:
    case __NR_pselect6:
        time = (void *)arguments[4];
        if ((Int)arguments[0] || !holds_time(time, VKI_PROT_READ)) return False;
        ULong fraction_ns = time->tv_nsec * (call->number == __NR_select ? NS_PER_US : 1);
        ULong end_ns = poll_deadline_in(to_ns(time->tv_sec, fraction_ns));
        return answers_poll(call, NULL, 0, end_ns, False);
    default: return timers_answer(call);
    }
}

static Bool surely_blocks(const Syscall *call) {
    const UWord *arguments = call->arguments;
    struct vki_pollfd first = {arguments[0], WRITABLE};
    switch (call->number) {
    case __NR_wait4: return !(arguments[2] & DOES_NOT_WAIT_FOR_CHILD);
    case __NR_waitid: return !(arguments[3] & DOES_NOT_WAIT_FOR_CHILD);
    case __NR_write:
        return can_block(first.fd) && (arguments[2] > ATOMIC_PIPE_BYTES || !is_ready(&first, 1));
    case __NR_pause:
    case __NR_pselect6:
    case __NR_rt_sigsuspend:
    case __NR_rt_sigtimedwait:
    case __NR_select: return True;
    default: return False;
    }
}

void waits_make_call(const Syscall *call) {
    if (answers(call)) return;
    const UWord *arguments = call->arguments;
    switch (call->number) {
    case __NR_tkill: turns_note_signal(arguments[0]); break;
    case __NR_tgkill: turns_note_signal(arguments[1]); break;
    case __NR_close:
    case __NR_sendmsg:
    case __NR_sendto:
    case __NR_write:
    case __NR_writev: turns_look_again(); break;
    case __NR_execve:
    case __NR_exit_group: turns_wake_all_for_exit(); break;
    }
    turns_call_kernel(call, surely_blocks(call));
}
