/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a symbol or a file's name tells of a runtime. */
#include "symbols/symbols.h"

/* An executable defines or needs one of these. Go and GHC also leave sections of their own. */
static const struct {
    const HChar *symbol;
    RuntimeKind kind;
} SIGNS[] = {
    {"Py_BytesMain", PYTHON},      {"Py_Main", PYTHON},    {"JLI_Launch", JVM},
    {"_ZN4node5StartEiPPc", NODE}, {"caml_modify", OCAML}, {"hs_main", GHC},
};

static const struct {
    const HChar *symbol;
    Role role;
} ROLES[] = {
    {"runtime.gogo.abi0", RUNS_GOROUTINE},   {"runtime.gogo", RUNS_GOROUTINE},
    {"runtime.schedule", LEAVES_GOROUTINE},
    {"caml_try_realloc_stack", MOVES_STACK}, {CONTEXT_SWITCHING_FUNCTION, SWITCHES_STACKS},
    {"phasewatch_python_call", CALLS_PYTHON},
    {"_ZN2v88internal11Deoptimizer19ComputeOutputFramesEPS1_", REBUILDS_FRAME},
    /* Method::set_code, as it was in JDK 8, from 11 on and from 23 on. */
    {"_ZN6Method8set_codeE12methodHandleP7nmethod", INSTALLS_JAVA},
    {"_ZN6Method8set_codeERK12methodHandleP14CompiledMethod", INSTALLS_JAVA},
    {"_ZN6Method8set_codeERK12methodHandleP7nmethod", INSTALLS_JAVA},
};

/* Where the code of an interpreter itself is, besides in the executable. */
static const HChar *const INTERPRETERS_LIBRARIES[] = {
    "ld-",       "libc.",  "libstdc++.", "libpython", "python-functions.", "libnode.",
    "libjvm.",   "libjli.", "libjava.",  "libjimage.", "libverify.",
};

/* OCaml makes most calls between modules, and all calls of closures, through one of these. */
static const HChar *const TRAMPOLINES[] = {"caml_apply", "caml_curry", "caml_send", "caml_tuplify"};

RuntimeKind runtime_with_symbol(const HChar *symbol) {
    for (UInt i = 0; i < COUNT_OF(SIGNS); i++)
        if (is_named(symbol, SIGNS[i].symbol)) return SIGNS[i].kind;
    return NO_RUNTIME;
}

Role runtime_role_of(const HChar *symbol) {
    for (UInt i = 0; i < COUNT_OF(ROLES); i++)
        if (is_named(symbol, ROLES[i].symbol)) return ROLES[i].role;
    return NO_ROLE;
}

static Bool starts_with_any(const HChar *text, const HChar *const *prefixes, UInt count) {
    for (UInt i = 0; i < count; i++)
        if (after_prefix(text, prefixes[i])) return True;
    return False;
}

Bool runtime_owns_file(const HChar *file_name) {
    return starts_with_any(file_name, INTERPRETERS_LIBRARIES, COUNT_OF(INTERPRETERS_LIBRARIES));
}

Bool runtime_only_hands_on(const HChar *symbol) {
    return starts_with_any(symbol, TRAMPOLINES, COUNT_OF(TRAMPOLINES));
}
