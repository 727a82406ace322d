/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The functions that an interpreter runs, and what each means to the request. */
#include "calls/calls.h"
#include "runtimes/runtimes.h"

#include "pub_tool_libcprint.h"
#include "pub_tool_wordfm.h"

static Int phase_of_source_function(const HChar *full, const HChar *bare, const HChar *file,
                                    const HChar *placed) {
    Int phase = NO_PHASE;
    for (Int i = options.pattern_count - 1; i >= 0; i--) {
        const Pattern *pattern = &options.patterns[i];
        Bool names_file = placed && VG_(strchr)(pattern->glob, ':');
        Name name = names_file ? (Name){placed, placed} : (Name){full, bare};
        if (pattern->phase == NO_PHASE || !name_matches(&name, pattern->glob)) continue;
        Bool is_file = placed && glob_is_whole_file(pattern->glob);
        const HChar *slash = is_file ? VG_(strrchr)(file, '/') : NULL;
        report_line("match %d %s", i, slash ? slash + 1 : full);
        phase = pattern->phase;
    }
    return phase;
}

Function *source_function(const HChar *full, const HChar *bare, const HChar *file, Long line) {
    Function *function = function_new(GENERATED_CODE, NULL);
    HChar placed[2 * VKI_PATH_MAX];
    if (file) VG_(snprintf)(placed, sizeof placed, "%s:%s", file, full);
    if (options.reach_paths.count) {
        HChar *printable = printable_copy(file ? placed : full);
        report_line("entered %lld %s", VG_MAX(line, 0), printable);
        VG_(free)(printable);
    }
    function->phase = phase_of_source_function(full, bare, file, file ? placed : NULL);
    /* Nothing tells one function without a name from the next. */
    function->starts_call = options.calls && *full != '(';
    Name name = {file ? placed : full, bare};
    if (function->starts_call) function->callee = calls_callee_named(name, file, 0);
    return function;
}

Function *source_function_at(Addr address, Function *(*find)(Addr)) {
    static WordFM *functions;
    static struct {
        Addr address;
        UWord function;
    } recent[4096], *slot;
    slot = &recent[address / sizeof(Addr) % COUNT_OF(recent)];
    if (slot->address == address && slot->function) return (Function *)slot->function;
    if (!functions) functions = VG_(newFM)(VG_(malloc), "counter.sources", VG_(free), NULL);
    if (!VG_(lookupFM)(functions, NULL, &slot->function, address))
        VG_(addToFM)(functions, address, slot->function = (UWord)find(address));
    slot->address = address;
    return (Function *)slot->function;
}
