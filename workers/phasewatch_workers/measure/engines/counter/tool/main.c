/* SPDX-License-Identifier: GPL-2.0-or-later */
/* phasewatch's counter, a Valgrind tool for Linux: the life of a counted process. */
#include "calls/calls.h"
#include "code/code.h"
#include "phases/phases.h"
#include "repeat/repeat.h"
#include "runtimes/runtimes.h"
#include "shortcuts/shortcuts.h"
#include "symbols/symbols.h"
#include "syscalls/syscalls.h"

#include "pub_tool_libcassert.h"
#include "pub_tool_libcprint.h"
#include "pub_tool_libcproc.h"
#include "pub_tool_machine.h"
#include "pub_tool_options.h"
#include "pub_tool_threadstate.h"

static UInt thread_count;
static ThreadId newest_thread;
static Bool is_fork;

/* The count is handed to each thread as it runs and taken back after. So it is the process's,
 * and neither a new thread's copy of the registers nor a signal's return can disturb it. */
static void thread_runs(ThreadId thread, ULong blocks_done) {
    turns_before_running(thread);
    VG_(set_shadow_regs_area)(thread, 1, COUNT_OFFSET, sizeof(ULong),
                              (const UChar *)&process_tally.instructions);
    switch_to_thread(thread);
}

static void thread_pauses(ThreadId thread, ULong blocks_done) {
    VG_(get_shadow_regs_area)(thread, (UChar *)&process_tally.instructions, 1, COUNT_OFFSET,
                              sizeof(ULong));
}

static void thread_created(ThreadId parent, ThreadId child) {
    if (++thread_count > 1) turns_start(!clock_was_read);
    newest_thread = child;
    switch_reset_thread(child);
    turns_add_thread(child, parent);
}

static void thread_begins(ThreadId thread) {
    forget_thread_pointer(thread);
    if (shortcuts_prepare_thread) shortcuts_prepare_thread(thread);
    if (thread_count == 1) {
        runtime_set_up(thread);
        stack_start_program(thread);
    }
    heaps_note_thread(thread);
    turns_await(thread);
}

static void thread_ends(ThreadId thread) {
    if (thread == VG_(get_running_tid)()) heaps_end_thread(thread);
    turns_remove_thread(thread);
}

/* In one of VEX's blocks, the count is added and the registers are saved only at its end. */
static void signal_caught(ThreadId thread, Int signal, Bool is_on_other_stack) {
    static Bool is_reported;
    turns_note_delivery();
    if (is_reported || (signal != VKI_SIGSEGV && signal != VKI_SIGBUS && signal != VKI_SIGFPE))
        return;
    is_reported = True;
    report_line("fault");
}

static void announce(const HChar *event) {
    report_line("%s", event);
    report_flush();
}

static void announce_start(void) {
    readings_start();
    relatives_forget();
    announce("start");
}

static void report_and_announce(const HChar *event) {
    readings_end();
    heaps_settle(VG_(get_running_tid)());
    tally_report();
    relatives_report();
    if (options.calls) calls_report();
    heaps_report();
    functions_report();
    reach_report();
    sizes_report();
    runtime_report();
    if (turns_are_taken) report_line("turns");
    report_line("threads %u", thread_count);
    announce(event);
}

/* What was counted before the fork is the parent's to report. */
static void forked(ThreadId thread) {
    is_fork = True;
    thread_count = 1;
    heaps_keep_only(thread);
    tally_reset_phases();
    for (Function *function = functions_that_ran; function; function = function->next)
        function->instructions = 0;
    if (options.calls) calls_reset();
    reach_forget();
    sizes_forget_blocks();
    clock_forget_waits();
    random_in_child();
    turns_keep_only(thread);
    own_clocks_restart(thread);
    report_discard();
    announce_start();
}

static Bool is_exec(UInt number) { return number == __NR_execve || number == __NR_execveat; }

static void before_syscall(ThreadId thread, UInt number, UWord *arguments, UInt argument_count) {
    if (is_exec(number)) {
        report_and_announce("exec");
        random_before_exec();
    }
    clock_before_syscall(thread, number, arguments);
}

static void after_syscall(ThreadId thread, UInt number, UWord *arguments, UInt argument_count,
                          SysRes result) {
    if (is_exec(number)) { /* It failed, so this program goes on. */
        own_clocks_restart(thread);
        announce_start();
    }
    clock_after_syscall(thread, number, arguments, result);
    paths_after_syscall(number, arguments, result);
    if (stopwatch_ends_lap(thread, number)) {
        report_and_announce("end");
        own_clocks_restart(thread);
        announce_start();
    }
    if (sr_isError(result)) return;
    relatives_after_syscall(number, arguments, sr_Res(result));
    if (number == __NR_write) v8_note_written(arguments[0], (HChar *)arguments[1], sr_Res(result));
    if (number != __NR_clone || !(arguments[0] & VKI_CLONE_THREAD)) return;
    UWord cleared =
        arguments[0] & VKI_CLONE_CHILD_CLEARTID ? arguments[CLONE_CHILD_ID_ARGUMENT] : 0;
    turns_note_clone(newest_thread, sr_Res(result), (UInt *)cleared);
}

static void finish(Int exit_status) {
    if (!is_fork) stack_report_open_phases();
    report_and_announce("end");
}

static void start(void) {
    if (!options.report_prefix) {
        VG_(fmsg)("the counter needs --report-prefix\n");
        VG_(exit)(1);
    }
    /* Chasing merges branches, and so counts instructions that never ran. Without it a called
     * function also always starts a block, where its registers are up to date. */
    VG_(clo_vex_control).guest_chase = False;
    own_clocks_start();
    tally_start();
    switch_start();
    random_start();
    clock_start();
    announce_start();
    paths_resolve_executable();
    functions_find_executable();
}

static void print_no_debug_usage(void) {}

static void register_tool(void) {
    VG_(details_name)("phasewatch");
    VG_(details_version)(NULL);
    VG_(details_description)("instructions and allocations per phase");
    VG_(details_copyright_author)("Licensed under the GNU GPL, version 2 or later.");
    VG_(details_bug_reports_to)("phasewatch's issue tracker");
    VG_(details_avg_translation_sizeB)(256);
    VG_(clo_vex_control).iropt_level = 1;
    VG_(clo_vex_control).iropt_register_updates_default = VexRegUpdSpAtMemAccess;

    VG_(basic_tool_funcs)(start, instrument_block, finish);
    VG_(needs_command_line_options)(options_read, options_print_usage, print_no_debug_usage);
    VG_(needs_syscall_wrapper)(before_syscall, after_syscall);
    VG_(track_start_client_code)(thread_runs);
    VG_(track_stop_client_code)(thread_pauses);
    VG_(track_pre_thread_ll_create)(thread_created);
    VG_(track_pre_thread_first_insn)(thread_begins);
    VG_(track_pre_thread_ll_exit)(thread_ends);
    VG_(track_new_mem_startup)(sizes_note_mapping);
    VG_(track_new_mem_mmap)(sizes_note_mapping);
    VG_(track_new_mem_brk)(sizes_note_break);
    VG_(track_copy_mem_remap)(sizes_note_remapping);
    VG_(track_pre_deliver_signal)(signal_caught);
    VG_(atfork)(random_before_fork, NULL, forked);
}

VG_DETERMINE_INTERFACE_VERSION(register_tool)
