/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the counter's files share. Valgrind runs one thread at a time, so nothing here is locked. */
#ifndef COUNTER_H
#define COUNTER_H

#include "pub_tool_basics.h"

#include "libvex_guest_amd64.h"
#include "pub_tool_libcbase.h"
#include "pub_tool_mallocfree.h"
#include "pub_tool_tooliface.h"
#include "pub_tool_xarray.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define NO_PHASE (-1)
#define PAGE_SHIFT_BITS 12

typedef VexGuestAMD64State Registers;

/* While a thread runs, the process's instruction count lives in the shadow of its RAX: an add
 * there is cheaper than one to a global. Valgrind lays the shadows out after the registers. */
#define COUNT_REGISTER guest_RAX
#define COUNT_OFFSET offsetof(Registers, COUNT_REGISTER)
#define SHADOW_COUNT_OFFSET (sizeof(Registers) + COUNT_OFFSET)

/* options.c */

typedef enum { CLOCK_IS_REAL, CLOCK_IS_INSTRUCTIONS, CLOCK_IS_ALLOCATIONS, CLOCK_IS_BYTES } Clock;

typedef struct {
    const HChar *glob;
    Int phase;         /* NO_PHASE for an allocator's pattern */
    Int size_argument; /* an allocator's, from 1; 0 if unknown */
} Pattern;

typedef struct {
    const HChar *report_prefix;
    Pattern *patterns;
    Int pattern_count;
    Int phase_count; /* with phase 0, which takes all that no other does */
    Clock clock;
    ULong ns_per_count;
    Bool functions, heap, pages, readings;
} Options;

extern Options options;
Bool options_read(const HChar *argument);
void options_print_usage(void);

/* allocators.c */

typedef enum {
    ALLOCATOR_NONE,
    ALLOCATOR_NAMED,    /* the compiler's own: its blocks are never seen to be freed */
    ALLOCATOR_RETURNS,  /* returns a new block */
    ALLOCATOR_STORES,   /* stores a new block through its first argument */
    ALLOCATOR_REPLACES, /* replaces the block in its first argument */
    ALLOCATOR_FREES,
} AllocatorKind;

typedef struct {
    AllocatorKind kind;
    UChar size_argument, count_argument; /* from 1; 0 if there is none */
} Allocator;

typedef struct {
    AllocatorKind kind;
    UWord first_argument;
    ULong size_bytes;
} AllocatorCall;

Allocator allocator_for_symbol(const HChar *symbol);
AllocatorCall allocator_read_call(Allocator allocator, const Registers *registers);
Bool allocator_call_allocates(const AllocatorCall *call);

/* heap.c */

extern ULong heap_live_bytes;
void heap_apply(const AllocatorCall *call, UWord result);
ULong heap_take_recent_peak_bytes(void); /* the most that was live since the last call */

/* elf.c */

typedef struct Function Function;

typedef struct {
    Addr start; /* as linked */
    UInt size_bytes;
    UInt name_offset;
    Function *function; /* set on the first of an address's aliases, once it runs */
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
    Bool is_go;
} Elf;

/* Leaves out whatever cannot be read. */
void elf_read(const HChar *path, Elf *elf);

/* names.c */

typedef struct {
    const HChar *full; /* demangled, without a clone's suffix or a build's hash */
    const HChar *bare; /* nor parameters or return type */
    Bool is_cold_part; /* jumped to from the middle of its function */
    Bool is_reshaped;  /* a clone whose arguments may not be the source's */
} Name;

/* The texts last until the next call. */
Name name_of_symbol(const HChar *symbol);
Bool name_matches(const Name *name, const HChar *glob);

/* functions.c */

struct Function {
    ULong instructions; /* since the last report */
    Function *next;
    const HChar *symbol; /* NULL for all of a file's code that has none */
    const HChar *file_name;
    Int phase;
    Allocator allocator;
};

/* Whether stack_enter must hear of its calls. */
static inline Bool function_is_watched(const Function *function) {
    return function->phase != NO_PHASE || function->allocator.kind != ALLOCATOR_NONE;
}

/* A range of addresses that all belong to one function. */
typedef struct {
    Addr start, end;
    Function *function;
} Extent;

extern Function *functions_that_ran;
Extent functions_find(Addr address);
void functions_note_pages(Addr address, UInt size_bytes);
void functions_find_executable(void);
Bool functions_include_allocator(void);

/* tally.c */

typedef struct {
    ULong instructions, allocations, allocated_bytes, allocator_instructions, peak_heap_bytes;
} Tally;

extern Tally process_tally;  /* never reset, since the clock reads it */
extern Tally *phase_tallies; /* since the last report */
void tally_start(void);
void tally_switch(Int phase, Bool in_allocator);
void tally_settle(void);
void tally_allocation(ULong size_bytes);
void tally_reset_phases(void);

/* stack.c */

/* A return or an indirect jump matters only if it leaves the stack pointer above this. */
extern Addr stack_watermark;
void stack_start(void);
void stack_reset_thread(ThreadId thread);
void stack_resume_thread(ThreadId thread);
void stack_enter(const Registers *registers, const Function *function);
void stack_after_return(const Registers *registers);
void stack_after_jump(const Registers *registers);
void stack_report_open_phases(void);

/* instrument.c */

IRSB *instrument_block(VgCallbackClosure *closure, IRSB *in, const VexGuestLayout *layout,
                       const VexGuestExtents *extents, const VexArchInfo *host,
                       IRType guest_word, IRType host_word);

/* clock.c */

void clock_start(void);
void clock_forget_waits(void);
void clock_before_syscall(ThreadId thread, UInt number, const UWord *arguments);
void clock_after_syscall(ThreadId thread, UInt number, const UWord *arguments, SysRes result);

/* readings.c */

void readings_start(void);
void readings_add(Long clock_ns);
void readings_end(void);

/* report.c */

void report_append(const HChar *suffix, const void *data, UInt size_bytes);
void report_line(const HChar *format, ...) PRINTF_CHECK(1, 2);
void report_flush(void);
void report_discard(void);

#endif
