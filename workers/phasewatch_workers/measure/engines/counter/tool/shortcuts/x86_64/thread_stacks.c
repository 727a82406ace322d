/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The stack that Valgrind gives each thread for its own work. The core would fill all of it with a
 * pattern, to tell how much is left. That is a fifth of a process's start, and megabytes for each
 * thread. The guard below it still stops an overflow. See ../translation.c on --wrap. */
#include "shortcuts/shortcuts.h"

#define GUARD_BYTES (2 * VKI_PAGE_SIZE)
#define ALIGNMENT_BYTES 32

extern Word VG_(clo_valgrind_stacksize);
extern SysRes VG_(am_mmap_anon_float_valgrind)(SizeT size_bytes);
extern Bool VG_(am_notify_mprotect)(Addr start, SizeT size_bytes, UInt access);

static Bool guard(Addr start) {
    if (kernel_call(__NR_mprotect, start, GUARD_BYTES, VKI_PROT_NONE, 0) < 0) return False;
    VG_(am_notify_mprotect)(start, GUARD_BYTES, VKI_PROT_NONE);
    return True;
}

void *__wrap_vgPlain_am_alloc_VgStack(Addr *initial_sp) {
    SysRes mapped = VG_(am_mmap_anon_float_valgrind)(VG_(clo_valgrind_stacksize) + 2 * GUARD_BYTES);
    Addr start = sr_Res(mapped), top = start + GUARD_BYTES + VG_(clo_valgrind_stacksize);
    if (sr_isError(mapped) || !guard(start) || !guard(top)) return NULL;
    *initial_sp = top - ALIGNMENT_BYTES;
    return (void *)start;
}

SizeT __wrap_vgPlain_am_get_VgStack_unused_szB(const void *stack, SizeT limit) { return limit; }
