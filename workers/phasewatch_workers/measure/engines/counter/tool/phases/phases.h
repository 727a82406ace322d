/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Charging instructions, allocations and the heap to the phase that the program is in. */
#ifndef PHASES_H
#define PHASES_H

#include "stacks/stacks.h"

/* heap.c */

void heap_apply(const AllocatorCall *call, UWord result);
ULong heap_take_recent_peak_bytes(void); /* the most that was live since the last call */

/* sizes.c */

void sizes_note_mapping(Addr start, SizeT size_bytes, Bool, Bool, Bool, ULong);
void sizes_note_break(Addr start, SizeT size_bytes, ThreadId thread);
void sizes_note_remapping(Addr from, Addr to, SizeT size_bytes);
void sizes_note_block(ULong size_bytes);
void sizes_note_named_call(Function *allocator, ULong size_bytes);
void sizes_forget_blocks(void);
void sizes_report(void);

/* tally.c */

void tally_start(void);
void tally_switch(Int phase, Bool in_allocator, Part part);
void tally_mark(const HChar *name);
void tally_allocation(ULong size_bytes);
void tally_system_call(void);
void tally_allocator_call(ULong size_bytes);
void tally_collected_bytes(ULong size_bytes);
void tally_reset_phases(void);
void tally_report(void);

/* readings.c */

void readings_start(void);
void readings_add(Long clock_ns);
void readings_end(void);

/* stack.c */

void stack_clear(Stack *stack);
void stack_top_changed(void);
void stack_report_open_phases(void);

/* switches.c */

void switch_start(void);
void switch_reset_thread(ThreadId thread);
void switch_to_thread(ThreadId thread);
void switch_to_goroutine(Addr goroutine, Addr stack_low, Addr stack_high);
void switch_to_threads_stack(void);
void switch_expect_move(void);
void switch_after_load(const Registers *registers, Addr from, Addr to, UWord is_sure);
void switch_after_return(Addr sp);
Bool instruction_may_switch_stacks(Addr address);

#endif
