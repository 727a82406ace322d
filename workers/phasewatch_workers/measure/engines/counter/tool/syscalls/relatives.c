/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where a process lets another go on, or waits for one. Processes run side by side at a pace of
 * their own, so replay.py works out afterwards how they would have met. */
#include "repeat/repeat.h"
#include "syscalls/syscalls.h"

#define MAX_PIPE_STEPS 50000
/* Uses of one pipe are one step, while they lie within this part of the run so far. */
#define JOINED_PART 1000
enum { DOES_NOT_BLOCK = 1, LEAVES_CHILD = 0x1000000, ONE_PROCESS = 1, ONE_DESCRIPTOR = 3 };

static struct {
    const HChar *event;
    ULong pipe, bytes, since;
} joined;
static UInt pipe_steps;

static void report_joined(void) {
    if (joined.bytes) report_line("more %llu", joined.bytes);
    joined.event = NULL;
    joined.bytes = 0;
}

static void report_step(const HChar *event, ULong channel, ULong amount) {
    report_joined();
    own_clocks_report_step(event, channel, amount, False);
}

void relatives_note_pipe(Bool is_written, ULong pipe, ULong bytes) {
    const HChar *event = is_written ? "write" : "read";
    ULong now = process_tally.instructions;
    if (event == joined.event && pipe == joined.pipe && now - joined.since < now / JOINED_PART) {
        joined.bytes += bytes;
    } else if (pipe_steps++ < MAX_PIPE_STEPS) {
        report_step(event, pipe, bytes);
        joined.event = event, joined.pipe = pipe, joined.since = now;
    }
}

/* One that polls, or has threads that wait, takes whichever child ends first. */
static void note_reaped(ULong child, Bool is_named, UWord flags) {
    Bool is_chosen = is_named && !(flags & DOES_NOT_BLOCK) && !turns_are_taken;
    if (child && !(flags & LEAVES_CHILD)) report_step(is_chosen ? "wait" : "wait-any", child, 1);
}

void relatives_after_syscall(UInt number, const UWord *arguments, UWord result) {
    Bool is_fork = number == __NR_fork || number == __NR_vfork
                   || (number == __NR_clone && !(arguments[0] & VKI_CLONE_THREAD));
    if (is_fork && result) report_step("fork", result, 1);
    if (number == __NR_wait4) note_reaped(result, (Int)arguments[0] > 0, arguments[2]);
    if (number == __NR_waitid && is_readable(arguments[2], sizeof(vki_siginfo_t)))
        note_reaped(((const vki_siginfo_t *)arguments[2])->_sifields._sigchld._pid,
                    arguments[0] == ONE_PROCESS || arguments[0] == ONE_DESCRIPTOR, arguments[3]);
}

void relatives_report(void) {
    report_joined();
    own_clocks_report_step("end", 0, 0, True);
}

void relatives_forget(void) {
    joined.event = NULL;
    joined.bytes = pipe_steps = 0;
}
