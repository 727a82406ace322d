/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The program's memory and registers, and calls to the kernel. */
#include "base/base.h"

#include "pub_tool_aspacemgr.h"
#include "pub_tool_clientstate.h"
#include "pub_tool_libcproc.h"
#include "pub_tool_machine.h"
#include "pub_tool_threadstate.h"

#include <elf.h>

Bool is_readable(UWord address, SizeT size_bytes) {
    return VG_(am_is_valid_for_client)(address, size_bytes, VKI_PROT_READ);
}

Bool is_writable(UWord address, SizeT size_bytes) {
    return VG_(am_is_valid_for_client)(address, size_bytes, VKI_PROT_READ | VKI_PROT_WRITE);
}

const HChar *readable_text(UWord address) {
    for (const HChar *at = (const HChar *)address;; at++) {
        Bool starts_page = (UWord)at == address || (UWord)at % VKI_PAGE_SIZE == 0;
        if (starts_page && !is_readable((UWord)at, 1)) return NULL;
        if (*at == '\0') return (const HChar *)address;
    }
}

UWord word_at(Addr address) { return is_readable(address, 8) ? *(UWord *)address : 0; }

ULong register_get(ThreadId thread, PtrdiffT offset) {
    ULong value;
    VG_(get_shadow_regs_area)(thread, (UChar *)&value, 0, offset, sizeof value);
    return value;
}

void register_set(ThreadId thread, PtrdiffT offset, ULong value) {
    VG_(set_shadow_regs_area)(thread, 0, offset, sizeof value, (const UChar *)&value);
}

void syscall_answer(const Syscall *call, Long result) {
    register_set(call->thread, OFFSET_OF(RESULT_REGISTER), result);
}

Long kernel_call(UWord number, UWord first, UWord second, UWord third, UWord fourth) {
    SysRes result = VG_(do_syscall)(number, first, second, third, fourth, 0, 0, 0, 0);
    return sr_isError(result) ? -(Long)sr_Err(result) : (Long)sr_Res(result);
}

Bool is_ready(struct vki_pollfd *descriptors, UInt count) {
    struct vki_timespec no_time = {0};
    return kernel_call(__NR_ppoll, (UWord)descriptors, count, (UWord)&no_time, 0) != 0;
}

extern void __real_vgPlain_client_syscall(ThreadId thread, UInt reason);

Long syscall_make(const Syscall *call) {
    __real_vgPlain_client_syscall(call->thread, call->reason);
    return register_get(call->thread, OFFSET_OF(RESULT_REGISTER));
}

/* The auxiliary vector follows the environment. */
UWord auxiliary_value(UWord type) {
    HChar **variable = VG_(client_envp);
    while (*variable) variable++;
    for (const Elf64_auxv_t *entry = (void *)(variable + 1); entry->a_type != AT_NULL; entry++)
        if (entry->a_type == type) return entry->a_un.a_val;
    return 0;
}

static Addr *thread_pointers; /* what each thread's was last set to */

void forget_thread_pointer(ThreadId thread) {
    if (!thread_pointers) thread_pointers = VG_(calloc)("counter.bases", VG_N_THREADS, sizeof(Addr));
    thread_pointers[thread] = ~(Addr)0;
}

/* Valgrind keeps it in memory and has no use for the CPU's, which is thus free to match it. */
void match_thread_pointer(ThreadId thread, Addr pointer) {
    if (thread_pointers[thread] != pointer) SET_THREAD_POINTER(thread_pointers[thread] = pointer);
}

ULong call_program(ThreadId thread, Addr function, UWord argument) {
    if (!VG_(am_is_valid_for_client)(function, 1, VKI_PROT_EXEC)) return 0;
    match_thread_pointer(thread, register_get(thread, OFFSET_OF(THREAD_POINTER)));
    return ((ULong(*)(UWord))function)(argument);
}
