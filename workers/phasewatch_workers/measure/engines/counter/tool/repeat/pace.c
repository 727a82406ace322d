/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How far a thread may run ahead of the others, and how long a wait or a spin has lasted.
 *
 * What a thread does while it is ahead, the others see too early. A small lead keeps that error
 * small, but each change of turn takes as long as some 30,000 instructions. So the lead is a fixed
 * part of the time between two waits. */
#include "repeat/repeat.h"

#include "pub_tool_threadstate.h"

#define LEADS_BETWEEN_WAITS 16
#define SHORTEST_LEAD 500
#define LONGEST_LEAD 1000000
/* So that a long run full of waits does not crawl, the shortest grows by one in so many pauses. */
#define PAUSES_FOR_A_LONGER_LEAD 100
/* A `pause` takes about so long. Spins with no more work than this between them are one wait. */
#define SPIN_TIME 64
#define LONGEST_GAP_IN_A_SPIN 2000

typedef struct {
    /* When it last lost its turn without waiting, and got it back: in waits, and by its clock. */
    ULong paused_at, resumed_at, paused_time;
    ULong spin_start, spin_end;
    Bool has_spun_ahead;
} Pace;

static Pace *paces;
static ULong last_wait_time, usual_gap, pauses;

void pace_begin(ThreadId thread) {
    if (!paces) paces = VG_(calloc)("counter.pace", VG_N_THREADS, sizeof(Pace));
    paces[thread] = (Pace){0};
    last_wait_time = own_clock_time(thread);
    usual_gap = 0;
}

static ULong time_since_a_wait(ULong now) { return now - VG_MIN(now, last_wait_time); }

static void note_wait(ULong now) {
    /* It rises slowly, since a long stretch of one thread says little about what comes next. */
    ULong gap = VG_MIN(time_since_a_wait(now), 4 * usual_gap + SHORTEST_LEAD * LEADS_BETWEEN_WAITS);
    usual_gap = (3 * usual_gap + gap) / 4;
    last_wait_time = VG_MAX(last_wait_time, now);
}

/* Another seed gives other turns, and so shows how much they matter. */
ULong pace_lead(ULong now) {
    ULong lead = VG_MAX(usual_gap, time_since_a_wait(now)) / LEADS_BETWEEN_WAITS;
    lead = VG_MIN(VG_MAX(lead, SHORTEST_LEAD + pauses / PAUSES_FOR_A_LONGER_LEAD), LONGEST_LEAD);
    return lead + lead * (random_mix(options.seed) % 1024) / 2048;
}

void pace_note_pause(ThreadId thread, ULong waits) {
    pauses++;
    paces[thread].paused_at = waits;
    paces[thread].resumed_at = NEVER;
    paces[thread].paused_time = own_clock_time(thread);
}

void pace_note_turn(ThreadId thread, ULong waits) {
    if (paces[thread].resumed_at == NEVER) paces[thread].resumed_at = waits;
}

/* A waker that lost its turn inside a lock seems to have held it through all of its lead. What it
 * still had to do tells how long it really does. */
ULong pace_wake(ThreadId thread, ULong waiting_since, ThreadId waker) {
    const Pace *pace = &paces[waker];
    ULong now = own_clock_time(waker), blocked = own_clock_time(thread);
    ULong waited = now - VG_MIN(now, blocked), rest = now - pace->paused_time;
    Bool was_paused = pace->paused_at <= waiting_since && waiting_since < pace->resumed_at;
    if (was_paused) waited = VG_MIN(waited, 2 * rest);
    if (!was_paused || rest >= SHORTEST_LEAD) note_wait(now);
    if (was_paused && rest >= SHORTEST_LEAD) usual_gap = VG_MIN(usual_gap, 4 * rest);
    own_clock_catch_up(thread, blocked + waited == now ? waker : thread, blocked + waited);
    return waited;
}

/* Time passes ever faster in a long spin, so that it takes few instructions. */
void pace_spin(ThreadId thread, ThreadId other, ULong until) {
    Pace *pace = &paces[thread];
    ULong now = own_clock_time(thread);
    if (now - pace->spin_end > LONGEST_GAP_IN_A_SPIN)
        pace->spin_start = now, pace->has_spun_ahead = False;
    pace->spin_end = VG_MAX(now, VG_MIN(until, now + SPIN_TIME + (now - pace->spin_start) / 64));
    Bool is_ahead = pace->spin_end >= until;
    if (is_ahead && !pace->has_spun_ahead) note_wait(now);
    pace->has_spun_ahead |= is_ahead;
    own_clock_catch_up(thread, is_ahead ? other : thread, pace->spin_end);
}
