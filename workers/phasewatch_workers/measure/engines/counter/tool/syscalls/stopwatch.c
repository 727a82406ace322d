/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Noticing where a benchmark's harness works its stopwatch. The report is then cut at the harness's
 * own reading of the clock, and laps.py keeps the parts that were timed. */
#include "syscalls/syscalls.h"

#include "pub_tool_threadstate.h"

#define MAX_LAPS 20000

static ThreadId awaited_thread = VG_INVALID_THREADID;
static Bool is_marked;

void stopwatch_describe(Function *function, const Name *name) {
    for (Int i = 0; i < options.trigger_count && !name->is_cold_part; i++) {
        const Trigger *trigger = &options.triggers[i];
        if (name_matches(name, trigger->callee)) function->triggers |= 1u << i;
        if (trigger->caller && name_matches(name, trigger->caller))
            function->triggers_as_caller |= 1u << i;
    }
}

void stopwatch_enter(const Function *function, const Function *caller) {
    for (Int i = 0; i < options.trigger_count; i++) {
        Bool is_from_there = !options.triggers[i].caller || caller->triggers_as_caller >> i & 1;
        if (!(function->triggers >> i & 1 && is_from_there)) continue;
        report_line("stopwatch %d", i);
        awaited_thread = VG_(get_running_tid)();
    }
}

void stopwatch_mark(const HChar *action) {
    HChar *printable = printable_copy(action);
    report_line("stopwatch %s", printable);
    VG_(free)(printable);
    is_marked = True;
}

Bool stopwatch_ends_lap(ThreadId thread, UInt number) {
    static UInt laps;
    if (!is_marked && !(thread == awaited_thread && reads_clock(number))) return False;
    awaited_thread = VG_INVALID_THREADID;
    is_marked = False;
    if (laps++ == MAX_LAPS) report_line("stopwatch overflow");
    return laps <= MAX_LAPS;
}
