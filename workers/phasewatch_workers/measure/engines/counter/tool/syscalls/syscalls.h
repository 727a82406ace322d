/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the counter does before and after the program's system calls. */
#ifndef SYSCALLS_H
#define SYSCALLS_H

#include "symbols/symbols.h"

#include "pub_tool_libcfile.h"

/* counting.c */

Bool is_reading(UWord number);
Bool is_writing(UWord number);
/* `file` is what it reads or writes, and otherwise all zero. */
Bool syscall_counts(const Syscall *call, const struct vg_stat *file);

/* cores.c */

Bool cores_answer(const Syscall *call);

/* relatives.c */

void relatives_note_pipe(Bool is_written, ULong pipe, ULong bytes);
void relatives_after_syscall(UInt number, const UWord *arguments, UWord result);
void relatives_report(void);
void relatives_forget(void);

/* stopwatch.c */

void stopwatch_describe(Function *function, const Name *name);
void stopwatch_enter(const Function *function, const Function *caller);
void stopwatch_mark(const HChar *action);
Bool stopwatch_ends_lap(ThreadId thread, UInt number);

/* paths.c */

void paths_resolve_executable(void);
void paths_note_use(const HChar *path);
void paths_after_syscall(UInt number, const UWord *arguments, SysRes result);

/* clock.c */

extern Bool clock_was_read;
Bool reads_clock(UInt number);
void clock_start(void);
void clock_forget_waits(void);
void clock_before_syscall(ThreadId thread, UInt number, const UWord *arguments);
void clock_after_syscall(ThreadId thread, UInt number, const UWord *arguments, SysRes result);

#endif
