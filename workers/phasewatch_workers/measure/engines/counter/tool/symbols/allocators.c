/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which functions allocate, and how to read their arguments. */
#include "symbols/symbols.h"

/* No address space is this large, so such a request fails and takes nothing. */
#define IMPOSSIBLE_SIZE_BYTES (1ULL << 47)

static const struct {
    const HChar *name;
    Allocator allocator;
} C_FAMILY[] = {
    {"malloc", {ALLOCATOR_RETURNS, 1, 0}},
    {"calloc", {ALLOCATOR_RETURNS, 2, 1}},
    {"valloc", {ALLOCATOR_RETURNS, 1, 0}},
    {"pvalloc", {ALLOCATOR_RETURNS, 1, 0}},
    {"memalign", {ALLOCATOR_RETURNS, 2, 0}},
    {"aligned_alloc", {ALLOCATOR_RETURNS, 2, 0}},
    {"posix_memalign", {ALLOCATOR_STORES, 3, 0}},
    {"realloc", {ALLOCATOR_REPLACES, 2, 0}},
    {"reallocarray", {ALLOCATOR_REPLACES, 3, 2}},
    {"free", {ALLOCATOR_FREES, 0, 0}},
    {"free_sized", {ALLOCATOR_FREES, 0, 0}},
    {"free_aligned_sized", {ALLOCATOR_FREES, 0, 0}},
    /* jemalloc and mimalloc, as Rust programs call them. */
    {"mallocx", {ALLOCATOR_RETURNS, 1, 0}},
    {"rallocx", {ALLOCATOR_REPLACES, 2, 0}},
    {"dallocx", {ALLOCATOR_FREES, 0, 0}},
    {"sdallocx", {ALLOCATOR_FREES, 0, 0}},
    {"mi_zalloc", {ALLOCATOR_RETURNS, 1, 0}},
    {"mi_malloc_aligned", {ALLOCATOR_RETURNS, 1, 0}},
    {"mi_zalloc_aligned", {ALLOCATOR_RETURNS, 1, 0}},
    {"mi_realloc_aligned", {ALLOCATOR_REPLACES, 2, 0}},
};

static const HChar *const LIBRARY_PREFIXES[] = {"", "je_", "_rjem_", "mi_", "tc_"};

/* What may follow the first parameter of a standard operator new or delete. Other forms place
 * an object in memory that is already there. */
static const HChar *const STANDARD_PARAMETERS[] = {
    "", "RKSt9nothrow_t", "St11align_val_t", "St11align_val_tRKSt9nothrow_t",
};

static Bool are_standard(const HChar *parameters) {
    for (UInt i = 0; i < COUNT_OF(STANDARD_PARAMETERS); i++)
        if (is_named(parameters, STANDARD_PARAMETERS[i])) return True;
    return False;
}

Allocator allocator_for_symbol(const HChar *symbol) {
    const HChar *rest = after_prefix(symbol, "runtime.mallocgc");
    /* It has forms for some sizes, and each takes the size first. */
    if (rest && !VG_(strchr)(rest, '.')) return (Allocator){ALLOCATOR_COLLECTED, 1, 0, True};
    if ((rest = after_prefix(symbol, "_Znwm")) || (rest = after_prefix(symbol, "_Znam"))) {
        if (are_standard(rest)) return (Allocator){ALLOCATOR_RETURNS, 1, 0};
    } else if ((rest = after_prefix(symbol, "_ZdlPv")) || (rest = after_prefix(symbol, "_ZdaPv"))) {
        if (are_standard(rest + (*rest == 'm'))) return (Allocator){ALLOCATOR_FREES, 0, 0};
    }
    for (UInt prefix = 0; prefix < COUNT_OF(LIBRARY_PREFIXES); prefix++) {
        if (!(rest = after_prefix(symbol, LIBRARY_PREFIXES[prefix]))) continue;
        for (UInt i = 0; i < COUNT_OF(C_FAMILY); i++)
            if (is_named(rest, C_FAMILY[i].name)) return C_FAMILY[i].allocator;
    }
    return (Allocator){ALLOCATOR_NONE, 0, 0};
}

static ULong argument(const Registers *registers, Bool is_go, UInt position, ULong if_absent) {
    return position ? call_argument(registers, is_go, position) : if_absent;
}

AllocatorCall allocator_read_call(Allocator allocator, const Registers *registers) {
    ULong size_bytes = argument(registers, allocator.is_go, allocator.size_argument, 0);
    ULong count = argument(registers, allocator.is_go, allocator.count_argument, 1);
    AllocatorCall call = {allocator.kind, call_argument(registers, False, 1), 0, size_bytes};
    if (__builtin_mul_overflow(size_bytes, count, &call.size_bytes)
        || call.size_bytes >= IMPOSSIBLE_SIZE_BYTES)
        call.size_bytes = 0;
    else if (call.kind == ALLOCATOR_REPLACES && call.first_argument && call.size_bytes == 0)
        call.kind = ALLOCATOR_FREES;
    return call;
}

Bool allocator_call_allocates(const AllocatorCall *call) { return call->kind != ALLOCATOR_FREES; }
