/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What every folder uses. Valgrind runs one thread at a time, so nothing here is locked. */
#ifndef BASE_H
#define BASE_H

#include "pub_tool_basics.h"

#include "pub_tool_libcbase.h"
#include "pub_tool_mallocfree.h"
#include "pub_tool_tooliface.h"
#include "pub_tool_vki.h"
#include "pub_tool_vkiscnums.h"
#include "pub_tool_xarray.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define NO_PHASE (-1)
#define MAX_MARKS 200
#define MAX_TRIGGERS 16
#define PAGE_SHIFT_BITS 12

/* A repeated move or store costs this to start, and then one instruction for each 16 bytes. That is
 * about what the C library's own loops take. */
#define REPEAT_START_COST 16
#define REPEAT_BYTES_SHIFT 4
#define NO_REPEAT (-1)

#define REGISTER(name) offsetof(Registers, guest_##name)
#define OFFSET_OF(register) offsetof(Registers, register)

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

/* While a thread runs, the process's instruction count lives in the shadow of a register: an add
 * there is cheaper than one to a global. Valgrind lays the shadows out after the registers. */
#define COUNT_REGISTER RESULT_REGISTER
#define COUNT_OFFSET offsetof(Registers, COUNT_REGISTER)
#define SHADOW_COUNT_OFFSET (sizeof(Registers) + COUNT_OFFSET)

/* Or NULL. */
static inline const HChar *after_prefix(const HChar *text, const HChar *prefix) {
    while (*prefix)
        if (*text++ != *prefix++) return NULL;
    return text;
}

/* A symbol may carry a version, as in malloc@@GLIBC_2.2.5. */
static inline Bool is_named(const HChar *symbol, const HChar *name) {
    const HChar *rest = after_prefix(symbol, name);
    return rest && (*rest == '\0' || *rest == '@');
}

static inline Bool path_is_within(const HChar *path, const HChar *folder) {
    const HChar *rest = after_prefix(path, folder);
    return rest && (*rest == '\0' || *rest == '/');
}

/* options.c */

typedef enum { CLOCK_IS_REAL, CLOCK_IS_INSTRUCTIONS, CLOCK_IS_ALLOCATIONS, CLOCK_IS_BYTES } Clock;

typedef struct {
    const HChar *glob;
    Int phase;         /* NO_PHASE for an allocator's pattern */
    Int size_argument; /* an allocator's, from 1; 0 if unknown */
} Pattern;

/* A call by which a benchmark's harness works its stopwatch. Both are globs. */
typedef struct {
    const HChar *callee, *caller; /* NULL for any caller */
} Trigger;

typedef struct {
    const HChar **items;
    Int count;
} Folders;

static inline Bool folders_hold(const Folders *folders, const HChar *path) {
    for (Int i = 0; i < folders->count; i++)
        if (path_is_within(path, folders->items[i])) return True;
    return False;
}

typedef struct {
    const HChar *report_prefix;
    Pattern *patterns;
    Int pattern_count;
    Int phase_count; /* with phase 0, which takes all that no other does */
    Trigger triggers[MAX_TRIGGERS];
    Int trigger_count;
    Bool has_stopwatch, interpreted;
    Clock clock;
    ULong ns_per_count;
    ULong clock_pace; /* unless 0, any program gets the steady clock, at so many ns an instruction */
    ULong seed;   /* 0 for none */
    ULong stream; /* this process's place among those of the command */
    ULong cores;  /* that the program sees and may use at once; 0 leaves both alone */
    Folders own_paths, reach_paths;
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

/* process.c */

typedef enum { NO_RUNTIME, GHC, GO, JVM, NODE, OCAML, PYTHON } RuntimeKind;

/* Whose work an instruction is: the program's own, or that of a part of its runtime. */
typedef enum __attribute__((packed)) {
    OWN_WORK, COLLECTOR, JIT, LOADER, ALLOCATOR, REALLOC, PART_COUNT
} Part;

typedef struct {
    ULong instructions, allocations, allocated_bytes, allocator_instructions, peak_heap_bytes;
    ULong system_calls, parts[PART_COUNT];
} Tally;

extern RuntimeKind runtime;
extern Tally process_tally; /* never reset, since the clock reads it */
extern ULong heap_live_bytes;
/* How many more instructions there would be if each turn of a `rep` were one, as for cachegrind. */
extern Long repeat_discount;

/* kernel.c */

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
UWord word_at(Addr address); /* 0 where nothing can be read, which leads to nothing that can */
UWord auxiliary_value(UWord type);
/* Gives the CPU the thread pointer that the program's running thread has. */
void match_thread_pointer(ThreadId thread, Addr pointer);
void forget_thread_pointer(ThreadId thread);
/* Runs a function of the program's that only reads, on the CPU and uncounted. */
ULong call_program(ThreadId thread, Addr function, UWord argument);

/* time.c */

#define NS_PER_S 1000000000ULL
#define NS_PER_MS 1000000ULL
#define NS_PER_US 1000ULL
#define MAX_NS 0x7fffffffffffffffULL
enum { ABSOLUTE_TIME_FLAG = 1, TIMED_OUT = 110 };

static inline ULong add_ns(ULong a, ULong b) { return VG_MIN(a + b, MAX_NS); }

ULong to_ns(ULong seconds, ULong ns);
ULong timespec_ns(const struct vki_timespec *time);
struct vki_timespec to_timespec(ULong ns);
Bool holds_time(const void *address, UInt access);

/* report.c */

void report_append(const HChar *suffix, const void *data, UInt size_bytes);
void report_line(const HChar *format, ...) PRINTF_CHECK(1, 2);
HChar *printable_copy(const HChar *text); /* that fits on a line */
void report_flush(void);
void report_discard(void);

#endif
