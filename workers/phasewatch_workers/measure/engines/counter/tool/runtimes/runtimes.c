/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Setting a program's runtime up for a counted run, and following what its functions do. */
#include "phases/phases.h"
#include "repeat/repeat.h"
#include "runtimes/runtimes.h"

#include "pub_tool_libcprint.h"
#include "pub_tool_libcproc.h"
#include "pub_tool_options.h"

static const HChar *const NAMES[] = {
    [GO] = "Go", [GHC] = "GHC", [JVM] = "JVM", [NODE] = "Node",
    [OCAML] = "OCaml", [PYTHON] = "Python",
};

/* Enough to take the parallel paths, and the same on any machine. */
#define USUAL_CORES 4

typedef enum {
    TO_RUN, TO_REPEAT, TO_SHOW_FUNCTIONS, TO_SHOW_MAGLEVS_FUNCTIONS, TO_INTERPRET, TO_STOP_MAGLEV
} Purpose;

/* With no variable, the value is an argument. `%s` is the counter's folder, `%u` the seed and
 * `%d` the number of cores. */
static const struct {
    RuntimeKind kind;
    Purpose purpose;
    const HChar *value, *variable, *separator;
} SETTINGS[] = {
    {GO, TO_REPEAT, "%d", "GOMAXPROCS"},
    {GO, TO_REPEAT, "gcstoptheworld=1,asyncpreemptoff=1", "GODEBUG", ","},
    {JVM, TO_RUN, "-XX:+UnlockDiagnosticVMOptions -XX:-ImplicitNullChecks",
     "JAVA_TOOL_OPTIONS", " "},
    {JVM, TO_RUN, "-XX:+IgnoreUnrecognizedVMOptions", "JAVA_TOOL_OPTIONS", " "},
    /* Threads wait for the JIT, so the same code is compiled at the same point of each run. */
    {JVM, TO_REPEAT, "-Xbatch -XX:-UsePerfData", "JAVA_TOOL_OPTIONS", " "},
    {JVM, TO_REPEAT, "-XX:ActiveProcessorCount=%d", "JAVA_TOOL_OPTIONS", " "},
    /* This picks the serial collector, and unlike naming it cannot clash with the user's choice. */
    {JVM, TO_REPEAT, "-XX:+NeverActAsServerClassMachine -XX:+TieredCompilation",
     "JAVA_TOOL_OPTIONS", " "},
    {NODE, TO_REPEAT, "--predictable"},
    {NODE, TO_REPEAT, "--predictable-gc-schedule"},
    {NODE, TO_REPEAT, "--hash-seed=1"},
    {NODE, TO_REPEAT, "--random-seed=%u"},
    {NODE, TO_SHOW_FUNCTIONS, "--perf-basic-prof-only-functions"},
    {NODE, TO_SHOW_FUNCTIONS, "--interpreted-frames-native-stack"},
    {NODE, TO_SHOW_FUNCTIONS, "--no-turbo-inlining"},
    {NODE, TO_SHOW_MAGLEVS_FUNCTIONS, "--no-maglev-inlining"},
    {NODE, TO_SHOW_FUNCTIONS, "--logfile=/dev/null"},
    {NODE, TO_SHOW_FUNCTIONS, "--no-logfile-per-isolate"},
    {NODE, TO_INTERPRET, "--no-opt"},
    {NODE, TO_INTERPRET, "--no-sparkplug"},
    {NODE, TO_STOP_MAGLEV, "--no-maglev"},
    {JVM, TO_INTERPRET, "-Xint", "JAVA_TOOL_OPTIONS", " "},
    {PYTHON, TO_REPEAT, "%u", "PYTHONHASHSEED"},
    {PYTHON, TO_SHOW_FUNCTIONS, "%s/python-functions.so", "LD_PRELOAD", ":"},
};

static Bool knows_maglev;

void runtime_start(const Elf *executable) {
    RuntimeKind kind = runtime = executable->runtime;
    knows_maglev = executable->knows_maglev;
    /* These read the clock before they start their first thread. */
    if (kind == GO || kind == GHC || kind == JVM || kind == NODE) turns_start(True);
    if (options.clock_pace) turns_start(True);
    /* VEX would merge the switch back from a C call with a call that follows it, and the stack
     * pointer would then seem to be on another stack. */
    if (kind == OCAML) VG_(clo_px_file_backed) = VexRegUpdAllregsAtEachInsn;
    options.splits_by_own_code = kind == GHC && options.phase_count > 1;
}

