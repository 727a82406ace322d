/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Each thread's own clock: the instructions that have passed for it, as if it had a core to itself.
 * One that has waited takes over the clock of the thread that it waited for, with the shares that
 * each phase has in it. So the latest clock is the process's critical path. */
#include "repeat/repeat.h"

#include "pub_tool_threadstate.h"

/* No thread has this id, so its clock is free to keep the latest of those that have ended. */
#define ENDED VG_INVALID_THREADID
/* Shares are reported again once the path has grown by this part. */
#define REPORTED_PART 256

typedef struct {
    ULong time;
    ULong *shares; /* by phase, and within it by part */
} OwnClock;

static OwnClock *clocks, *ticking, *latest;
static UInt slot, slot_count, busy_threads = 1;
static ULong settled_instructions, drawn_time;
static ULong start_time, start_instructions, shares_time, *reported_shares;

static ULong *new_shares(void) {
    SizeT slots = (options.phase_count + MAX_MARKS) * PART_COUNT;
    return VG_(calloc)("counter.clocks", slots, sizeof(ULong));
}

void own_clocks_start(void) {
    clocks = VG_(calloc)("counter.clocks", VG_N_THREADS, sizeof(OwnClock));
    ticking = latest = &clocks[ENDED];
    ticking->shares = new_shares();
    reported_shares = new_shares();
    slot_count = options.phase_count * PART_COUNT;
}

/* More threads than cores share them evenly. */
static Bool cores_are_shared(void) { return options.cores && busy_threads > options.cores; }

static void draw(void) {
    timeline_add(ticking - clocks, drawn_time - start_time, ticking->time - start_time,
                 slot / PART_COUNT);
    drawn_time = ticking->time;
}

static void settle(void) {
    ULong passed = process_tally.instructions - settled_instructions;
    settled_instructions = process_tally.instructions;
    if (cores_are_shared()) passed = passed * busy_threads / options.cores;
    ticking->time += passed;
    ticking->shares[slot] += passed;
    if (ticking->time > latest->time) latest = ticking;
    if (ticking->time - drawn_time > timeline_grain) draw();
}

void own_clocks_switch(Int phase, Part part) {
    settle();
    slot = phase * PART_COUNT + part;
    if (slot >= slot_count) slot_count = (phase + 1) * PART_COUNT;
}

void own_clock_tick(ThreadId thread, UInt threads_that_can_go) {
    settle();
    draw();
    ticking = &clocks[thread];
    drawn_time = ticking->time;
    busy_threads = threads_that_can_go;
}

ULong own_clock_time(ThreadId thread) {
    settle();
    return clocks[thread].time;
}

ThreadId own_clock_latest(void) {
    settle();
    return latest - clocks;
}

ULong own_clock_instructions_in(ULong time) {
    return cores_are_shared() ? time / busy_threads * options.cores : time;
}

static void set(OwnClock *clock, const OwnClock *source, ULong time) {
    if (clock == ticking) draw(), drawn_time = time;
    if (clock != source) VG_(memcpy)(clock->shares, source->shares, slot_count * sizeof(ULong));
    clock->time = time;
    if (time > latest->time) latest = clock;
}

void own_clock_catch_up(ThreadId thread, ThreadId source, ULong time) {
    if (time > own_clock_time(thread)) set(&clocks[thread], &clocks[source], time);
}

void own_clock_begin(ThreadId thread, ThreadId parent) {
    OwnClock *clock = &clocks[thread];
    settle();
    if (clock == latest) set(latest = &clocks[ENDED], clock, clock->time);
    if (!clock->shares) clock->shares = new_shares();
    set(clock, &clocks[parent], clocks[parent].time);
}

void own_clocks_restart(ThreadId thread) {
    own_clock_catch_up(thread, own_clock_latest(), latest->time);
    start_time = shares_time = latest->time;
    start_instructions = process_tally.instructions;
    drawn_time = ticking->time;
    VG_(memcpy)(reported_shares, latest->shares, slot_count * sizeof(ULong));
    timeline_clear();
}

void own_clocks_report_step(const HChar *event, ULong channel, ULong amount, Bool is_last) {
    settle();
    ULong time = latest->time - start_time;
    if (is_last || latest->time - shares_time > time / REPORTED_PART) {
        shares_time = latest->time;
        for (UInt i = 0; i < slot_count; i++) {
            if (latest->shares[i] > reported_shares[i])
                report_line("share %u %u %llu", i / PART_COUNT, i % PART_COUNT,
                            latest->shares[i] - reported_shares[i]);
            reported_shares[i] = latest->shares[i];
        }
    }
    report_line("step %s %llu %llu %llu %llu", event, time,
                process_tally.instructions - start_instructions, channel, amount);
    if (!is_last) return;
    draw();
    timeline_report();
}
