/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the counter's files share. Valgrind runs one thread at a time, so nothing here is locked. */
#ifndef COUNTER_H
#define COUNTER_H

#include "pub_tool_basics.h"

#include "pub_tool_libcbase.h"
#include "pub_tool_mallocfree.h"
#include "pub_tool_tooliface.h"
#include "pub_tool_vki.h"
#include "pub_tool_vkiscnums.h"
#include "pub_tool_xarray.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define NO_PHASE (-1)
#define PAGE_SHIFT_BITS 12

#define REGISTER(name) offsetof(Registers, guest_##name)
#define OFFSET_OF(register) offsetof(Registers, register)

ULong read_cycles(void);

#ifdef VGA_arm64
#include "machine/aarch64.h"
#else
#include "machine/x86_64.h"
#endif

/* The stack pointer of a function that has just been called, or is about to jump to another. */
static inline Addr sp_at_entry(const Registers *registers) {
    return registers->STACK_POINTER - UNPUSHED_BYTES;
}

/* From 1. Go has its arguments in other registers. */
static inline ULong call_argument(const Registers *registers, Bool is_go, UInt position) {
    static const UShort OFFSETS[2][6] = {CALL_ARGUMENTS, GO_CALL_ARGUMENTS};
    return *(const ULong *)((const UChar *)registers + OFFSETS[is_go][position - 1]);
}

extern SysRes VG_(do_syscall)(UWord number, UWord, UWord, UWord, UWord, UWord, UWord, UWord, UWord);
extern Bool VG_(is_exiting)(ThreadId thread);

typedef enum { NO_RUNTIME, GHC, GO, JVM, NODE, OCAML, PYTHON } RuntimeKind;

/* What a function of a runtime does, where the counter has to know. */
typedef enum {
    NO_ROLE, RUNS_GOROUTINE, LEAVES_GOROUTINE, MOVES_STACK, SWITCHES_STACKS,
    CALLS_PYTHON, CALLS_JAVA,
} Role;

/* While a thread runs, the process's instruction count lives in the shadow of a register: an add
 * there is cheaper than one to a global. Valgrind lays the shadows out after the registers. */
#define COUNT_REGISTER RESULT_REGISTER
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
    ULong seed;   /* 0 for none */
    ULong stream; /* this process's place among those of the command */
    const HChar **own_paths;
    Int own_path_count;
    const HChar *lines_path; /* the folder of the code whose addresses are counted, or NULL */
    Bool functions, heap, pages, readings, source_functions, calls;
    /* Calls cannot be followed, so a phase has only its functions' own instructions. */
    Bool splits_by_own_code;
} Options;

extern Options options;
Bool options_read(const HChar *argument);
void options_print_usage(void);

static inline Bool functions_are_counted(void) {
    return options.functions || options.splits_by_own_code;
}

/* syscalls.c */

typedef struct {
    ThreadId thread;
    UInt reason; /* the core's, to hand back to it */
    UWord number, arguments[6];
} Syscall;

Long syscall_make(const Syscall *call);
void syscall_answer(const Syscall *call, Long result);
/* A call of the tool's own. An error is negative. */
Long kernel_call(UWord number, UWord first, UWord second, UWord third, UWord fourth);
Bool is_ready(struct vki_pollfd *descriptors, UInt count);
ULong register_get(ThreadId thread, PtrdiffT offset);
void register_set(ThreadId thread, PtrdiffT offset, ULong value);
/* Of the program's memory. */
Bool is_readable(UWord address, SizeT size_bytes);
Bool is_writable(UWord address, SizeT size_bytes);
const HChar *readable_text(UWord address); /* or NULL */

/* paths.c */

Bool path_is_within(const HChar *path, const HChar *folder);
void paths_note_use(const HChar *path);
void paths_after_syscall(UInt number, const UWord *arguments, SysRes result);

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

/* heap.c */

extern ULong heap_live_bytes;
void heap_apply(const AllocatorCall *call, UWord result);
ULong heap_take_recent_peak_bytes(void); /* the most that was live since the last call */

/* sizes.c */

typedef struct Function Function;

void sizes_note_mapping(Addr start, SizeT size_bytes, Bool, Bool, Bool, ULong);
void sizes_note_break(Addr start, SizeT size_bytes, ThreadId thread);
void sizes_note_remapping(Addr from, Addr to, SizeT size_bytes);
void sizes_note_block(ULong size_bytes);
void sizes_note_named_call(Function *allocator, ULong size_bytes);
void sizes_forget_blocks(void);
void sizes_report(void);

/* symbols/elf.c */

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
    RuntimeKind runtime;
    Bool is_recent_go; /* 1.18 or later, which passes arguments in registers */
} Elf;

/* Leaves out whatever cannot be read. */
void elf_read(const HChar *path, Bool is_executable, Elf *elf);
Addr elf_exported_address(const HChar *path, const HChar *symbol); /* as linked, or 0 */

/* symbols/names.c */

