/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where copied code is kept, and how it is found. It only grows, until all of it is forgotten:
 * when it is full, when the program takes away a file that code was copied from, or when it puts a
 * file where generated code was. */
#include "shortcuts/x86_64/shortcut.h"

#include "pub_tool_libcassert.h"

#define MIB (1 << 20)
#define HUGE_PAGE_BYTES (2 * MIB)
/* More than the longest run of blocks takes in any area. */
#define MARGIN_BYTES (MIB / 4)
#define BUCKET_BITS 20
#define BUCKET_BYTES 16

typedef struct {
    UChar hot[128 * MIB], cold[96 * MIB];
    UInt buckets[1 << BUCKET_BITS];
    Block blocks[64 * MIB / sizeof(Block)]; /* in the order of their code; the first is none */
} Areas;

typedef struct {
    Addr start, end;
} Range;

static Areas *areas;
static UChar *other_cursor, *first_hot, *first_cold;
static UInt block_count = 1;
static XArray *files, *other_sources; /* the ranges that there are blocks of */

extern void VG_(am_set_segment_hasT)(Addr address);
extern SysRes VG_(am_mmap_anon_float_valgrind)(SizeT size_bytes);

void cache_start(void) {
    SysRes mapped = VG_(am_mmap_anon_float_valgrind)(sizeof(Areas) + HUGE_PAGE_BYTES);
    tl_assert2(!sr_isError(mapped), "There is no memory for copied code.");
    areas = (Areas *)VG_ROUNDUP(sr_Res(mapped), HUGE_PAGE_BYTES);
    emit_cursor = areas->hot;
    other_cursor = areas->cold;
    files = VG_(newXA)(VG_(malloc), "counter.sources", VG_(free), sizeof(Range));
    other_sources = VG_(cloneXA)("counter.sources", files);
}

void cache_keep_routines(void) {
    first_hot = emit_cursor;
    first_cold = other_cursor;
}

void cache_switch_areas(void) {
    UChar *cursor = emit_cursor;
    emit_cursor = other_cursor;
    other_cursor = cursor;
}

Bool cache_is_writing_cold(void) { return emit_cursor > other_cursor; }

static void forget_all(void) {
    emit_cursor = first_hot;
    other_cursor = first_cold;
    block_count = 1;
    VG_(memset)(areas->buckets, 0, sizeof areas->buckets);
    VG_(dropTailXA)(files, VG_(sizeXA)(files));
    VG_(dropTailXA)(other_sources, VG_(sizeXA)(other_sources));
    transfers_forget();
}

static Bool is_full(void) {
    return emit_cursor + MARGIN_BYTES > areas->hot + sizeof areas->hot
           || other_cursor + MARGIN_BYTES > areas->cold + sizeof areas->cold
           || block_count + MARGIN_BYTES / sizeof(Block) > COUNT_OF(areas->blocks);
}

static Bool contains(const XArray *ranges, Range range) {
    for (Word i = VG_(sizeXA)(ranges) - 1; i >= 0; i--) {
        const Range *known = VG_(indexXA)(ranges, i);
        if (known->start <= range.start && range.end <= known->end) return True;
    }
    return False;
}

static Bool overlaps(const XArray *ranges, Range range) {
    for (Word i = VG_(sizeXA)(ranges) - 1; i >= 0; i--) {
        const Range *known = VG_(indexXA)(ranges, i);
        if (known->start <= range.end && range.start <= known->end) return True;
    }
    return False;
}

Bool cache_has_room(Addr address) {
    const NSegment *mapping = VG_(am_find_nsegment)(address);
    Bool is_code = copy_is_possible(mapping), is_file = holds_files_code(mapping);
    Range range = is_code ? (Range){mapping->start, mapping->end} : (Range){address, address};
    XArray *sources = is_file ? files : other_sources;
    if (is_full()) return False;
    if (!contains(sources, range)) {
        /* A library may be loaded where generated code has been. */
        if (is_file && overlaps(other_sources, range)) return False;
        VG_(addToXA)(sources, &range);
    }
    /* Or the core would not say when it is unmapped. */
    if (is_code) VG_(am_set_segment_hasT)(address);
    return True;
}

void cache_make_room(Addr address) {
    while (!cache_has_room(address)) forget_all();
}

/* Neighbours in the program are neighbours here, which spares the CPU's caches. */
static UInt *bucket_of(Addr address) {
    UWord number = address / BUCKET_BYTES + (address >> 24) * 0x9E377;
    return &areas->buckets[number & ((1 << BUCKET_BITS) - 1)];
}

Block *cache_find(Addr address) {
    for (UInt i = *bucket_of(address); i; i = areas->blocks[i].next)
        if (areas->blocks[i].start == address) return &areas->blocks[i];
    return NULL;
}

static void unlist(const Block *block) {
    UInt *place = bucket_of(block->start);
    while (&areas->blocks[*place] != block) place = &areas->blocks[*place].next;
    *place = block->next;
}

Block *cache_add(Addr address) {
    const Block *old = cache_find(address);
    if (old) unlist(old);
    UInt *bucket = bucket_of(address);
    Block *block = &areas->blocks[block_count];
    *block = (Block){address, .code = emit_cursor, .first_code = emit_cursor, .next = *bucket};
    *bucket = block_count++;
    if (old) generated_replace(old, block);
    return block;
}

Bool cache_holds(const UChar *code) {
    return areas && (Addr)code - (Addr)areas < offsetof(Areas, buckets);
}

const Block *cache_block_around(const UChar *code) {
    UInt low = 1, high = block_count;
    while (low < high) {
        UInt middle = low + (high - low) / 2;
        if (areas->blocks[middle].code <= code) low = middle + 1;
        else high = middle;
    }
    return low > 1 && code < areas->cold ? &areas->blocks[low - 1] : NULL;
}

/* False if there was no room to do so. A range with more buckets than there are has them all. */
static Bool outdate_generated(Range range) {
    /* Only a block's first instruction may reach into another page. */
    range.start -= VG_MIN(range.start, MAX_DECODED_BYTES);
    UWord first = range.start / BUCKET_BYTES, count = range.end / BUCKET_BYTES - first + 1;
    Bool is_wide = count >= COUNT_OF(areas->buckets);
    for (UWord n = 0; n < VG_MIN(count, COUNT_OF(areas->buckets)); n++) {
        UInt i = is_wide ? areas->buckets[n] : *bucket_of((first + n) * BUCKET_BYTES);
        for (Block *block; i; i = block->next) {
            block = &areas->blocks[i];
            if (!block->is_generated || block->is_outdated || block->start < range.start
                || block->start > range.end)
                continue;
            if (is_full()) return False;
            generated_outdate(block);
        }
    }
    return True;
}

/* No thread is in copied code then: each leaves it for a system call. */
extern void __real_vgPlain_discard_translations(Addr start, ULong size_bytes, const HChar *why);

void __wrap_vgPlain_discard_translations(Addr start, ULong size_bytes, const HChar *why) {
    Range range = {start, start + size_bytes - 1};
    if (areas && size_bytes
        && (overlaps(files, range) || (overlaps(other_sources, range) && !outdate_generated(range))))
        forget_all();
    __real_vgPlain_discard_translations(start, size_bytes, why);
}

void cache_discard_way_in(Addr address) {
    __real_vgPlain_discard_translations(address, 1, "counter.rewritten");
}
