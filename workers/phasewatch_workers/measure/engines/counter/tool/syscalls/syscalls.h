/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the counter does before and after the program's system calls. */
#ifndef SYSCALLS_H
#define SYSCALLS_H

#include "base/base.h"

/* paths.c */

void paths_note_use(const HChar *path);
void paths_after_syscall(UInt number, const UWord *arguments, SysRes result);

/* clock.c */

extern Bool clock_was_read;
void clock_start(void);
void clock_forget_waits(void);
void clock_before_syscall(ThreadId thread, UInt number, const UWord *arguments);
void clock_after_syscall(ThreadId thread, UInt number, const UWord *arguments, SysRes result);

#endif
