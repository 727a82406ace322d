/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a file's symbols say: its functions, their names, and which of them allocate. */
#ifndef SYMBOLS_H
#define SYMBOLS_H

#include "base/base.h"

typedef struct Function Function;

/* allocators.c */

typedef enum {
    ALLOCATOR_NONE,
    ALLOCATOR_NAMED,    /* the compiler's own: its blocks are never seen to be freed */
    ALLOCATOR_COLLECTED, /* a runtime's, whose blocks are not either */
    ALLOCATOR_RETURNS,  /* returns a new block */
    ALLOCATOR_STORES,   /* stores a new block through its first argument */
    ALLOCATOR_REPLACES, /* replaces the block in its first argument */
    ALLOCATOR_FREES,
} AllocatorKind;

typedef struct {
    AllocatorKind kind;
    UChar size_argument, count_argument; /* from 1; 0 if there is none */
    Bool is_go;                          /* which has its arguments in other registers */
} Allocator;

typedef struct {
    AllocatorKind kind;
    UWord first_argument;
    ULong size_bytes;
    ULong asked_bytes; /* even if that is impossible */
} AllocatorCall;

Allocator allocator_for_symbol(const HChar *symbol);
AllocatorCall allocator_read_call(Allocator allocator, const Registers *registers);
Bool allocator_call_allocates(const AllocatorCall *call);

/* runtime_symbols.c */

/* What a function of a runtime does, where the counter has to know. */
typedef enum {
    NO_ROLE, RUNS_GOROUTINE, LEAVES_GOROUTINE, MOVES_STACK, SWITCHES_STACKS,
    CALLS_PYTHON, CALLS_JAVA, INSTALLS_JAVA, REBUILDS_FRAME,
} Role;

RuntimeKind runtime_with_symbol(const HChar *symbol);
Role runtime_role_of(const HChar *symbol);
Bool runtime_owns_file(const HChar *file_name);
Bool runtime_only_hands_on(const HChar *symbol);

/* runtime_work.c */

typedef enum __attribute__((packed)) {
    NO_HEAP_USE,
    OPENS_HEAP, CLOSES_HEAP, /* the one in the first argument */
    /* The number is that of the argument with the size. */
    TAKES_WORDS_1, TAKES_WORDS_2, TAKES_BYTES_2, TAKES_BYTES_3, TAKES_BYTES_2_TIMES_3,
} HeapUse;

typedef struct {
    RuntimeKind runtime;
    const HChar *symbol;
    Part part; /* of all that it does and calls */
    HeapUse heap_use;
    const HChar *helper; /* a symbol of the same file, with which the heap is read */
} RuntimeFunction;

const RuntimeFunction *runtime_function_named(const HChar *symbol); /* or NULL */

/* elf.c */

typedef struct {
    Addr start; /* as linked */
    UInt size_bytes;
    UInt name_offset;
    Function *function; /* set on the first of an address's aliases, once it runs */
    const HChar *source; /* likewise, once elf_read_sources has found its file */
} Symbol;

typedef struct {
    ULong file_offset, size_bytes;
    Addr start;
} CodeSegment;

typedef struct {
    CodeSegment *segments;
    UInt segment_count;
    Symbol *symbols; /* by address */
    UInt symbol_count;
    HChar *names;
    RuntimeKind runtime;
    Bool is_stripped;
    Bool is_recent_go; /* 1.18 or later, which passes arguments in registers */
    Bool knows_maglev; /* a Node that accepts the flags of that compiler; older ones would exit */
} Elf;

/* Leaves out whatever cannot be read. */
void elf_read(const HChar *path, Bool is_executable, Elf *elf);
Addr elf_address_of(const HChar *path, const HChar *symbol); /* as linked, or 0 */
/* From the table for unwinding, which stripping leaves alone. To be freed, or NULL. */
Addr *elf_function_starts(const HChar *path, UInt *count);

void elf_read_sources(const HChar *path, Elf *elf);

/* source_files.c. These leave alone a symbol whose source is known. */

typedef struct {
    const UChar *start;
    ULong size;
} Bytes;

typedef struct {
    Bytes lines, line_texts, texts;
} LineSections;

void sources_from_lines(const LineSections *sections, Elf *elf);
void sources_from_go_table(Bytes table, Addr text_section, Elf *elf);

/* stripped_python.c */

Symbol stripped_python_collector(const HChar *path, const Elf *elf, Addr bias); /* or of no size */

/* names.c */

typedef struct {
    const HChar *full; /* demangled, without a clone's suffix or a build's hash */
    const HChar *bare; /* nor parameters or return type */
    const HChar *linked; /* the symbol, where globs may be written for that as well */
    const HChar *source; /* the file of a native function, where that is known */
    Bool is_cold_part; /* jumped to from the middle of its function */
    Bool is_haskell;
    Bool is_reshaped;  /* a clone whose arguments may not be the source's */
} Name;

/* The texts last until the next call. */
Name name_of_symbol(const HChar *symbol);
Name name_of_code_before(const HChar *haskell_symbol);
Bool name_matches(const Name *name, const HChar *glob);
Bool glob_names_file(const HChar *glob);
Bool glob_is_whole_file(const HChar *glob);
Bool name_matches_in_file(const Name *name, const HChar *glob);

/* function_list.c */

typedef struct Callee Callee;

struct Function {
    ULong instructions; /* since the last report */
    Function *next;
    const HChar *symbol; /* NULL for all of a file's code that has none */
    const HChar *path, *file_name;
    Callee *callee;      /* where calls are recorded, and this function is among them */
    Bool starts_call;    /* unlike a cold part */
    Bool has_lines;      /* its code is counted in stretches */
    Bool notes_reach;    /* which of its code ran is reported */
    Int phase;
    Role role;
    Part part;
    HeapUse heap_use;
    UShort triggers, triggers_as_caller; /* a bit for each one of the options */
    Addr helper;
    Bool is_local_code; /* Haskell's, which has no symbol and lies before this one */
    Allocator allocator;
    ULong calls, addresses, largest_bytes; /* a named allocator's, for phases/sizes.c */
};

/* Whether its call tells of more than whose work begins. */
static inline Bool function_tells_more(const Function *function) {
    return function->role != NO_ROLE || function->heap_use != NO_HEAP_USE || function->triggers;
}

static inline Bool function_only_allocates(const Function *function) {
    return function->allocator.kind != ALLOCATOR_NONE && function->phase == NO_PHASE
           && !function_tells_more(function);
}

static inline Bool function_is_a_runtimes(const Function *function) {
    return function->allocator.kind != ALLOCATOR_NONE || function->part != OWN_WORK
           || function_tells_more(function);
}

/* Whether stack_enter must hear of its calls, even where not all calls are recorded. */
static inline Bool function_is_special(const Function *function) {
    return (function->phase != NO_PHASE && !options.splits_by_own_code)
           || function_is_a_runtimes(function);
}

static inline Bool function_is_watched(const Function *function) {
    return function_is_special(function) || function->starts_call;
}

/* A range of addresses that all belong to one function. */
typedef struct {
    Addr start, end;
    Function *function;
    Addr bias; /* how far it lies from where it was linked */
} Extent;

#define GENERATED_CODE "generated code" /* in place of a path */

extern Function *functions_that_ran;
Function *function_new(const HChar *path, const HChar *symbol);

#endif
