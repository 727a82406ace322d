/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finding the collector of a CPython that has only its exported symbols. PyGC_Collect is among
 * those, and reaches the collector through at most a few small functions without a name. */
#include "symbols/symbols.h"

#define LARGEST_WRAPPER_BYTES 1024
#define MAX_WRAPPERS 2

typedef struct {
    const Elf *elf;
    Addr bias;
    const Addr *starts; /* of all functions, as linked and in order */
    UInt start_count;
} Code;

/* 0 unless a function starts there. */
static UInt size_of_function(const Code *code, Addr linked) {
    for (UInt low = 0, high = code->start_count - 1; low < high;) {
        UInt middle = low + (high - low) / 2;
        if (code->starts[middle] == linked) return code->starts[middle + 1] - linked;
        if (code->starts[middle] < linked) low = middle + 1;
        else high = middle;
    }
    return 0;
}

static Bool has_name(const Elf *elf, Addr linked) {
    for (UInt i = 0; i < elf->symbol_count; i++)
        if (elf->symbols[i].start == linked) return True;
    return False;
}

static void find_largest_callee(const Code *code, Addr start, UInt depth, Symbol *largest) {
    UInt size_bytes = size_of_function(code, start);
    if (!is_readable(start + code->bias, size_bytes + sizeof(ULong))) return;
    /* Bytes that only look like a call hardly ever lead to the start of a function. */
    for (Addr at = start; at < start + size_bytes; at++) {
        Addr callee = direct_call_target(at + code->bias) - code->bias;
        UInt callee_bytes = size_of_function(code, callee);
        if (!callee_bytes || has_name(code->elf, callee)) continue;
        if (callee_bytes > LARGEST_WRAPPER_BYTES) {
            if (callee_bytes > largest->size_bytes) *largest = (Symbol){callee, callee_bytes};
        } else if (depth < MAX_WRAPPERS) {
            find_largest_callee(code, callee, depth + 1, largest);
        }
    }
}

Symbol stripped_python_collector(const HChar *path, const Elf *elf, Addr bias) {
    Symbol collector = {0};
    Addr exported = elf->is_stripped ? elf_address_of(path, "PyGC_Collect") : 0;
    Code code = {elf, bias};
    Addr *starts = exported ? elf_function_starts(path, &code.start_count) : NULL;
    if (!(code.starts = starts)) return collector;
    find_largest_callee(&code, exported, 0, &collector);
    VG_(free)(starts);
    return collector;
}
