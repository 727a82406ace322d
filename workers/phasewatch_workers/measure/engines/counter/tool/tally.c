/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Charging counts to phases. Generated code only raises the process's instruction count;
 * whenever the phase changes, the rise since the last change goes to the phase that ends. */
#include "counter.h"

Tally process_tally;
Tally *phase_tallies;
static Tally *current;
static Bool is_in_allocator;
static ULong settled_instructions;

void tally_start(void) {
    current = phase_tallies = VG_(calloc)("counter.phases", options.phase_count, sizeof(Tally));
}

void tally_settle(void) {
    ULong instructions = process_tally.instructions - settled_instructions;
    settled_instructions = process_tally.instructions;
    current->instructions += instructions;
    if (is_in_allocator) current->allocator_instructions += instructions;
    if (heap_live_bytes > current->peak_heap_bytes) current->peak_heap_bytes = heap_live_bytes;
}

void tally_switch(Int phase, Bool in_allocator) {
    tally_settle();
    current = &phase_tallies[phase];
    is_in_allocator = in_allocator;
}

void tally_allocation(ULong size_bytes) {
    current->allocations++;
    current->allocated_bytes += size_bytes;
    process_tally.allocations++;
    process_tally.allocated_bytes += size_bytes;
}

void tally_reset_phases(void) {
    tally_settle();
    VG_(memset)(phase_tallies, 0, options.phase_count * sizeof(Tally));
}
