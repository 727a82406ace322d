/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which function an address belongs to, and what that function means to the request.
 * All of this happens when code is translated, so only functions that run are ever named. */
#include "counter.h"

#include "pub_tool_aspacemgr.h"
#include "pub_tool_clientstate.h"
#include "pub_tool_libcproc.h"
#include "pub_tool_oset.h"

#include <elf.h>

/* A file with code in it: the executable or a library. */
typedef struct Object {
    struct Object *next;
    ULong device, inode;
    const HChar *path;
    Elf elf;
    Function *unknown;
} Object;

Function *functions_that_ran;
static Object *objects;
static Object generated_code = {.path = "generated code"};
static Bool has_malloc, has_named_allocator, has_go_runtime;
static Addr entry_point;

static Function *new_function(const Object *object, const HChar *symbol) {
    const HChar *slash = VG_(strrchr)(object->path, '/');
    Function *function = VG_(perm_malloc)(sizeof(Function), sizeof(ULong));
    *function = (Function){
        .next = functions_that_ran,
        .symbol = symbol,
        .file_name = slash ? slash + 1 : object->path,
        .phase = NO_PHASE,
    };
    return functions_that_ran = function;
}

static Object *load_object(const NSegment *mapping, const HChar *path) {
    Object *object = VG_(calloc)("counter.object", 1, sizeof(Object));
    HChar *printable_path = VG_(strdup)("counter.object", path);
    for (HChar *at = printable_path; *at; at++)
        if ((UChar)*at < ' ') *at = '?';
    *object = (Object){objects, mapping->dev, mapping->ino, printable_path};
    Elf *elf = &object->elf;
    elf_read(path, elf);
    has_go_runtime |= elf->is_go;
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

/* The first pattern to match decides, whichever of the function's aliases it matches. */
static void apply_patterns(Function *function, const HChar *symbol, Int *phase_pattern) {
    Name name = name_of_symbol(symbol);
    if (name.is_cold_part) return;
    for (Int i = 0; i < options.pattern_count; i++) {
        const Pattern *pattern = &options.patterns[i];
        if (!name_matches(&name, pattern->glob)) continue;
        report_line("match %d %s", i, name.full);
        if (pattern->phase != NO_PHASE) {
            *phase_pattern = VG_MIN(*phase_pattern, i);
        } else if (function->allocator.kind == ALLOCATOR_NONE) {
            has_named_allocator = True;
            function->allocator =
                (Allocator){ALLOCATOR_NAMED, name.is_reshaped ? 0 : pattern->size_argument, 0};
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

static Function *describe(const Object *object, const Symbol *first, const Symbol *end) {
    const HChar *names = object->elf.names;
    Function *function = new_function(object, names + first->name_offset);
    Int phase_pattern = options.pattern_count;
    for (const Symbol *alias = first; alias < end; alias++) {
        const HChar *symbol = names + alias->name_offset;
        if (reads_better(symbol, function->symbol)) function->symbol = symbol;
        Allocator allocator = allocator_for_symbol(symbol);
        if (allocator.kind != ALLOCATOR_NONE) function->allocator = allocator;
        if (options.pattern_count) apply_patterns(function, symbol, &phase_pattern);
    }
    if (phase_pattern < options.pattern_count)
        function->phase = options.patterns[phase_pattern].phase;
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

Extent functions_find(Addr address) {
    const NSegment *mapping = VG_(am_find_nsegment)(address);
    Object *object = object_of(mapping);
    const Elf *elf = &object->elf;
    Addr end = mapping ? mapping->end + 1 : address + 1, linked;
    if (elf->symbol_count
        && find_linked_address(elf, address - mapping->start + mapping->offset, &linked)) {
        Addr bias = address - linked;
        Symbol *next = first_symbol_after(elf, linked), *first = next;
        if (next < elf->symbols + elf->symbol_count) end = VG_MIN(end, next->start + bias);
        UInt size_bytes = 0;
        while (first > elf->symbols && first[-1].start == next[-1].start) {
            first--;
            size_bytes = VG_MAX(size_bytes, first->size_bytes);
        }
        if (first < next && linked - first->start < size_bytes) {
            if (!first->function) first->function = describe(object, first, next);
            Addr start = first->start + bias;
            return (Extent){start, VG_MIN(end, start + size_bytes), first->function};
        }
    }
    if (!object->unknown) object->unknown = new_function(object, NULL);
    return (Extent){address, end, object->unknown};
}

/* The auxiliary vector follows the environment. For a script, it names the interpreter's entry. */
void functions_find_executable(void) {
    HChar **variable = VG_(client_envp);
    while (*variable) variable++;
    for (const Elf64_auxv_t *entry = (void *)(variable + 1); entry->a_type != AT_NULL; entry++)
        if (entry->a_type == AT_ENTRY) entry_point = entry->a_un.a_val;
}

void functions_note_pages(Addr address, UInt size_bytes) {
    static OSet *seen;
    if (!seen) seen = VG_(OSetWord_Create)(VG_(malloc), "counter.pages", VG_(free));
    const NSegment *mapping = VG_(am_find_nsegment)(address);
    const Object *object = object_of(mapping);
    if (object == &generated_code || object != object_of(VG_(am_find_nsegment)(entry_point)))
        return;
    ULong offset = address - mapping->start + mapping->offset;
    UWord last_page = (offset + VG_MAX(size_bytes, 1) - 1) >> PAGE_SHIFT_BITS;
    for (UWord page = offset >> PAGE_SHIFT_BITS; page <= last_page; page++) {
        if (VG_(OSetWord_Contains)(seen, page)) continue;
        VG_(OSetWord_Insert)(seen, page);
        report_line("page %lu %s", page, object->path);
    }
}

/* A Go program may link malloc, but its own objects never pass through it. */
Bool functions_include_allocator(void) {
    return has_named_allocator || (has_malloc && !has_go_runtime);
}
