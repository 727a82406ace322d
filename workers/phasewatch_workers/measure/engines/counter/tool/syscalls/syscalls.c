/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Every system call of the program passes here, where it can be answered or made to wait.
 * Valgrind lets a tool only watch, so the linker's --wrap puts us in between. */
#include "calls/calls.h"
#include "phases/phases.h"
#include "repeat/repeat.h"
#include "syscalls/syscalls.h"

static Bool is_a_wake(const Syscall *call) {
    UInt operation = call->arguments[1] & ~(VKI_FUTEX_PRIVATE_FLAG | VKI_FUTEX_CLOCK_REALTIME);
    return call->number == __NR_futex
           && (operation == VKI_FUTEX_WAKE || operation == VKI_FUTEX_WAKE_BITSET);
}

void __wrap_vgPlain_client_syscall(ThreadId thread, UInt reason) {
    static const PtrdiffT ARGUMENTS[] = SYSCALL_ARGUMENTS;
    Syscall call = {thread, reason, register_get(thread, OFFSET_OF(SYSCALL_NUMBER_REGISTER))};
    for (UInt i = 0; i < COUNT_OF(ARGUMENTS); i++)
        call.arguments[i] = register_get(thread, ARGUMENTS[i]);
    struct vg_stat file = {0};
    if (is_reading(call.number) || is_writing(call.number)) VG_(fstat)(call.arguments[0], &file);
    if (syscall_counts(&call, &file)) tally_system_call();
    if (random_answers(&call) || cores_answer(&call)) return;
    turns_released = 0;
    if (turns_are_taken) waits_make_call(&call);
    else syscall_make(&call);
    Long result = register_get(thread, OFFSET_OF(RESULT_REGISTER));
    if (VKI_S_ISFIFO(file.mode) && result > 0)
        relatives_note_pipe(is_writing(call.number), file.ino, result);
    if (options.calls && turns_released && is_a_wake(&call)) calls_note_release(turns_released);
}
