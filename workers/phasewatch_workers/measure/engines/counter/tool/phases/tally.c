/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Charging counts to phases. Generated code only raises the process's instruction count;
 * whenever the phase changes, the rise since the last change goes to the phase that ends. */
#include "calls/calls.h"
#include "phases/phases.h"

#define MAX_MARKS 200
#define MAX_MARK_BYTES 100

/* Since the last report: the request's phases, then those that the program has marked. */
static Tally *tallies, *current;
static HChar marks[MAX_MARKS][MAX_MARK_BYTES + 1];
static Int mark_count, marked_phase, function_phase;
static Bool is_in_allocator;
static ULong settled_instructions;

void tally_start(void) {
    tallies = VG_(calloc)("counter.phases", options.phase_count + MAX_MARKS, sizeof(Tally));
    current = tallies;
}

static void tally_settle(void) {
    ULong instructions = process_tally.instructions - settled_instructions;
    settled_instructions = process_tally.instructions;
    current->instructions += instructions;
    if (is_in_allocator) current->allocator_instructions += instructions;
    if (heap_live_bytes > current->peak_heap_bytes) current->peak_heap_bytes = heap_live_bytes;
}

void tally_switch(Int phase, Bool in_allocator) {
    tally_settle();
    current = &tallies[(function_phase = phase) ?: marked_phase];
    is_in_allocator = in_allocator;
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
    tally_switch(function_phase, is_in_allocator);
}

void tally_allocation(ULong size_bytes) {
    sizes_note_block(size_bytes);
    if (options.calls) calls_note_allocation(size_bytes);
    current->allocations++;
    current->allocated_bytes += size_bytes;
    process_tally.allocations++;
    process_tally.allocated_bytes += size_bytes;
}

void tally_reset_phases(void) {
    tally_settle();
    VG_(memset)(tallies, 0, (options.phase_count + mark_count) * sizeof(Tally));
}

static void split_by_own_code(void) {
    tally_reset_phases();
    for (const Function *function = functions_that_ran; function; function = function->next)
        tallies[VG_MAX(function->phase, 0)].instructions += function->instructions;
    report_line("own-code");
}

/* Only what is new since the last call, so that the reader can add everything up. */
void tally_report(void) {
    tally_settle();
    if (options.splits_by_own_code) split_by_own_code();
    for (Int phase = 0; phase < options.phase_count + mark_count; phase++) {
        const Tally *tally = &tallies[phase];
        if (tally->instructions == 0 && tally->allocations == 0) continue;
        Bool is_marked = phase >= options.phase_count;
        report_line("phase %d %llu %llu %llu %llu %llu%s%s", is_marked ? 0 : phase,
                    tally->instructions, tally->allocations, tally->allocated_bytes,
                    tally->allocator_instructions, tally->peak_heap_bytes, is_marked ? " " : "",
                    is_marked ? marks[phase - options.phase_count] : "");
    }
    tally_reset_phases();
}
