/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Getting from one of VEX's blocks to the next sooner. See translation.c on --wrap. */
#include "shortcuts/shortcuts.h"

/* Looking in vain for a translation means probing every sector of the table. The core always
 * looks before it translates, so an address that it never asked for has none. */
#define ASKED_BITS 23

extern Bool __real_vgPlain_search_transtab(Addr *, void *, void *, Addr, Bool);

Bool __wrap_vgPlain_search_transtab(Addr *code, void *sector, void *entry, Addr address,
                                    Bool update_cache) {
    static UChar asked[(1 << ASKED_BITS) / 8];
    UWord bit = (address ^ address >> ASKED_BITS) & ((1 << ASKED_BITS) - 1);
    UChar *byte = &asked[bit / 8], mask = 1 << bit % 8;
    if (*byte & mask)
        return __real_vgPlain_search_transtab(code, sector, entry, address, update_cache);
    *byte |= mask;
    return False;
}

/* A compiler becomes tens of megabytes of translated code, too much for the TLB in small pages.
 * The areas for that code are above this size, and Valgrind's thread stacks are below it. */
#define HUGE_PAGES_FROM_BYTES (8 << 20)
#define ADVISE_HUGE_PAGES 14

extern SysRes __real_vgPlain_am_mmap_anon_float_valgrind(SizeT size_bytes);

SysRes __wrap_vgPlain_am_mmap_anon_float_valgrind(SizeT size_bytes) {
    SysRes area = __real_vgPlain_am_mmap_anon_float_valgrind(size_bytes);
    if (!sr_isError(area) && size_bytes >= HUGE_PAGES_FROM_BYTES)
        kernel_call(__NR_madvise, sr_Res(area), size_bytes, ADVISE_HUGE_PAGES, 0);
    return area;
}