void runtime_report(void) {
    if (runtime) report_line("runtime %s", NAMES[runtime]);
}

static Bool is_wanted(Purpose purpose) {
    if (purpose >= TO_INTERPRET)
        return options.interpreted && (purpose == TO_INTERPRET || knows_maglev);
    if (purpose == TO_SHOW_MAGLEVS_FUNCTIONS && !knows_maglev) return False;
    return purpose == TO_RUN || (purpose == TO_REPEAT ? options.seed : options.source_functions);
}

/* A few bytes more on the heap can move one of Go's collections, or decide whether Python's large
 * buffers grow in place. Both copy their environment there, so each further seed tries that luck
 * anew. GOGC would do it too, but some compilers tune their collector only if that is not set. */
static void shift_heap(void) {
    static HChar padding[96 << 10];
    SizeT most_bytes = runtime == GO ? sizeof padding : runtime == PYTHON ? 4 << 10 : 0;
    if (options.seed <= 1 || most_bytes == 0) return;
    VG_(memset)(padding, 'x', random_mix(options.seed) % most_bytes);
    startup_set_variable("PHASEWATCH_PADDING", padding, NULL);
}

void runtime_set_up(ThreadId thread) {
    if (!runtime) return;
    startup_read(thread);
    for (UInt i = 0; i < COUNT_OF(SETTINGS); i++) {
        if (SETTINGS[i].kind != runtime || !is_wanted(SETTINGS[i].purpose)) continue;
        const HChar *format = SETTINGS[i].value, *variable = SETTINGS[i].variable;
        HChar value[VKI_PATH_MAX];
        if (VG_(strstr)(format, "%s")) VG_(snprintf)(value, sizeof value, format, VG_(libdir));
        else if (VG_(strstr)(format, "%u")) VG_(sprintf)(value, format, (UInt)options.seed);
        else VG_(sprintf)(value, format, (Int)options.cores ?: USUAL_CORES);
        if (!variable) startup_add_argument(value);
        else if (!startup_set_variable(variable, value, SETTINGS[i].separator)) continue;
        if (SETTINGS[i].purpose >= TO_SHOW_FUNCTIONS) continue;
        /* Without the seed, so that the report reads the same for each. */
        if (VG_(strstr)(format, "%u")) VG_(strcpy)(value + VG_(strcspn)(format, "%"), "N");
        if (variable && *value != '-') report_line("set %s=%s", variable, value);
        else report_line("set %s", value);
    }
    shift_heap();
    startup_write(thread);
}

/* python_functions.c passes "LINE:FILE:NAME", at an address that is never used again. */
static Function *find_python_function(Addr text) {
    HChar *copy = printable_copy(readable_text(text) ?: ""), *file;
    Long line = VG_(strtoll10)(copy, &file);
    HChar *name = *file ? VG_(strrchr)(++file, ':') : NULL;
    if (name) *name++ = '\0';
    Function *function = name ? source_function(name, name, file, line) : NULL;
    VG_(free)(copy);
    return function;
}

/* gogo's argument is on the stack: a saved state, whose third word is its goroutine. That in turn
 * starts with the bounds of its stack. All three have been so since Go 1.4. */
static void run_goroutine(Addr sp) {
    const Addr *saved = ((const Addr **)sp)[1], *goroutine;
    if (!is_readable((UWord)saved, 3 * sizeof(Addr))) return;
    goroutine = (const Addr *)saved[2];
    if (is_readable((UWord)goroutine, 2 * sizeof(Addr)))
        switch_to_goroutine((Addr)goroutine, goroutine[0], goroutine[1]);
}

Function *runtime_enter(const Registers *registers, Function *function) {
    switch (function->role) {
    case RUNS_GOROUTINE: run_goroutine(registers->STACK_POINTER); break;
    case LEAVES_GOROUTINE: switch_to_threads_stack(); break;
    case MOVES_STACK: switch_expect_move(); break;
    case CALLS_PYTHON:
        return source_function_at(call_argument(registers, False, 4), find_python_function)
                   ?: function;
    case CALLS_JAVA: return java_function_of(registers->JAVA_METHOD_REGISTER);
    case INSTALLS_JAVA:
        java_note_compiled(word_at(call_argument(registers, False, 1)),
                           call_argument(registers, False, 2));
        break;
    default: break;
    }
    return function;
}
