/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A table keyed by two pointers. It is asked at most calls, for which Valgrind's are too slow. */
#include "calls.h"

#define FIRST_CAPACITY 4096

static Pair *slot_for(const Pairs *pairs, const void *first, const void *second) {
    ULong hash = ((UWord)first * 0x9E3779B97F4A7C15ULL + (UWord)second) * 0xD6E8FEB86659FD93ULL;
    for (SizeT at = hash >> 32;; at++) {
        Pair *slot = &pairs->slots[at & (pairs->capacity - 1)];
        if (!slot->value || (slot->first == first && slot->second == second)) return slot;
    }
}

void *pairs_find(const Pairs *pairs, const void *first, const void *second) {
    return pairs->slots ? slot_for(pairs, first, second)->value : NULL;
}

static void grow(Pairs *pairs) {
    Pairs old = *pairs;
    pairs->capacity = VG_MAX(2 * old.capacity, FIRST_CAPACITY);
    pairs->slots = VG_(calloc)("counter.pairs", pairs->capacity, sizeof(Pair));
    for (const Pair *pair = old.slots; pair < old.slots + old.capacity; pair++)
        if (pair->value) *slot_for(pairs, pair->first, pair->second) = *pair;
    if (old.slots) VG_(free)(old.slots);
}

void pairs_add(Pairs *pairs, const void *first, const void *second, void *value) {
    if (2 * ++pairs->used > pairs->capacity) grow(pairs);
    *slot_for(pairs, first, second) = (Pair){first, second, value};
}
