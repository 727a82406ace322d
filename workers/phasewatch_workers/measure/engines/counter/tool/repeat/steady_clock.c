/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The clock of a program whose threads take turns. Schedulers and garbage collectors act on what
 * the clock says, so it follows the instruction count, and skips ahead when all threads wait. */
#include "repeat/repeat.h"

#include "pub_tool_libcproc.h"

#define SOME_UPTIME_NS (1000 * NS_PER_S)

Bool clock_is_steady;
static ULong skipped_ns, date_at_zero_ns, uptime_at_zero_ns;

ULong steady_now_ns(void) { return process_tally.instructions + skipped_ns; }

static ULong real_seconds(Int clock) {
    struct vki_timespec now;
    VG_(clock_gettime)(&now, clock);
    return now.tv_sec;
}

/* A clock that the program may have read already must not go back. The date stays near the real
 * one, since files bear that. */
void steady_clock_start(Bool is_unread) {
    clock_is_steady = True;
    date_at_zero_ns = (real_seconds(VKI_CLOCK_REALTIME) + 1) * NS_PER_S - steady_now_ns();
    uptime_at_zero_ns = is_unread
                            ? SOME_UPTIME_NS + random_mix(options.seed) % NS_PER_S
                            : (real_seconds(VKI_CLOCK_MONOTONIC) + 1) * NS_PER_S - steady_now_ns();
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
