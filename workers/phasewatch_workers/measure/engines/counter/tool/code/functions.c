/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which function an address belongs to, and what that function means to the request.
 * All of this happens when code is translated, so only functions that run are ever named. */
#include "calls/calls.h"
#include "code/code.h"
#include "runtimes/runtimes.h"
#include "syscalls/syscalls.h"

#include "pub_tool_aspacemgr.h"
#include "pub_tool_oset.h"
#include "pub_tool_wordfm.h"

#include <elf.h>

/* A file with code in it: the executable or a library. */
typedef struct Object {
    struct Object *next;
    ULong device, inode;
    const HChar *path;
    Elf elf;
    Function *unknown;
    Addr bias;
    Bool is_searched; /* for what a runtime has no symbol for */
    Symbol collector;
} Object;

static Object *objects, *executable;
static Object generated_code = {.path = GENERATED_CODE};
static Bool has_malloc, has_own_allocator;

static Bool needs_sources(void) {
    if (runtime == PYTHON || runtime == NODE || runtime == JVM) return False;
    for (Int i = 0; i < options.pattern_count; i++)
        if (glob_names_file(options.patterns[i].glob)) return True;
    return options.calls;
}

static Object *load_object(const NSegment *mapping, const HChar *path) {
    Object *object = VG_(calloc)("counter.object", 1, sizeof(Object));
    *object = (Object){objects, mapping->dev, mapping->ino, printable_copy(path)};
    Elf *elf = &object->elf;
    elf_read(path, !executable, elf);
    paths_note_use(path);
    for (UInt i = 0; !has_malloc && i < elf->symbol_count; i++)
        has_malloc = allocator_for_symbol(elf->names + elf->symbols[i].name_offset).kind
                     == ALLOCATOR_RETURNS;
    return objects = object;
}

static Object *object_of(const NSegment *mapping) {
    if (!mapping || mapping->kind != SkFileC) return &generated_code;
    for (Object *object = objects; object; object = object->next)
        if (object->inode == mapping->ino && object->device == mapping->dev) return object;
    const HChar *path = VG_(am_get_filename)(mapping);
    return path ? load_object(mapping, path) : &generated_code;
}

static Bool is_an_interpreters(const Object *object, const Function *function) {
    return (runtime == PYTHON || runtime == NODE || runtime == JVM)
           && (object == executable || runtime_owns_file(function->file_name));
}

/* In an interpreter, `*parse*` means the script's functions, and not the interpreter's own. */
static Bool can_mean(const HChar *glob, const Object *object, const Function *function) {
    return *glob != '*' || !is_an_interpreters(object, function);
}

/* The first pattern to match decides, whichever of the function's aliases it matches. */
static void apply_patterns(const Object *object, Function *function, Name name,
                           Int *phase_pattern) {
    if (name.is_cold_part) return;
    for (Int i = 0; i < options.pattern_count; i++) {
        const Pattern *pattern = &options.patterns[i];
        Bool is_in_file = name_matches_in_file(&name, pattern->glob);
        if (!(is_in_file || name_matches(&name, pattern->glob))) continue;
        if (!can_mean(pattern->glob, object, function)) continue;
        /* A file is the same match, whichever functions come and go in it. */
        Bool is_file = is_in_file && glob_is_whole_file(pattern->glob);
        report_line("match %d %s", i, is_file ? VG_(strrchr)(name.source, '/') + 1 : name.full);
        if (pattern->phase != NO_PHASE) {
            *phase_pattern = VG_MIN(*phase_pattern, i);
        } else if (function->allocator.kind == ALLOCATOR_NONE) {
            Bool is_go = object->elf.is_recent_go && VG_(strchr)(name.full, '.');
            has_own_allocator = True;
            UInt size_argument = name.is_reshaped ? 0 : pattern->size_argument;
            function->allocator = (Allocator){ALLOCATOR_NAMED, size_argument, 0, is_go};
            if (name.is_reshaped && pattern->size_argument) report_line("unsized %s", name.full);
        }
    }
}

/* Of a function's aliases, `malloc` reads better than `__libc_malloc`. */
static Bool reads_better(const HChar *symbol, const HChar *other) {
    Long difference = (Long)VG_(strspn)(symbol, "_") - (Long)VG_(strspn)(other, "_");
    if (difference == 0)
        difference = (Long)VG_(strcspn)(symbol, "@") - (Long)VG_(strcspn)(other, "@");
    return (difference ?: VG_(strcmp)(symbol, other)) < 0;
}

static Name name_of(const Function *function, const HChar *symbol) {
    return function->is_local_code ? name_of_code_before(symbol) : name_of_symbol(symbol);
}

