/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where V8 puts the code of each JavaScript function. It writes a line for `perf` before the code
 * runs, such as "1f2e40 e8 JS:~checkNames /src/check.js:12:20", which is read here on its way. */
#include "runtimes/runtimes.h"

#include "pub_tool_libcfile.h"
#include "pub_tool_wordfm.h"

#define MAX_LINE_BYTES 4096

extern void VG_(discard_translations)(Addr start, ULong size_bytes, const HChar *who);

static Int map_descriptor = -1;
static WordFM *functions; /* by the start of the code */

void v8_note_opened(const HChar *path, Int descriptor) {
    if (runtime != NODE || !options.source_functions || !after_prefix(path, "/tmp/perf-")) return;
    map_descriptor = descriptor;
    VG_(unlink)(path);
    if (!functions) functions = VG_(newFM)(VG_(malloc), "counter.v8", VG_(free), NULL);
}

/* Valgrind's strrchr overlooks the first byte, and evaluated code has no file name before it. */
static HChar *last_colon(HChar *text) { return VG_(strrchr)(text, ':') ?: VG_(strchr)(text, ':'); }

static Function *function_of(HChar *description) {
    HChar *name = VG_(strchr)(description, ':'), *file;
    if (!name) return NULL;
    /* A sign tells which of V8's compilers made the code. */
    name += 1 + VG_(strspn)(name + 1, "~^+*'");
    Bool is_accessor = (after_prefix(name, "get ") || after_prefix(name, "set "))
                       && VG_(strchr)(name + 4, ' ');
    if (!(file = VG_(strchr)(name + 4 * is_accessor, ' '))) return NULL;
    *file++ = '\0';
    Long line = 0;
    HChar *colon;
    for (Int numbers = 0; numbers < 2 && (colon = last_colon(file)); numbers++) {
        line = VG_(strtoll10)(colon + 1, NULL);
        *colon = '\0';
    }
    if (!*name) name = (HChar *)"(anonymous)";
    Function *function = source_function(name, name, file, line);
    return function_is_watched(function) ? function : NULL;
}

static void read_line(HChar *line) {
    Addr start = VG_(strtoull16)(line, &line);
    ULong size_bytes = VG_(strtoull16)(line, &line);
    if (size_bytes == 0) return;
    /* New code may lie where other code was, even with the very same bytes. */
    Bool was_watched = False;
    for (UWord old; VG_(initIterAtFM)(functions, start), VG_(nextIterFM)(functions, &old, NULL)
                    && old < start + size_bytes;) {
        VG_(delFromFM)(functions, NULL, NULL, old);
        was_watched = True;
    }
    Function *function = function_of(line);
    if (function) VG_(addToFM)(functions, start, (UWord)function);
    if (function || was_watched) VG_(discard_translations)(start, size_bytes, "counter.v8");
}

void v8_note_written(Int descriptor, const HChar *text, SizeT size_bytes) {
    static HChar line[MAX_LINE_BYTES];
    static UInt length;
    for (SizeT i = 0; descriptor == map_descriptor && i < size_bytes; i++) {
        if (text[i] != '\n') {
            if (length < sizeof line - 1) line[length++] = text[i];
            continue;
        }
        line[length] = '\0';
        length = 0;
        read_line(line);
    }
}

Function *v8_function_starting_at(Addr address) {
    UWord found;
    return functions && VG_(lookupFM)(functions, NULL, &found, address) ? (Function *)found : NULL;
}
