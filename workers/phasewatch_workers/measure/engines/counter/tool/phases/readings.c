/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Logging every count each time the program reads the clock. There can be millions of readings,
 * so they go to a binary file of their own, which readings.py reads. */
#include "phases/phases.h"

#define MAX_READINGS 12000000 /* A log that stops here has no end, which tells the reader. */
enum { START = -1, END = -2 };

typedef struct {
    Long clock_ns; /* or START or END */
    ULong instructions, allocations, allocated_bytes;
    ULong peak_heap_bytes; /* since the reading before */
} Reading;

static Reading pending[2048];
static UInt pending_count, logged_count;

static void flush(void) {
    report_append("readings", pending, pending_count * sizeof(Reading));
    pending_count = 0;
}

void readings_add(Long clock_ns) {
    if (!options.readings || logged_count == MAX_READINGS) return;
    logged_count++;
    pending[pending_count++] =
        (Reading){clock_ns, process_tally.instructions, process_tally.allocations,
                  process_tally.allocated_bytes, heap_take_recent_peak_bytes()};
    if (pending_count == COUNT_OF(pending)) flush();
}

void readings_start(void) {
    pending_count = 0; /* After a fork, these are the parent's. */
    readings_add(START);
}

void readings_end(void) {
    readings_add(END);
    if (options.readings) flush();
}
