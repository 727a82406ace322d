/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where copied code is kept, and how it is found. It only grows, until all of it is forgotten:
 * when it is full, or when the program takes away a mapping that code was copied from. */
#include "shortcuts/x86_64/shortcut.h"

#include "pub_tool_libcassert.h"

#define MIB (1 << 20)
#define HUGE_PAGE_BYTES (2 * MIB)
/* More than the longest run of blocks takes in any area. */
#define MARGIN_BYTES (MIB / 4)
#define BUCKET_BITS 20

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
static XArray *sources;

extern void VG_(am_set_segment_hasT)(Addr address);
extern SysRes VG_(am_mmap_anon_float_valgrind)(SizeT size_bytes);

void cache_start(void) {
    SysRes mapped = VG_(am_mmap_anon_float_valgrind)(sizeof(Areas) + HUGE_PAGE_BYTES);
    tl_assert2(!sr_isError(mapped), "There is no memory for copied code.");
    areas = (Areas *)VG_ROUNDUP(sr_Res(mapped), HUGE_PAGE_BYTES);
    emit_cursor = areas->hot;
    other_cursor = areas->cold;
    sources = VG_(newXA)(VG_(malloc), "counter.sources", VG_(free), sizeof(Range));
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
    VG_(dropTailXA)(sources, VG_(sizeXA)(sources));
    transfers_forget();
}

static Bool is_full(void) {
    return emit_cursor + MARGIN_BYTES > areas->hot + sizeof areas->hot
           || other_cursor + MARGIN_BYTES > areas->cold + sizeof areas->cold
           || block_count + MARGIN_BYTES / sizeof(Block) > COUNT_OF(areas->blocks);
}

static Bool is_source(Range range) {
    for (Word i = VG_(sizeXA)(sources) - 1; i >= 0; i--) {
        const Range *known = VG_(indexXA)(sources, i);
        if (known->start <= range.start && range.end <= known->end) return True;
    }
    return False;
}

/* A library may be loaded where generated code has been. */
static Bool had_other_code(Range range) {
    for (const Block *block = areas->blocks + 1; block < areas->blocks + block_count; block++)
        if (block->is_generated && range.start <= block->start && block->start <= range.end)
            return True;
    return False;
}

Bool cache_make_room(Addr address) {
    const NSegment *mapping = VG_(am_find_nsegment)(address);
    Bool is_file = copy_is_possible(mapping);
    Range range = is_file ? (Range){mapping->start, mapping->end} : (Range){0};
    Bool forgets = is_full() || (is_file && !is_source(range) && had_other_code(range));
    if (forgets) forget_all();
    if (is_file && !is_source(range)) VG_(addToXA)(sources, &range);
    /* Or the core would not say when it is unmapped. */
    if (is_file) VG_(am_set_segment_hasT)(address);
    return forgets;
}

/* Neighbours in the program are neighbours here, which spares the CPU's caches. */
static UInt *bucket_of(Addr address) {
    return &areas->buckets[((address >> 4) + (address >> 24) * 0x9E377) & ((1 << BUCKET_BITS) - 1)];
}

Block *cache_find(Addr address) {
    for (UInt i = *bucket_of(address); i; i = areas->blocks[i].next)
        if (areas->blocks[i].start == address) return &areas->blocks[i];
    return NULL;
}

Block *cache_add(Addr address) {
    UInt *bucket = bucket_of(address);
    Block *block = &areas->blocks[block_count];
    *block = (Block){.start = address, .code = emit_cursor, .next = *bucket};
    *bucket = block_count++;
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

/* No thread is in copied code then: each leaves it for a system call. */
extern void __real_vgPlain_discard_translations(Addr start, ULong size_bytes, const HChar *why);

void __wrap_vgPlain_discard_translations(Addr start, ULong size_bytes, const HChar *why) {
    for (Word i = 0; sources && i < VG_(sizeXA)(sources); i++) {
        const Range *source = VG_(indexXA)(sources, i);
        if (start <= source->end && start + size_bytes > source->start) forget_all();
    }
    __real_vgPlain_discard_translations(start, size_bytes, why);
}

void cache_discard_way_in(Addr address) {
    __real_vgPlain_discard_translations(address, 1, "counter.rewritten");
}
