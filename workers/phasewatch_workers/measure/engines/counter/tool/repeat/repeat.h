/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What makes a seeded run repeat: its random numbers, its clock and its threads' turns. */
#ifndef REPEAT_H
#define REPEAT_H

#include "base/base.h"

#define NEVER (~0ULL)

/* random.c */

void random_start(void);
ULong random_mix(ULong value);
Bool random_answers(const Syscall *call);
void random_note_opened(const HChar *path, Int descriptor);
void random_before_fork(ThreadId thread);
void random_in_child(void);
void random_before_exec(void);
ULong random_for_instruction(void);

/* timeline.c */

extern ULong timeline_grain; /* a shorter time need not be drawn by itself */
void timeline_add(ThreadId thread, ULong from, ULong to, Int phase);
void timeline_report(void);
void timeline_clear(void);

/* own_clocks.c */

void own_clocks_start(void);
void own_clocks_restart(ThreadId thread); /* for the report of a new program */
void own_clocks_switch(Int phase, Part part);
void own_clocks_report_step(const HChar *event, ULong channel, ULong amount, Bool is_last);
void own_clock_begin(ThreadId thread, ThreadId parent);
/* From now on the instructions pass on this thread's. */
void own_clock_tick(ThreadId thread, UInt threads_that_can_go);
void own_clock_catch_up(ThreadId thread, ThreadId source, ULong time);
ULong own_clock_time(ThreadId thread);
ULong own_clock_instructions_in(ULong time);
ThreadId own_clock_latest(void);

/* pace.c. `waits` is how many have begun so far, in all threads. */

void pace_begin(ThreadId thread);
ULong pace_lead(ULong now);
void pace_note_pause(ThreadId thread, ULong waits);
void pace_note_turn(ThreadId thread, ULong waits);
ULong pace_wake(ThreadId thread, ULong waiting_since, ThreadId waker); /* how long it waited */
void pace_spin(ThreadId thread, ThreadId other, ULong until);

/* steady_clock.c: one nanosecond passes for each instruction of the critical path. */

extern Bool clock_is_steady;
void steady_clock_start(Bool is_unread);
ULong steady_now_ns(void);
ULong steady_reading_ns(Int clock);
ULong steady_deadline_ns(Int clock, ULong reading_ns);
ULong steady_deadline_in(ULong duration_ns);
ULong steady_own_time_at(ULong moment_ns);
void steady_skip_to(ULong moment_ns);

/* timers.c */

Bool timers_answer(const Syscall *call);
void timers_fire(void);
ULong timers_next_ns(void);
void timers_forget(void);

/* What a thread waits for. Any one of these ends the wait. */
typedef struct {
    ULong deadline_ns;
    const UInt *futex;
    UInt futex_value, futex_bits;
    struct vki_pollfd *descriptors;
    UInt descriptor_count;
} Awaited;

typedef enum { WAIT_FULFILLED, WAIT_TIMED_OUT, WAIT_SIGNALLED } WaitEnd;

/* turns.c */

extern Bool turns_are_taken;
extern ULong turn_ends_at;     /* by the process's count */
extern ULong turns_released;   /* how long the threads that the last call woke had waited */
extern UWord turns_spin_seen;  /* set by the program's `pause` instructions */
void turns_start(Bool is_clock_unread);
void turns_add_thread(ThreadId thread, ThreadId parent);
void turns_remove_thread(ThreadId thread);
void turns_keep_only(ThreadId thread);
void turns_await(ThreadId thread);
void turns_before_running(ThreadId thread);
void turns_look_again(void); /* the call may have let a thread go on */
WaitEnd turns_wait(ThreadId thread, const Awaited *awaited);
UInt turns_wake(const UInt *futex, UInt bits, UInt at_most);
void turns_note_clone(ThreadId child, Int kernel_id, UInt *cleared_at_exit);
void turns_note_signal(Int kernel_id);
void turns_note_delivery(void);
void turns_wake_all_for_exit(void);
/* The call may block in the kernel. If it surely does, the others go on meanwhile. */
Long turns_call_kernel(const Syscall *call, Bool surely_blocks);

/* waits.c */

void waits_make_call(const Syscall *call);

#endif
