/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How often each straight piece of the compiler's own code ran, and what its last instruction's
 * calls cost. Debug information turns those addresses into lines after the run. */
#include "calls/links.h"

#include "pub_tool_libcprint.h"

Stretch no_stretch = {.within = -1}, *last_stretch = &no_stretch;
static Stretch *stretches;

Stretch *stretch_new(const Extent *extent, Addr start, const UChar *lengths, UInt count) {
    if (!extent->function->has_lines) return NULL;
    Stretch *stretch = VG_(perm_malloc)(sizeof(Stretch) + count, sizeof(ULong));
    *stretch = (Stretch){.function = extent->function, .next = stretches, .count = count};
    stretch->within = calls_key_of(extent->function->callee);
    stretch->linked_start = start - extent->bias;
    VG_(memcpy)(stretch->lengths, lengths, count);
    return stretches = stretch;
}

static void report_stretch(const Stretch *stretch) {
    HChar lengths[256];
    for (UInt i = 0; i < stretch->count; i++)
        lengths[i] = "0123456789abcdef"[VG_MIN(stretch->lengths[i], 15)];
    lengths[stretch->count] = '\0';
    UInt function = graph_number_in_report(stretch->function->callee);
    UInt called = stretch->called ? graph_number_in_report(callee_of(stretch->called)) : 0;
    report_line("code %u %u %lu %llu %llu %s", function, called, stretch->linked_start,
                stretch->runs, stretch->called_instructions, lengths);
}

void stretches_report(ULong least_instructions) {
    const HChar *path = NULL;
    for (const Stretch *stretch = stretches; stretch; stretch = stretch->next) {
        ULong own = stretch->runs * stretch->count;
        stretch->function->instructions += own;
        if (own == 0 || own + stretch->called_instructions < least_instructions) continue;
        if (stretch->function->path != path) report_line("in %s", path = stretch->function->path);
        report_stretch(stretch);
    }
}

void stretches_reset(void) {
    for (Stretch *stretch = stretches; stretch; stretch = stretch->next)
        stretch->runs = stretch->called_instructions = 0;
}
