/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The clock of a program whose threads take turns. Schedulers and garbage collectors act on what
 * the clock says, so it follows the instruction count, and skips ahead when all threads wait. */
#include "repeat/repeat.h"

#include "pub_tool_libcproc.h"

#define SOME_UPTIME_S 1000
#define S_PER_HOUR 3600

Bool clock_is_steady;
static ULong skipped_ns, date_at_zero_ns, uptime_at_zero_ns;

ULong steady_now_ns(void) { return process_tally.instructions + skipped_ns; }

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
    date_at_zero_ns = date_s * NS_PER_S + fraction_ns - steady_now_ns();
    uptime_at_zero_ns = uptime_s * NS_PER_S + fraction_ns - steady_now_ns();
    clock_is_steady = True;
}

ULong steady_reading_ns(Int clock) {
    enum { DATES = 1 << 0 | 1 << 5 | 1 << 8 | 1 << 11, CPU_TIMES = 1 << 2 | 1 << 3 };
    if (clock < 0 || clock > 11 || CPU_TIMES >> clock & 1) return process_tally.instructions;
    return steady_now_ns() + (DATES >> clock & 1 ? date_at_zero_ns : uptime_at_zero_ns);
}

ULong steady_deadline_ns(Int clock, ULong reading_ns) {
    return steady_now_ns() + reading_ns - VG_MIN(reading_ns, steady_reading_ns(clock));
}

void steady_skip_to(ULong moment_ns) {
    if (moment_ns > steady_now_ns()) skipped_ns += moment_ns - steady_now_ns();
}
