/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The blocks that the malloc family has handed out and not yet got back. */
#include "calls/calls.h"
#include "phases/phases.h"

#include "pub_tool_hashtable.h"
#include "pub_tool_poolalloc.h"

/* Starts as a VgHashNode does. */
typedef struct Block {
    struct Block *next;
    UWord address;
    ULong size_bytes;
    void *holder; /* the call that asked for it, where calls are recorded */
} Block;

static ULong recent_peak_bytes;
static VgHashTable *blocks;
static PoolAlloc *pool;

static void remove_block(UWord address) {
    Block *block = VG_(HT_remove)(blocks, address);
    if (!block) return;
    heap_live_bytes -= block->size_bytes;
    if (block->holder) calls_note_live(block->holder, -block->size_bytes);
    VG_(freeEltPA)(pool, block);
}

static void add_block(UWord address, ULong size_bytes) {
    remove_block(address); /* in case it was freed by a function that we don't know */
    Block *block = VG_(allocEltPA)(pool);
    *block = (Block){.address = address, .size_bytes = size_bytes};
    VG_(HT_add_node)(blocks, block);
    heap_live_bytes += size_bytes;
    if (options.calls) calls_note_live(block->holder = calls_holder_of_block(), size_bytes);
    recent_peak_bytes = VG_MAX(recent_peak_bytes, heap_live_bytes);
}

ULong heap_take_recent_peak_bytes(void) {
    ULong peak_bytes = recent_peak_bytes;
    recent_peak_bytes = heap_live_bytes;
    return peak_bytes;
}

void heap_apply(const AllocatorCall *call, UWord result) {
    if (!blocks) {
        blocks = VG_(HT_construct)("counter.blocks");
        pool = VG_(newPA)(sizeof(Block), 4096, VG_(malloc), "counter.blocks", VG_(free));
    }
    if (call->kind == ALLOCATOR_FREES) {
        remove_block(call->first_argument);
    } else if (call->kind == ALLOCATOR_STORES) {
        if ((Int)result == 0) add_block(*(UWord *)call->first_argument, call->size_bytes);
    } else if (result) {
        if (call->kind == ALLOCATOR_REPLACES) remove_block(call->first_argument);
        add_block(result, call->size_bytes);
    }
}
