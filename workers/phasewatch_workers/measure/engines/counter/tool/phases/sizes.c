/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the sizes of allocations tell, besides their sum. */
#include "phases/phases.h"

#include "pub_tool_wordfm.h"

#define LARGE_BYTES (32 << 10)
#define MAX_DISTINCT_SIZES 4096
#define FEWEST_ADDRESSES 8

static WordFM *large_blocks; /* how many there were of each size */
static ULong mapped_bytes;

void sizes_note_mapping(Addr start, SizeT size_bytes, Bool is_readable, Bool is_writable,
                        Bool is_executable, ULong debug_handle) {
    mapped_bytes += size_bytes;
}

void sizes_note_break(Addr start, SizeT size_bytes, ThreadId thread) { mapped_bytes += size_bytes; }

void sizes_note_remapping(Addr from, Addr to, SizeT size_bytes) { mapped_bytes += size_bytes; }

void sizes_note_block(ULong size_bytes) {
    if (size_bytes < LARGE_BYTES) return;
    if (!large_blocks) large_blocks = VG_(newFM)(VG_(malloc), "counter.sizes", VG_(free), NULL);
    UWord count = 0;
    if (VG_(lookupFM)(large_blocks, NULL, &count, size_bytes)
        || VG_(sizeFM)(large_blocks) < MAX_DISTINCT_SIZES)
        VG_(addToFM)(large_blocks, size_bytes, count + 1);
}

void sizes_note_named_call(Function *allocator, ULong size_bytes) {
    allocator->calls++;
    allocator->largest_bytes = VG_MAX(allocator->largest_bytes, size_bytes);
    allocator->addresses += size_bytes >= LARGE_BYTES && is_readable(size_bytes, 1);
}

void sizes_forget_blocks(void) {
    if (large_blocks) VG_(deleteFM)(large_blocks, NULL, NULL);
    large_blocks = NULL;
}

/* Which argument is the size is the user's guess. If it is wrong, the "sizes" are mostly addresses,
 * or more than the process ever had. */
void sizes_report(void) {
    for (const Function *each = functions_that_ran; each; each = each->next)
        if (each->largest_bytes > mapped_bytes
            || (each->addresses >= FEWEST_ADDRESSES && 2 * each->addresses > each->calls))
            report_line("missized %s", name_of_symbol(each->symbol).full);
    if (!large_blocks) return;
    VG_(initIterFM)(large_blocks);
    for (UWord size_bytes, count; VG_(nextIterFM)(large_blocks, &size_bytes, &count);)
        report_line("blocks %lu %lu", size_bytes, count);
    sizes_forget_blocks();
}
