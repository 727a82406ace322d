/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The clock of a program whose threads take turns. Schedulers and garbage collectors act on what
 * the clock says, so it follows the critical path, and skips ahead when all threads wait. */
#include "repeat/repeat.h"

#include "pub_tool_libcproc.h"

#define SOME_UPTIME_S 1000
#define S_PER_HOUR 3600
#define TICK_NS 100000

Bool clock_is_steady;
static ULong start_time, skipped_ns, date_at_zero_ns, uptime_at_zero_ns;

/* The latest, so that it never goes back from one thread to the next. */
static ULong own_time(void) { return own_clock_time(own_clock_latest()); }

static ULong ns_per_instruction(void) { return options.clock_pace ?: 1; }

ULong steady_now_ns(void) { return (own_time() - start_time) * ns_per_instruction() + skipped_ns; }

ULong steady_own_time_at(ULong moment_ns) {
    ULong worked_ns = moment_ns - VG_MIN(moment_ns, skipped_ns), pace = ns_per_instruction();
    return moment_ns > NEVER / 2 ? NEVER : start_time + (worked_ns + pace - 1) / pace;
}

static ULong real_seconds(Int clock) {
    struct vki_timespec now;
    VG_(clock_gettime)(&now, clock);
    return now.tv_sec;
}

/* A clock that the program may have read already must not go back. The date stays near the real
 * one, since files bear that. Programs seed their random numbers with it, so it is a full hour. */
void steady_clock_start(Bool is_unread) {
    ULong date_s = real_seconds(VKI_CLOCK_REALTIME) + 1;
    ULong fraction_ns = random_mix(options.seed) % NS_PER_S;
    if (is_unread) date_s += S_PER_HOUR - date_s % S_PER_HOUR;
    ULong uptime_s = is_unread ? SOME_UPTIME_S : real_seconds(VKI_CLOCK_MONOTONIC) + 1;
    date_at_zero_ns = date_s * NS_PER_S + fraction_ns;
    uptime_at_zero_ns = uptime_s * NS_PER_S + fraction_ns;
    start_time = own_time();
    clock_is_steady = True;
}

/* Programs seed hash tables with the time, so a few instructions more should rarely change it. */
static ULong next_tick(ULong ns) { return (ns + TICK_NS - 1) / TICK_NS * TICK_NS; }

static Bool is_cpu_time(Int clock) {
    return clock < 0 || clock == VKI_CLOCK_PROCESS_CPUTIME_ID
           || clock == VKI_CLOCK_THREAD_CPUTIME_ID;
}

static ULong reading_at_zero_ns(Int clock) {
    enum { COARSE_DATE = 5, ALARM_DATE = 8, ATOMIC_DATE = 11 };
    Bool is_date = clock == VKI_CLOCK_REALTIME || clock == COARSE_DATE || clock == ALARM_DATE
                   || clock == ATOMIC_DATE;
    return is_date ? date_at_zero_ns : uptime_at_zero_ns;
}

ULong steady_reading_ns(Int clock) {
    if (is_cpu_time(clock)) return next_tick(process_tally.instructions * ns_per_instruction());
    return next_tick(steady_now_ns()) + reading_at_zero_ns(clock);
}

ULong steady_deadline_ns(Int clock, ULong reading_ns) {
    return reading_ns - VG_MIN(reading_ns, reading_at_zero_ns(clock));
}

ULong steady_deadline_in(ULong duration_ns) {
    return duration_ns > NEVER / 2 ? NEVER : next_tick(steady_now_ns()) + duration_ns;
}

void steady_skip_to(ULong moment_ns) {
    if (moment_ns > steady_now_ns()) skipped_ns += moment_ns - steady_now_ns();
}