/* Haskell has no calls to follow, and an interpreter's own say nothing about its script. */
static void record_calls(const Object *object, Function *function, const Symbol *first) {
    if (runtime == GHC || is_an_interpreters(object, function)) return;
    /* It would seem to be recursive, and all that it ever calls would hang from its first call. */
    if (runtime_only_hands_on(function->symbol)) return;
    Name name = name_of_symbol(function->symbol);
    name.source = first->source;
    UInt size_bytes = name.is_cold_part ? 0 : first->size_bytes;
    function->callee = calls_callee_named(name, object->path, size_bytes);
    function->starts_call = !name.is_cold_part;
    function->has_lines = options.lines_path && path_is_within(object->path, options.lines_path);
}

/* An allocator in the compiler's own files is its own work, unless it is the C library's. */
static Part part_of_allocator(const Object *object, Allocator allocator, Bool is_c_librarys) {
    Bool is_own = object == executable || folders_hold(&options.reach_paths, object->path);
    if (allocator.kind == ALLOCATOR_COLLECTED) return ALLOCATOR;
    if (allocator.kind == ALLOCATOR_NAMED || (is_own && !is_c_librarys && !runtime)) return OWN_WORK;
    return allocator.kind == ALLOCATOR_REPLACES ? REALLOC : ALLOCATOR;
}

static void apply_runtimes_table(const Object *object, Function *function, const HChar *symbol) {
    const RuntimeFunction *row = runtime_function_named(symbol);
    /* An extension may well have a function called `collect`. */
    if (!row || (runtime == PYTHON && !is_an_interpreters(object, function))) return;
    function->part = row->part;
    function->heap_use = row->heap_use;
    Addr helper = row->helper ? elf_address_of(object->path, row->helper) : 0;
    function->helper = helper ? helper + object->bias : 0;
}

static Function *describe(const Object *object, const Symbol *first, const Symbol *end,
                          Bool is_local_code) {
    const HChar *names = object->elf.names;
    Function *function = function_new(object->path, names + first->name_offset);
    function->is_local_code = is_local_code;
    function->notes_reach = !is_local_code && folders_hold(&options.reach_paths, object->path);
    Int phase_pattern = options.pattern_count;
    Bool is_c_librarys = False;
    for (const Symbol *alias = first; alias < end; alias++) {
        const HChar *symbol = names + alias->name_offset;
        if (reads_better(symbol, function->symbol)) function->symbol = symbol;
        Allocator allocator = allocator_for_symbol(symbol);
        if (allocator.kind != ALLOCATOR_NONE && allocator.is_go <= object->elf.is_recent_go)
            function->allocator = allocator;
        has_own_allocator |= function->allocator.kind == ALLOCATOR_COLLECTED;
        function->role = function->role ?: runtime_role_of(symbol);
        apply_runtimes_table(object, function, symbol);
        is_c_librarys |= after_prefix(symbol, "__libc_") != NULL;
        if (!options.pattern_count && !options.trigger_count) continue;
        Name name = name_of(function, symbol);
        name.source = first->source;
        apply_patterns(object, function, name, &phase_pattern);
        stopwatch_describe(function, &name);
    }
    if (function->allocator.kind != ALLOCATOR_NONE)
        function->part = part_of_allocator(object, function->allocator, is_c_librarys);
    if (phase_pattern < options.pattern_count)
        function->phase = options.patterns[phase_pattern].phase;
    if (options.calls) record_calls(object, function, first);
    return function;
}

static Bool find_linked_address(const Elf *elf, ULong file_offset, Addr *linked) {
    for (UInt i = 0; i < elf->segment_count; i++) {
        ULong offset = file_offset - elf->segments[i].file_offset;
        *linked = elf->segments[i].start + offset;
        if (offset < elf->segments[i].size_bytes) return True;
    }
    return False;
}

static Symbol *first_symbol_after(const Elf *elf, Addr linked) {
    UInt low = 0, high = elf->symbol_count;
    while (low < high) {
        UInt middle = low + (high - low) / 2;
        if (elf->symbols[middle].start <= linked) low = middle + 1;
        else high = middle;
    }
    return elf->symbols + low;
}

/* GHC names only what other modules can use, and puts a function's thunks and lambdas before it. */
static Function *local_code_before(const Object *object, const Symbol *next) {
    static WordFM *known;
    if (!known) known = VG_(newFM)(VG_(malloc), "counter.local", VG_(free), NULL);
    UWord function;
    if (VG_(lookupFM)(known, NULL, &function, (UWord)next)) return (Function *)function;
    Bool is_haskell = name_of_symbol(object->elf.names + next->name_offset).is_haskell;
    function = is_haskell ? (UWord)describe(object, next, next + 1, True) : 0;
    VG_(addToFM)(known, (UWord)next, function);
    return (Function *)function;
}

