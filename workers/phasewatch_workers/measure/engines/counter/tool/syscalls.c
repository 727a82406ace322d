/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Every system call of the program passes here, where it can be answered or made to wait.
 * Valgrind lets a tool only watch, so the linker's --wrap puts us in between. */
#include "repeat/repeat.h"
#include "runtimes/runtimes.h"

#include "pub_tool_aspacemgr.h"
#include "pub_tool_machine.h"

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

void __wrap_vgPlain_client_syscall(ThreadId thread, UInt reason) {
    static const PtrdiffT ARGUMENTS[] = SYSCALL_ARGUMENTS;
    Syscall call = {thread, reason, register_get(thread, OFFSET_OF(SYSCALL_NUMBER_REGISTER))};
    for (UInt i = 0; i < COUNT_OF(ARGUMENTS); i++)
        call.arguments[i] = register_get(thread, ARGUMENTS[i]);
    if (random_answers(&call)) return;
    if (turns_are_taken) waits_make_call(&call);
    else syscall_make(&call);
}
