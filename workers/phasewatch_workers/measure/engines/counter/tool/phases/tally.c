/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Charging counts to phases. Generated code only raises the process's instruction count;
 * whenever the phase changes, the rise since the last change goes to the phase that ends. */
#include "calls/calls.h"
#include "phases/phases.h"
#include "repeat/repeat.h"

#define MAX_MARK_BYTES 100
/* A collection may pass from thread to thread, with a little other work in between. */
#define LONGEST_GAP_IN_A_PAUSE 20000

/* Since the last report: the request's phases, then those that the program has marked. */
static Tally *tallies, *current;
static HChar marks[MAX_MARKS][MAX_MARK_BYTES + 1];
static Int mark_count, marked_phase, function_phase;
static const Stack *leading; /* the first to enter a phase */
static Bool is_in_allocator;
static Part current_part;
static ULong settled_instructions;
/* For the collector and the JIT: the latest pause, the count at its end, and the longest one. */
static struct { ULong latest, end, longest; } pauses[PART_COUNT];
/* What the program has asked of its runtime's allocator. */
static ULong allocator_calls, allocator_bytes;

void tally_start(void) {
    tallies = VG_(calloc)("counter.phases", options.phase_count + MAX_MARKS, sizeof(Tally));
    current = tallies;
}

static void add_to_pause(Part part, ULong instructions) {
    ULong now = process_tally.instructions;
    if (now - instructions - pauses[part].end > LONGEST_GAP_IN_A_PAUSE) pauses[part].latest = 0;
    pauses[part].latest += instructions;
    pauses[part].end = now;
    pauses[part].longest = VG_MAX(pauses[part].longest, pauses[part].latest);
    if (options.calls) calls_note_pause(part, instructions);
}

static void tally_settle(void) {
    ULong instructions = process_tally.instructions - settled_instructions;
    settled_instructions = process_tally.instructions;
    current->instructions += instructions;
    current->parts[current_part] += instructions;
    if (part_interrupts(current_part)) add_to_pause(current_part, instructions);
    if (is_in_allocator) current->allocator_instructions += instructions;
    if (heap_live_bytes > current->peak_heap_bytes) current->peak_heap_bytes = heap_live_bytes;
}

void tally_switch(Int phase, Bool in_allocator, Part part) {
    tally_settle();
    current = &tallies[(function_phase = phase) ?: marked_phase];
    is_in_allocator = in_allocator;
    current_part = part;
    /* What other threads do outside any phase, the leading one is waiting for. */
    if (!leading && phase) leading = running;
    Bool helps = current == tallies && leading && turns_are_taken;
    own_clocks_switch(helps ? leading->top->phase : current - tallies, part);
}

/* A mark holds for all threads, wherever no function's phase does. An empty one ends the last. */
void tally_mark(const HChar *name) {
    HChar text[MAX_MARK_BYTES + 1] = "";
    for (UInt i = 0; i < MAX_MARK_BYTES && name[i]; i++)
        text[i] = (UChar)name[i] < ' ' ? '?' : name[i];
    Int number = 0;
    while (number < mark_count && VG_(strcmp)(marks[number], text) != 0) number++;
    if (*text && number == mark_count && number < MAX_MARKS) VG_(strcpy)(marks[mark_count++], text);
    marked_phase = number < mark_count ? options.phase_count + number : 0;
    tally_switch(function_phase, is_in_allocator, current_part);
}

void tally_allocation(ULong size_bytes) {
    sizes_note_block(size_bytes);
    if (options.calls) calls_note_allocation(size_bytes);
    current->allocations++;
    current->allocated_bytes += size_bytes;
    process_tally.allocations++;
    process_tally.allocated_bytes += size_bytes;
}

/* The runtime's own are left out, since they come with its luck. */
void tally_system_call(void) {
    if (current_part != OWN_WORK) return;
    if (options.calls) calls_note_system_call();
    current->system_calls++;
    process_tally.system_calls++;
}

void tally_allocator_call(ULong size_bytes) {
    allocator_calls++;
    allocator_bytes += size_bytes;
}

void tally_collected_bytes(ULong size_bytes) { current->allocated_bytes += size_bytes; }

void tally_reset_phases(void) {
    tally_settle();
    VG_(memset)(pauses, 0, sizeof pauses);
    allocator_calls = allocator_bytes = repeat_discount = 0;
    VG_(memset)(tallies, 0, (options.phase_count + mark_count) * sizeof(Tally));
}

static void split_by_own_code(void) {
    Tally outside = {0};
    for (Int phase = 0; phase < options.phase_count + mark_count; phase++) {
        outside.system_calls += tallies[phase].system_calls;
        for (Part part = 0; part < PART_COUNT; part++)
            outside.parts[part] += tallies[phase].parts[part];
    }
    tally_reset_phases();
    tallies[0] = outside;
    for (const Function *function = functions_that_ran; function; function = function->next)
        tallies[VG_MAX(function->phase, 0)].instructions += function->instructions;
    report_line("own-code");
}

/* Only what is new since the last call, so that the reader can add everything up. */
void tally_report(void) {
    tally_settle();
    report_line("pauses %llu %llu", pauses[COLLECTOR].longest, pauses[JIT].longest);
    report_line("discount %lld", repeat_discount);
    report_line("asked %llu %llu", allocator_calls, allocator_bytes);
    if (options.splits_by_own_code) split_by_own_code();
    for (Int phase = 0; phase < options.phase_count + mark_count; phase++) {
        const Tally *tally = &tallies[phase];
        if (tally->instructions == 0 && tally->allocations == 0 && !tally->system_calls) continue;
        Bool is_marked = phase >= options.phase_count;
        report_line("phase %d %llu %llu %llu %llu %llu%s%s", is_marked ? 0 : phase,
                    tally->instructions, tally->allocations, tally->allocated_bytes,
                    tally->allocator_instructions, tally->peak_heap_bytes, is_marked ? " " : "",
                    is_marked ? marks[phase - options.phase_count] : "");
        const ULong *parts = tally->parts;
        report_line("parts %llu %llu %llu %llu %llu", parts[COLLECTOR], parts[JIT], parts[LOADER],
                    parts[ALLOCATOR] + parts[REALLOC], parts[REALLOC]);
        if (tally->system_calls) report_line("system-calls %llu", tally->system_calls);
    }
    for (Int mark = 0; mark < mark_count; mark++)
        report_line("mark %d %s", options.phase_count + mark, marks[mark]);
    tally_reset_phases();
}
