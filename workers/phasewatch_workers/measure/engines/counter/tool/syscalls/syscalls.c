/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Every system call of the program passes here, where it can be answered or made to wait.
 * Valgrind lets a tool only watch, so the linker's --wrap puts us in between. */
#include "repeat/repeat.h"
#include "syscalls/syscalls.h"

void __wrap_vgPlain_client_syscall(ThreadId thread, UInt reason) {
    static const PtrdiffT ARGUMENTS[] = SYSCALL_ARGUMENTS;
    Syscall call = {thread, reason, register_get(thread, OFFSET_OF(SYSCALL_NUMBER_REGISTER))};
    for (UInt i = 0; i < COUNT_OF(ARGUMENTS); i++)
        call.arguments[i] = register_get(thread, ARGUMENTS[i]);
    if (random_answers(&call)) return;
    if (turns_are_taken) waits_make_call(&call);
    else syscall_make(&call);
}
