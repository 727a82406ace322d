/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The bytes that a program takes from a collected heap. Most runtimes hand those out inline, so
 * each heap is read now and then: at least before and after a collection, and at the end. What a
 * reading has grown by was allocated. Nothing here runs as the program, so nothing is counted. */
#include "phases/phases.h"
#include "runtimes/runtimes.h"

#include "pub_tool_threadstate.h"

#define MAX_HEAPS 4096
/* CPython hands larger requests on to malloc, where they are counted. */
#define LARGEST_PYTHON_BYTES 512
#define LARGEST_NURSERY_BYTES (1ULL << 40)

typedef struct {
    Addr handle;
    ThreadId owner; /* the only one that may read it, or 0 for any */
    ULong reading;
} Heap;

static Heap heaps[MAX_HEAPS];
static UInt heap_count;
static Addr helper;
static Bool is_known;
static ULong collected_bytes;
Bool heaps_are_split_by_phase;

/* A domain's state starts with its allocation pointer, or has that second since OCaml 5. */
static ULong nursery_bytes(Addr domain) {
    Bool is_version_4 = helper != 0;
    ULong used = word_at(domain + 8 * (is_version_4 ? 5 : 3)) - word_at(domain + 8 * !is_version_4);
    return used < LARGEST_NURSERY_BYTES ? used : 0;
}

static ULong read_heap(const Heap *heap) {
    switch (runtime) {
    case GHC: return word_at(helper + 8); /* RTSStats.allocated_bytes */
    case JVM: return java_threads_bytes(heap->handle);
    case OCAML: return nursery_bytes(heap->handle);
    default: return call_program(heap->owner, helper, heap->handle);
    }
}

static void add_bytes(ULong bytes) {
    collected_bytes += bytes;
    if (heaps_are_split_by_phase) tally_collected_bytes(bytes);
}

static void settle(Heap *heap) {
    ULong reading = read_heap(heap);
    if (reading > heap->reading) add_bytes(reading - heap->reading);
    heap->reading = reading;
}

void heaps_settle(ThreadId thread) {
    for (Heap *heap = heaps; heap < heaps + heap_count; heap++)
        if (!heap->owner || heap->owner == thread) settle(heap);
}

/* Only its owner uses a heap of V8's, so it has grown by nothing but the runtime's own needs. */
void heaps_after_pause(ThreadId thread) {
    ULong before = collected_bytes;
    heaps_settle(thread);
    if (runtime == NODE) collected_bytes = before;
}

static Heap *find(Addr handle) {
    for (Heap *heap = heaps; heap < heaps + heap_count; heap++)
        if (heap->handle == handle) return heap;
    return NULL;
}

static void open_heap(Addr handle, ThreadId owner) {
    if (!find(handle) && heap_count < MAX_HEAPS) heaps[heap_count++] = (Heap){handle, owner};
    is_known = True;
}

static void open_by_call(const Function *function, Addr argument) {
    ThreadId thread = VG_(get_running_tid)();
    helper = function->helper ?: helper;
    if (runtime == JVM || runtime == OCAML) {
        if (runtime == JVM ? java_counts_bytes() : is_readable(argument, 64)) open_heap(argument, 0);
        /* Another domain's heap first shows as it is about to be emptied. */
        if (runtime == OCAML && find(argument)) settle(find(argument));
    } else if (runtime == GHC && helper) {
        open_heap(0, 0);
    } else if (runtime == NODE && helper && CAN_CALL_PROGRAM) {
        open_heap(argument, thread);
        /* What it starts with came from a snapshot. */
        if (find(argument)) find(argument)->reading = read_heap(find(argument));
    } else if (!runtime && helper && CAN_CALL_PROGRAM) {
        heaps_are_split_by_phase = True;
        heaps_note_thread(thread);
    }
}

/* D keeps a tally for each thread. */
void heaps_note_thread(ThreadId thread) {
    if (heaps_are_split_by_phase) open_heap(thread, thread);
}

void heaps_end_thread(ThreadId thread) {
    heaps_settle(thread);
    for (UInt i = heap_count; i-- > 0;)
        if (heaps[i].owner == thread) heaps[i] = heaps[--heap_count];
}

static void take_from_python(ULong size_bytes) {
    is_known = True;
    if (size_bytes && size_bytes <= LARGEST_PYTHON_BYTES) tally_allocation(size_bytes);
}

/* What the collector itself takes, it only moves. */
static void take_words(ULong words) {
    if (running->top->part == COLLECTOR || running->top->part == ALLOCATOR) return;
    tally_allocator_call(8 * (words + 1));
    add_bytes(8 * (words + 1));
}

void heaps_enter(const Registers *registers, const Function *function) {
    ULong first = call_argument(registers, False, 1), second = call_argument(registers, False, 2);
    ULong third = call_argument(registers, False, 3);
    Heap *heap;
    switch (function->heap_use) {
    case OPENS_HEAP: return open_by_call(function, first);
    case CLOSES_HEAP:
        if (!(heap = find(first))) return;
        settle(heap);
        *heap = heaps[--heap_count];
        return;
    case TAKES_WORDS_1: return take_words(first);
    case TAKES_WORDS_2: return take_words(second);
    case TAKES_BYTES_2: return take_from_python(second);
    case TAKES_BYTES_3: return take_from_python(third);
    case TAKES_BYTES_2_TIMES_3: return take_from_python(second * third);
    case NO_HEAP_USE: return;
    }
}

void heaps_keep_only(ThreadId thread) {
    /* V8 asks the kernel to leave its heap out of a fork. */
    if (runtime == NODE) heap_count = 0;
    heaps_settle(thread);
    collected_bytes = 0;
    for (UInt i = heap_count; i-- > 0;)
        if (heaps[i].owner && heaps[i].owner != thread) heaps[i] = heaps[--heap_count];
}

void heaps_report(void) {
    if (is_known) report_line("collected %llu", collected_bytes);
    collected_bytes = 0;
}
