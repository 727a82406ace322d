/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The program's code: which function it belongs to, and what the counter adds to it. */
#ifndef CODE_H
#define CODE_H

#include "symbols/symbols.h"

/* functions.c */

Extent functions_find(Addr address);
Function *functions_unknown_generated(void);
void functions_note_pages(Addr address, UInt size_bytes);
void functions_find_executable(void);
void functions_report(void);

/* reach.c */

/* The byte that this code is to set when it runs. NULL where nobody asks whether it did. */
UChar *reach_flag(const Extent *extent, Addr start, Addr end);
void reach_report(void);
void reach_forget(void);

/* entering.c */

void stack_start_program(ThreadId thread);
void stack_enter(const Registers *registers, Function *function);
void stack_after_return(const Registers *registers);
void stack_after_jump(const Registers *registers);
void stack_after_tail_jump(const Registers *registers); /* which pops no return address */

/* instrument.c */

IRSB *instrument_block(VgCallbackClosure *closure, IRSB *in, const VexGuestLayout *layout,
                       const VexGuestExtents *extents, const VexArchInfo *host,
                       IRType guest_word, IRType host_word);

#endif