typedef struct {
    const HChar *full; /* demangled, without a clone's suffix or a build's hash */
    const HChar *bare; /* nor parameters or return type */
    const HChar *linked; /* the symbol, where globs may be written for that as well */
    Bool is_cold_part; /* jumped to from the middle of its function */
    Bool is_haskell;
    Bool is_reshaped;  /* a clone whose arguments may not be the source's */
} Name;

/* The texts last until the next call. */
Name name_of_symbol(const HChar *symbol);
Name name_of_code_before(const HChar *haskell_symbol);
const HChar *after_prefix(const HChar *text, const HChar *prefix); /* or NULL */
Bool is_named(const HChar *symbol, const HChar *name);
Bool name_matches(const Name *name, const HChar *glob);

/* symbols/functions.c */

typedef struct Callee Callee;

struct Function {
    ULong instructions; /* since the last report */
    Function *next;
    const HChar *symbol; /* NULL for all of a file's code that has none */
    const HChar *path, *file_name;
    Callee *callee;      /* where calls are recorded, and this function is among them */
    Bool starts_call;    /* unlike a cold part */
    Bool has_lines;      /* its code is counted in stretches */
    Int phase;
    Role role;
    Bool is_local_code; /* Haskell's, which has no symbol and lies before this one */
    Allocator allocator;
    ULong calls, addresses, largest_bytes; /* a named allocator's, for sizes.c */
};

/* Whether stack_enter must hear of its calls, even where not all calls are recorded. */
static inline Bool function_is_special(const Function *function) {
    return (function->phase != NO_PHASE && !options.splits_by_own_code)
           || function->allocator.kind != ALLOCATOR_NONE || function->role != NO_ROLE;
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

extern Function *functions_that_ran;
Extent functions_find(Addr address);
void functions_note_pages(Addr address, UInt size_bytes);
void functions_find_executable(void);
void functions_report(void);
UWord auxiliary_value(UWord type);
/* One that an interpreter runs. `file` may be NULL. */
Function *source_function(const HChar *full, const HChar *bare, const HChar *file);
void runtime_report(void);

/* tally.c */

typedef struct {
    ULong instructions, allocations, allocated_bytes, allocator_instructions, peak_heap_bytes;
} Tally;

extern Tally process_tally; /* never reset, since the clock reads it */
void tally_start(void);
void tally_switch(Int phase, Bool in_allocator);
void tally_mark(const HChar *name);
void tally_allocation(ULong size_bytes);
void tally_reset_phases(void);
void tally_report(void);

/* stack.c */

/* A return or an indirect jump matters only if it leaves the stack pointer above this. */
extern Addr stack_watermark;
void stack_enter(const Registers *registers, Function *function);
void stack_after_return(const Registers *registers);
void stack_after_jump(const Registers *registers);
void stack_after_tail_jump(const Registers *registers); /* which pops no return address */
void stack_report_open_phases(void);

/* switches.c */

void switch_start(void);
void switch_reset_thread(ThreadId thread);
void switch_to_thread(ThreadId thread);
void switch_to_goroutine(Addr goroutine, Addr stack_low, Addr stack_high);
void switch_to_threads_stack(void);
void switch_expect_move(void);
void switch_after_load(const Registers *registers, Addr from, Addr to, UWord is_sure);
Bool instruction_may_switch_stacks(Addr address);

/* calls/ */

/* Instructions that always run together. */
typedef struct Stretch {
    ULong runs;
    Callee *within, *called; /* the latter most recently, by its last instruction */
    ULong called_instructions;
    UInt depth; /* how many of its calls are on the running stack */
    Function *function;
    struct Stretch *next;
    Addr linked_start;
    UChar count, lengths[];
} Stretch;

extern Stretch *last_stretch;
/* NULL where only the function's count is kept. */
Stretch *stretch_new(const Extent *extent, Addr start, const UChar *lengths, UInt count);
Callee *calls_callee_named(Name name, const HChar *file, UInt size_bytes);
Bool calls_try_to_enter(Addr sp, ULong instructions, const Function *function);
Bool calls_try_to_return(Addr sp, ULong instructions);
void calls_note_allocation(ULong size_bytes);
void *calls_holder_of_block(void);
void calls_note_live(void *holder, Long bytes);
void calls_report(void);
void calls_reset(void);

/* shortcuts/, which may be left out. */

void shortcuts_prepare_thread(ThreadId thread) __attribute__((weak));

/* instrument.c */

IRSB *instrument_block(VgCallbackClosure *closure, IRSB *in, const VexGuestLayout *layout,
                       const VexGuestExtents *extents, const VexArchInfo *host,
                       IRType guest_word, IRType host_word);

/* clock.c */

#define NS_PER_S 1000000000ULL
#define NS_PER_MS 1000000ULL
#define NS_PER_US 1000ULL
enum { ABSOLUTE_TIME_FLAG = 1, TIMED_OUT = 110 };

extern Bool clock_was_read;
ULong to_ns(ULong seconds, ULong ns);
ULong timespec_ns(const struct vki_timespec *time);
struct vki_timespec to_timespec(ULong ns);
Bool holds_time(const void *address, UInt access);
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
HChar *printable_copy(const HChar *text); /* that fits on a line */
void report_flush(void);
void report_discard(void);

#endif
