/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the counter knows of the runtimes of particular languages. */
#ifndef RUNTIMES_H
#define RUNTIMES_H

#include "symbols/symbols.h"

/* source_functions.c */

/* One that an interpreter runs. `file` may be NULL, and `line` 0. */
Function *source_function(const HChar *full, const HChar *bare, const HChar *file, Long line);
/* The one that the runtime knows by this address. `find` is asked only once. */
Function *source_function_at(Addr address, Function *(*find)(Addr));

/* runtimes.c */

void runtime_start(const Elf *executable);
void runtime_set_up(ThreadId thread);
void runtime_report(void);
/* The function that begins: a script's, where this one only starts that. */
Function *runtime_enter(const Registers *registers, Function *function);

/* heaps.c */

extern Bool heaps_are_split_by_phase; /* so they must be settled before the phase changes */
void heaps_enter(const Registers *registers, const Function *function);
void heaps_settle(ThreadId thread);
void heaps_after_pause(ThreadId thread);
void heaps_note_thread(ThreadId thread);
void heaps_end_thread(ThreadId thread);
void heaps_keep_only(ThreadId thread);
void heaps_report(void);

/* startup.c */

void startup_read(ThreadId thread);
void startup_add_argument(const HChar *argument);
/* Puts the value before the variable's own. Without a separator, its own stays. */
Bool startup_set_variable(const HChar *name, const HChar *value, const HChar *separator);
void startup_write(ThreadId thread);

/* java.c */

void java_find_layout(const HChar *path, Addr bias);
Bool java_is_method_entry(Addr address);
Function *java_function_of(Addr method);
void java_note_compiled(Addr method, Addr code);
/* The method whose entry is there, or NULL. It lowers `next_entry` to the one after that. */
Function *java_compiled_at(Addr address, Addr *next_entry);
Bool java_counts_bytes(void);
ULong java_threads_bytes(Addr thread);

/* v8.c */

void v8_note_opened(const HChar *path, Int descriptor);
void v8_note_written(Int descriptor, const HChar *text, SizeT size_bytes);
Function *v8_function_starting_at(Addr address); /* or NULL */

#endif
