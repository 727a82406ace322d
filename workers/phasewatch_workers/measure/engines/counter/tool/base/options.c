/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The tool's command line. Phases go by number, so their names never reach the tool. */
#include "base/base.h"

#include "pub_tool_libcprint.h"
#include "pub_tool_options.h"

Options options = {.phase_count = 1, .ns_per_count = 1000};

static void add_pattern(const HChar *argument, const HChar *value, Bool is_phase) {
    HChar *rest;
    Long number = VG_(strtoll10)(value, &rest);
    if (*rest != ':' || number < 0 || number > (is_phase ? 1000000 : 6))
        VG_(fmsg_bad_option)(argument, "Expected NUMBER:GLOB.\n");
    options.patterns = VG_(realloc)("counter.patterns", options.patterns,
                                    (options.pattern_count + 1) * sizeof(Pattern));
    options.patterns[options.pattern_count++] = (Pattern){
        .glob = rest + 1,
        .phase = is_phase ? number : NO_PHASE,
        .size_argument = is_phase ? 0 : number,
    };
    if (is_phase && number >= options.phase_count) options.phase_count = number + 1;
}

static void add_folder(Folders *folders, const HChar *path) {
    folders->items =
        VG_(realloc)("counter.paths", folders->items, (folders->count + 1) * sizeof path);
    folders->items[folders->count++] = path;
}

static void add_trigger(const HChar *argument, const HChar *glob, Bool is_caller) {
    if (options.trigger_count == (is_caller ? 0 : MAX_TRIGGERS))
        VG_(fmsg_bad_option)(argument, "Expected 1 to %d triggers.\n", MAX_TRIGGERS);
    if (is_caller) options.triggers[options.trigger_count - 1].caller = glob;
    else options.triggers[options.trigger_count++].callee = glob;
}

Bool options_read(const HChar *argument) {
    const HChar *value;
    if VG_STR_CLO (argument, "--report-prefix", options.report_prefix) {}
    else if VG_STR_CLO (argument, "--phase", value) add_pattern(argument, value, True);
    else if VG_STR_CLO (argument, "--allocator", value) add_pattern(argument, value, False);
    else if VG_BOOL_CLO (argument, "--interpreted", options.interpreted) {}
    else if VG_BOOL_CLO (argument, "--stopwatch", options.has_stopwatch) {}
    else if VG_STR_CLO (argument, "--trigger", value) add_trigger(argument, value, False);
    else if VG_STR_CLO (argument, "--trigger-within", value) add_trigger(argument, value, True);
    else if VG_XACT_CLO (argument, "--clock=instructions", options.clock, CLOCK_IS_INSTRUCTIONS) {}
    else if VG_XACT_CLO (argument, "--clock=allocations", options.clock, CLOCK_IS_ALLOCATIONS) {}
    else if VG_XACT_CLO (argument, "--clock=allocated-bytes", options.clock, CLOCK_IS_BYTES) {}
    else if VG_BINT_CLO (argument, "--ns-per-count", options.ns_per_count, 1, 1000000000) {}
    else if VG_BINT_CLO (argument, "--clock-pace", options.clock_pace, 1, 1000) {}
    else if VG_INT_CLO (argument, "--seed", options.seed) {}
    else if VG_INT_CLO (argument, "--stream", options.stream) {}
    else if VG_BINT_CLO (argument, "--cores", options.cores, 1, 1024) {}
    else if VG_STR_CLO (argument, "--own-path", value) add_folder(&options.own_paths, value);
    else if VG_STR_CLO (argument, "--reach-path", value) add_folder(&options.reach_paths, value);
    else if VG_BOOL_CLO (argument, "--source-functions", options.source_functions) {}
    else if VG_BOOL_CLO (argument, "--functions", options.functions) {}
    else if VG_BOOL_CLO (argument, "--calls", options.calls) {}
    else if VG_STR_CLO (argument, "--lines-path", options.lines_path) {}
    else if VG_BOOL_CLO (argument, "--heap", options.heap) {}
    else if VG_BOOL_CLO (argument, "--pages", options.pages) {}
    else if VG_BOOL_CLO (argument, "--readings", options.readings) {}
    else return False;
    return True;
}

void options_print_usage(void) {
    VG_(printf)(
        "    --report-prefix=PATH   append the counts to PATH.PID.counts (required)\n"
        "    --phase=N:GLOB         matching functions start phase N\n"
        "    --allocator=N:GLOB     matching functions allocate; argument N is the size\n"
        "    --interpreted=no|yes   turn a runtime's JIT off [no]\n"
        "    --stopwatch=no|yes     cut the report into laps where the program says so [no]\n"
        "    --trigger=GLOB         also at the first clock call after such a function's call\n"
        "    --trigger-within=GLOB  but only where such a function makes that call\n"
        "    --clock=instructions|allocations|allocated-bytes   answer clock calls with this\n"
        "    --ns-per-count=N       the speed of that clock [1000]\n"
        "    --clock-pace=N         with a seed, each instruction takes N ns\n"
        "    --seed=N --stream=0    make the run repeat, unless N is 0 [0]\n"
        "    --cores=N              the program sees so many, and no more run at once\n"
        "    --own-path=PATH        say whether a file there was run or opened\n"
        "    --reach-path=PATH      list the code there that ran, and the files opened there\n"
        "    --source-functions=no|yes   have an interpreter show its functions [no]\n"
        "    --functions=no|yes     count each function's own instructions [no]\n"
        "    --calls=no|yes         record the call graph and the call tree [no]\n"
        "    --lines-path=PATH      with that, count the code of the files there by address\n"
        "    --heap=no|yes          find the peak of live heap bytes [no]\n"
        "    --readings=no|yes      log the counts at each reading of that clock [no]\n"
        "    --pages=no|yes         list the executable's code pages that ran [no]\n");
}
