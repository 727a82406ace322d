/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the counter knows of the runtimes of particular languages. */
#ifndef RUNTIMES_H
#define RUNTIMES_H

#include "symbols/symbols.h"

/* source_functions.c */

/* One that an interpreter runs. `file` may be NULL, and `line` 0. */
Function *source_function(const HChar *full, const HChar *bare, const HChar *file, Long line);

/* runtimes.c */

void runtime_start(RuntimeKind kind);
void runtime_set_up(ThreadId thread);
void runtime_report(void);
/* The function that begins: a script's, where this one only starts that. */
Function *runtime_enter(const Registers *registers, Function *function);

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

/* v8.c */

void v8_note_opened(const HChar *path, Int descriptor);
void v8_note_written(Int descriptor, const HChar *text, SizeT size_bytes);
Function *v8_function_starting_at(Addr address); /* or NULL */

#endif