/* Code that a runtime has made has no name. But where it starts a function, it is watched. */
static Function *generated_entry(Addr address, Addr *end) {
    if (options.phase_count == 1 && !options.calls && !options.reach_paths.count) return NULL;
    if (runtime != JVM) return v8_function_starting_at(address);
    if (!java_is_method_entry(address)) return java_compiled_at(address, end);
    Function *function = function_new(GENERATED_CODE, NULL);
    function->role = CALLS_JAVA;
    return function;
}

static void search(Object *object, Addr bias) {
    if (!object->is_searched && needs_sources()) elf_read_sources(object->path, &object->elf);
    object->is_searched = True;
    object->bias = bias;
    if (runtime == JVM && VG_(strstr)(object->path, "/libjvm.")) java_find_layout(object->path, bias);
    if (runtime != PYTHON || (object != executable && !VG_(strstr)(object->path, "/libpython")))
        return;
    object->collector = stripped_python_collector(object->path, &object->elf, bias);
    if (!object->collector.size_bytes) return;
    object->collector.function = function_new(object->path, "gc_collect_main");
    object->collector.function->part = COLLECTOR;
}

static Function *unknown_in(Object *object) {
    return object->unknown ?: (object->unknown = function_new(object->path, NULL));
}

Function *functions_unknown_generated(void) { return unknown_in(&generated_code); }

Extent functions_find(Addr address) {
    const NSegment *mapping = VG_(am_find_nsegment)(address);
    Object *object = object_of(mapping);
    const Elf *elf = &object->elf;
    Addr end = mapping ? mapping->end + 1 : address + 1, linked;
    Addr gap_start = mapping && !elf->symbol_count ? mapping->start : address;
    Function *special = NULL;
    if (elf->symbol_count
        && find_linked_address(elf, address - mapping->start + mapping->offset, &linked)) {
        Addr bias = address - linked;
        if (!object->is_searched || bias != object->bias) search(object, bias);
        const Symbol *found = &object->collector;
        Addr found_start = found->start + bias, found_end = found_start + found->size_bytes;
        if (address >= found_start && address < found_end)
            return (Extent){found_start, found_end, found->function, bias};
        if (found->size_bytes && address < found_start) end = VG_MIN(end, found_start);
        Symbol *next = first_symbol_after(elf, linked), *first = next;
        if (next < elf->symbols + elf->symbol_count) end = VG_MIN(end, next->start + bias);
        UInt size_bytes = 0;
        while (first > elf->symbols && first[-1].start == next[-1].start) {
            first--;
            size_bytes = VG_MAX(size_bytes, first->size_bytes);
        }
        if (first < next && linked - first->start < size_bytes) {
            if (!first->function) first->function = describe(object, first, next, False);
            Addr start = first->start + bias;
            return (Extent){start, VG_MIN(end, start + size_bytes), first->function, bias};
        }
        if (first < next) gap_start = first->start + size_bytes + bias;
        if (found->size_bytes && address >= found_end) gap_start = VG_MAX(gap_start, found_end);
        if (runtime == GHC && next < elf->symbols + elf->symbol_count)
            special = local_code_before(object, next);
    }
    if (object == &generated_code) special = generated_entry(address, &end);
    if (special) return (Extent){address, end, special};
    return (Extent){gap_start, end, unknown_in(object)};
}

/* For a script, this is its interpreter. */
void functions_find_executable(void) {
    executable = object_of(VG_(am_find_nsegment)(auxiliary_value(AT_ENTRY)));
    runtime_start(&executable->elf);
}

void functions_note_pages(Addr address, UInt size_bytes) {
    static OSet *seen;
    if (!seen) seen = VG_(OSetWord_Create)(VG_(malloc), "counter.pages", VG_(free));
    const NSegment *mapping = VG_(am_find_nsegment)(address);
    const Object *object = object_of(mapping);
    if (object == &generated_code || object != executable) return;
    ULong offset = address - mapping->start + mapping->offset;
    UWord last_page = (offset + VG_MAX(size_bytes, 1) - 1) >> PAGE_SHIFT_BITS;
    for (UWord page = offset >> PAGE_SHIFT_BITS; page <= last_page; page++) {
        if (VG_(OSetWord_Contains)(seen, page)) continue;
        VG_(OSetWord_Insert)(seen, page);
        report_line("page %lu %s", page, object->path);
    }
}

void functions_report(void) {
    for (Function *function = functions_that_ran; function; function = function->next) {
        ULong instructions = function->instructions;
        function->instructions = 0;
        if (instructions == 0 || !options.functions) continue;
        if (function->symbol)
            report_line("function %llu %s", instructions, name_of(function, function->symbol).full);
        else report_line("function %llu (unknown in %s)", instructions, function->file_name);
    }
    /* A managed runtime links malloc, but its own objects never pass through it. */
    if (has_own_allocator || (has_malloc && !runtime)) report_line("allocator");
}
