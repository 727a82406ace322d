/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Timer descriptors on the steady clock, as GHC's runtime has one. The program gets an event
 * descriptor instead, which reads and polls alike, and we raise it when the time has come. */
#include "repeat/repeat.h"

#include "pub_tool_libcfile.h"

typedef struct {
    Int descriptor, clock;
    ULong next_ns, interval_ns;
} Timer;

static Timer timers[16];
static UInt timer_count;

static Timer *timer_of(Int descriptor) {
    for (Timer *timer = timers; timer < timers + timer_count; timer++)
        if (timer->descriptor == descriptor) return timer;
    return NULL;
}

static Bool create(const Syscall *call) {
    if (timer_count == COUNT_OF(timers)) return False;
    Long descriptor = kernel_call(__NR_eventfd2, 0, call->arguments[1], 0, 0);
    if (descriptor >= 0) timers[timer_count++] = (Timer){descriptor, call->arguments[0], NEVER, 0};
    syscall_answer(call, descriptor);
    return True;
}

static Bool set(const Syscall *call, Timer *timer) {
    const struct vki_itimerspec *times = (void *)call->arguments[2];
    struct vki_itimerspec *former = (void *)call->arguments[3];
    if (!timer || !is_readable((UWord)times, sizeof *times)) return False;
    ULong now_ns = steady_now_ns(), first_ns = timespec_ns(&times->it_value);
    Timer before = *timer;
    timer->interval_ns = timespec_ns(&times->it_interval);
    timer->next_ns = first_ns == 0 ? NEVER
                     : call->arguments[1] & ABSOLUTE_TIME_FLAG
                         ? steady_deadline_ns(timer->clock, first_ns)
                         : steady_deadline_in(first_ns);
    ULong left_ns = before.next_ns == NEVER ? 0 : before.next_ns - VG_MIN(before.next_ns, now_ns);
    if (is_writable((UWord)former, sizeof *former))
        *former = (struct vki_itimerspec){to_timespec(before.interval_ns), to_timespec(left_ns)};
    syscall_answer(call, 0);
    return True;
}

Bool timers_answer(const Syscall *call) {
    Timer *timer = timer_of(call->arguments[0]);
    if (call->number == __NR_close && timer) *timer = timers[--timer_count];
    if (call->number == __NR_timerfd_create) return create(call);
    return call->number == __NR_timerfd_settime && set(call, timer);
}

void timers_fire(void) {
    ULong now_ns = steady_now_ns();
    for (Timer *timer = timers; timer < timers + timer_count; timer++) {
        if (timer->next_ns > now_ns) continue;
        ULong ticks = 1 + (timer->interval_ns ? (now_ns - timer->next_ns) / timer->interval_ns : 0);
        timer->next_ns = timer->interval_ns ? timer->next_ns + ticks * timer->interval_ns : NEVER;
        VG_(write)(timer->descriptor, &ticks, sizeof ticks);
    }
}

ULong timers_next_ns(void) {
    ULong next_ns = NEVER;
    for (UInt i = 0; i < timer_count; i++) next_ns = VG_MIN(next_ns, timers[i].next_ns);
    return next_ns;
}

void timers_forget(void) { timer_count = 0; }
