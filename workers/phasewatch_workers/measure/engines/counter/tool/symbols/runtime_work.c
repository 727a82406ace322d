/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The functions in which a runtime works for itself, and those that show where its heaps are.
 * The malloc family is in allocators.c, and the loader's start needs no symbol. */
#include "symbols/symbols.h"

#define V8 "_ZN2v88internal"
#define D_GC "_D4core8internal2gc4impl12conservativeQw"
#define OLD_D_GC "_D2gc4impl12conservativeQw"
#define V8_HEAP_BYTES V8 "4Heap13SizeOfObjectsEv"
#define D_THREADS_BYTES D_GC "14ConservativeGC24allocatedInCurrentThreadMFNbZm"

/* A row holds in a program of its runtime, or in any if it has none. `*` ends a prefix. */
static const RuntimeFunction FUNCTIONS[] = {
    {NO_RUNTIME, "_dl_fixup", LOADER},
    {NO_RUNTIME, "_dl_map_object", LOADER},
    {NO_RUNTIME, "_dl_relocate_object", LOADER},

    {NO_RUNTIME, D_GC "3Gcx11fullcollect*", COLLECTOR},
    {NO_RUNTIME, D_GC "3Gcx11recoverPage*", COLLECTOR},
    {NO_RUNTIME, D_GC "3Gcx14scanBackground*", COLLECTOR},
    {NO_RUNTIME, D_GC "3Gcx7newPool*", COLLECTOR},
    {NO_RUNTIME, OLD_D_GC "3Gcx11fullcollect*", COLLECTOR},
    {NO_RUNTIME, OLD_D_GC "3Gcx11recoverPage*", COLLECTOR},
    {NO_RUNTIME, OLD_D_GC "3Gcx14scanBackground*", COLLECTOR},
    {NO_RUNTIME, "_d_run_main", OWN_WORK, OPENS_HEAP, D_THREADS_BYTES},

    {GHC, "GarbageCollect", COLLECTOR},
    {GHC, "gcWorkerThread", COLLECTOR},
    {GHC, "hs_init_ghc", OWN_WORK, OPENS_HEAP, "stats"},

    {GO, "runtime.gcStart", COLLECTOR},
    {GO, "runtime.gcBgMarkWorker", COLLECTOR},
    {GO, "runtime.gcAssistAlloc", COLLECTOR},
    {GO, "runtime.bgsweep", COLLECTOR},
    {GO, "runtime.bgscavenge", COLLECTOR},
    {GO, "runtime.copystack", COLLECTOR},

    {JVM, "_ZN12VM_Operation8evaluateEv", COLLECTOR},
    {JVM, "_ZN13CompileBroker20compiler_thread_loopEv", JIT},
    {JVM, "_ZN16SystemDictionary30resolve_instance_class_or_nullE*", LOADER},
    {JVM, "_ZN13InstanceKlass15link_class_impl*", LOADER},
    {JVM, "_ZN7Threads3addEP10JavaThread*", OWN_WORK, OPENS_HEAP},
    {JVM, "_ZN7Threads6removeEP10JavaThread*", OWN_WORK, CLOSES_HEAP},

    {NODE, V8 "4Heap14CollectGarbageE*", COLLECTOR},
    {NODE, V8 "4Heap23StartIncrementalMarkingE*", COLLECTOR},
    {NODE, V8 "4Heap23EnsureSweepingCompletedE*", COLLECTOR},
    {NODE, V8 "18IncrementalMarking4StepE*", COLLECTOR},
    {NODE, V8 "14PagedSpaceBase24ContributeToSweepingMain*", COLLECTOR},
    /* It skips the rest of a page where the next object does not fit. */
    {NODE, V8 "17SemiSpaceNewSpace16EnsureAllocationE*", COLLECTOR},
    {NODE, V8 "8NewSpace12AddFreshPageEv", COLLECTOR},
    {NODE, V8 "8Compiler16CompileOptimizedE*", JIT},
    {NODE, V8 "8Compiler19CompileOptimizedOSRE*", JIT},
    {NODE, V8 "8Compiler25CompileSharedWithBaselineE*", JIT},
    {NODE, V8 "8Compiler18GetWrappedFunctionE*", LOADER},
    {NODE, V8 "4Heap29NotifyDeserializationCompleteEv", OWN_WORK, OPENS_HEAP, V8_HEAP_BYTES},
    {NODE, V8 "4Heap13StartTearDownEv", OWN_WORK, CLOSES_HEAP},
    {NODE, V8 "4Heap8TearDownEv", OWN_WORK, CLOSES_HEAP},

    {OCAML, "caml_empty_minor_heaps_once", COLLECTOR},
    {OCAML, "caml_handle_incoming_interrupts", COLLECTOR},
    {OCAML, "caml_empty_minor_heap", COLLECTOR},
    {OCAML, "caml_major_collection_slice", COLLECTOR},
    {OCAML, "caml_finish_major_cycle", COLLECTOR},
    {OCAML, "caml_compact_heap", COLLECTOR},
    {OCAML, "mark_stack_push_block", COLLECTOR}, /* also from the write barrier */
    {OCAML, "caml_shared_try_alloc", ALLOCATOR, TAKES_WORDS_2},
    {OCAML, "caml_alloc_shr", ALLOCATOR, TAKES_WORDS_1},
    {OCAML, "caml_alloc_shr_no_track_noexc", ALLOCATOR, TAKES_WORDS_1},
    /* Only OCaml 4 has this variable. */
    {OCAML, "caml_start_program", OWN_WORK, OPENS_HEAP, "Caml_state"},
    {OCAML, "caml_empty_minor_heap_promote", COLLECTOR, OPENS_HEAP},

    {PYTHON, "gc_collect_main", COLLECTOR},
    {PYTHON, "_PyGC_Collect", COLLECTOR},
    {PYTHON, "collect", COLLECTOR},
    {PYTHON, "phasewatch_python_malloc", OWN_WORK, TAKES_BYTES_2},
    {PYTHON, "phasewatch_python_calloc", OWN_WORK, TAKES_BYTES_2_TIMES_3},
    {PYTHON, "phasewatch_python_realloc", OWN_WORK, TAKES_BYTES_3},
};

/* A copy that the optimiser made has a suffix, and may have other arguments. */
static Bool matches(const RuntimeFunction *row, const HChar *symbol) {
    const HChar *name = row->symbol;
    while (*name && *name == *symbol) name++, symbol++;
    if (*name == '*') return !VG_(strstr)(symbol, ".cold");
    Bool is_copy = *symbol == '.' && runtime != GO && !VG_(strstr)(symbol, ".cold");
    return !*name && (!*symbol || *symbol == '@' || (is_copy && row->heap_use == NO_HEAP_USE));
}

const RuntimeFunction *runtime_function_named(const HChar *symbol) {
    for (const RuntimeFunction *row = FUNCTIONS; row < FUNCTIONS + COUNT_OF(FUNCTIONS); row++)
        if ((!row->runtime || row->runtime == runtime) && matches(row, symbol)) return row;
    return NULL;
}
