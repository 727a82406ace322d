/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which Java method HotSpot enters. An interpreted call passes one of a few entry points, with the
 * method in a register, and a compiled method has an entry of its own. HotSpot exports tables of
 * its own layout for debuggers, so no version's offsets are known here. */
#include "runtimes/runtimes.h"

#include "pub_tool_libcprint.h"
#include "pub_tool_threadstate.h"
#include "pub_tool_wordfm.h"

#define MAX_NAME_BYTES 1024
#define MAX_COMPILED_BYTES (16 << 20)

typedef struct {
    const HChar *type, *name, *own_type;
    Int is_static;
    ULong offset;
    Addr address;
} FieldEntry;

typedef struct {
    const HChar *name, *superclass;
    Int is_object, is_integer, is_unsigned;
    ULong size_bytes;
} TypeEntry;

enum {
    ENTRY, CONSTANTS_OF_METHOD, POOL, NAME_INDEX, CLASS, CLASS_NAME, LENGTH, TEXT, COMPILED_ENTRY,
    ALLOCATED, BUFFER, BUFFER_START, BUFFER_TOP, FIELD_COUNT
};
enum { OF_METHODS = (1 << ALLOCATED) - 1, OF_THREADS = (1 << FIELD_COUNT) - 1 - OF_METHODS };

static const HChar *const FIELDS[FIELD_COUNT][2] = {
    {"Method", "_i2i_entry"},       {"Method", "_constMethod"},       {"ConstMethod", "_constants"},
    {"ConstMethod", "_name_index"}, {"ConstantPool", "_pool_holder"}, {"Klass", "_name"},
    {"Symbol", "_length"},          {"Symbol", "_body"},              {"Method", "_from_compiled_entry"},
    {"Thread", "_allocated_bytes"}, {"Thread", "_tlab"},
    {"ThreadLocalAllocBuffer", "_start"}, {"ThreadLocalAllocBuffer", "_top"},
};

static Addr fields_table, types_table;
static UInt found;
static ULong offsets[FIELD_COUNT], pool_header_bytes;

void java_find_layout(const HChar *path, Addr bias) {
    Addr fields = elf_address_of(path, "gHotSpotVMStructs");
    Addr types = elf_address_of(path, "gHotSpotVMTypes");
    if (!fields || !types) return;
    fields_table = fields + bias;
    types_table = types + bias;
}

static Bool is_text(const HChar *text, const HChar *wanted) {
    return readable_text((UWord)text) && VG_(strcmp)(text, wanted) == 0;
}

/* The tables are filled when the library is initialised, before any Java runs. */
static Bool has_layout(void) {
    if (pool_header_bytes || !fields_table) return pool_header_bytes != 0;
    for (const FieldEntry *field = (void *)word_at(fields_table);
         is_readable((UWord)field, sizeof *field) && field->type; field++)
        for (UInt i = 0; i < FIELD_COUNT; i++)
            if (is_text(field->type, FIELDS[i][0]) && is_text(field->name, FIELDS[i][1])) {
                offsets[i] = field->offset;
                found |= 1 << i;
            }
    Bool has_all = (found & OF_METHODS) == OF_METHODS;
    for (const TypeEntry *type = (void *)word_at(types_table);
         has_all && is_readable((UWord)type, sizeof *type) && type->name; type++)
        if (is_text(type->name, "ConstantPool")) pool_header_bytes = type->size_bytes;
    fields_table = 0;
    return pool_header_bytes != 0;
}

Bool java_counts_bytes(void) { return has_layout() && (found & OF_THREADS) == OF_THREADS; }

/* A thread's tally lacks what it has taken from its present buffer. */
ULong java_threads_bytes(Addr thread) {
    Addr buffer = thread + offsets[BUFFER];
    return word_at(thread + offsets[ALLOCATED]) + word_at(buffer + offsets[BUFFER_TOP])
           - word_at(buffer + offsets[BUFFER_START]);
}

/* Asked when code is translated, which is just before it first runs. */
Bool java_is_method_entry(Addr address) {
    Addr method = register_get(VG_(get_running_tid)(), OFFSET_OF(JAVA_METHOD_REGISTER));
    return has_layout() && word_at(method + offsets[ENTRY]) == address;
}

static HChar *copy_symbol(HChar *to, Addr symbol) {
    SizeT length = VG_MIN((UShort)word_at(symbol + offsets[LENGTH]), MAX_NAME_BYTES);
    if (!is_readable(symbol + offsets[TEXT], length)) length = 0;
    VG_(memcpy)(to, (void *)(symbol + offsets[TEXT]), length);
    to[length] = '\0';
    return to + length;
}

static Function *find_function(Addr method) {
    Addr constants = word_at(method + offsets[CONSTANTS_OF_METHOD]);
    Addr pool = word_at(constants + offsets[POOL]);
    UShort name_index = word_at(constants + offsets[NAME_INDEX]);
    HChar full[2 * MAX_NAME_BYTES + 2], *without_package = full;
    HChar *end = copy_symbol(full, word_at(word_at(pool + offsets[CLASS]) + offsets[CLASS_NAME]));
    for (HChar *at = full; at < end; at++) {
        if (*at == '/') without_package = at + 1;
        if (*at == '/' || *at == '$') *at = '.';
    }
    *end = '.';
    copy_symbol(end + 1, word_at(pool + pool_header_bytes + name_index * sizeof(Addr)) & ~1UL);
    return source_function(full, without_package, NULL, 0);
}

Function *java_function_of(Addr method) { return source_function_at(method, find_function); }

static WordFM *compiled_methods; /* by their entry */
/* These are being given their code, whose entry is known once that is done. */
static struct { Addr method, code; } installing[16];

static void find_new_entries(void) {
    if (!compiled_methods) compiled_methods = VG_(newFM)(VG_(malloc), "counter.java", VG_(free), NULL);
    for (UInt i = 0; i < COUNT_OF(installing); i++) {
        if (!installing[i].method) continue;
        Addr entry = word_at(installing[i].method + offsets[COMPILED_ENTRY]);
        if (entry - installing[i].code > MAX_COMPILED_BYTES) continue;
        VG_(addToFM)(compiled_methods, entry, installing[i].method);
        installing[i].method = 0;
    }
}

void java_note_compiled(Addr method, Addr code) {
    static UInt next;
    if (!has_layout()) return;
    find_new_entries();
    installing[next].method = method;
    installing[next].code = code;
    next = (next + 1) % COUNT_OF(installing);
}

Function *java_compiled_at(Addr address, Addr *next_entry) {
    UWord entry, method;
    Function *function = NULL;
    find_new_entries();
    VG_(initIterAtFM)(compiled_methods, address);
    while (VG_(nextIterFM)(compiled_methods, &entry, &method)) {
        if (entry > address) return *next_entry = VG_MIN(*next_entry, entry), function;
        /* Its code may have been thrown away, and the place used again. */
        if (word_at(method + offsets[COMPILED_ENTRY]) == entry) function = java_function_of(method);
    }
    return function;
}
