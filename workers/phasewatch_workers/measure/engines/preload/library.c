/* Counts a process tree's allocations, and one of the CPU's events, at native speed.
 *
 * PHASEWATCH_TALLY   the file that all processes of the tree share
 * PHASEWATCH_ROOT    the id of the tree's first process
 * PHASEWATCH_EVENT   "TYPE CONFIG" for perf_event_open, if an event is to be counted
 * PHASEWATCH_CLOCK   "COUNT NS", to answer clock_gettime with that count, at NS nanoseconds each */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <malloc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* The tally's fields, in the order in which __init__.py reads them. */
enum {
    EVENTS,
    ALLOCATIONS,
    ALLOCATED_BYTES,
    CPU_US_SEEN,    /* of the processes that had this library to their end */
    CPU_US_OF_TREE, /* 0 unless the first process ended under this library */
    OTHER_ALLOCATORS,
    EVENT_FAILURES,
    EVENT_DESCRIPTOR,
    FIELD_COUNT
};
/* Out of the way of the descriptors that a program expects to get. */
enum { LOWEST_EVENT_DESCRIPTOR = 200 };

/* Other libraries allocate before our constructor has mapped the file. */
static uint64_t early[FIELD_COUNT], *tally = early;
static int clock_field = -1;
static unsigned long clock_ns;

static void add(int field, uint64_t amount) {
    __atomic_fetch_add(&tally[field], amount, __ATOMIC_RELAXED);
}

#define NEXT(name)                                                                                 \
    ({                                                                                             \
        static __typeof__(&name) next;                                                             \
        if (!next) next = (__typeof__(&name))dlsym(RTLD_NEXT, #name);                              \
        next;                                                                                      \
    })

#define ALLOCATOR(type, name, parameters, arguments, bytes)                                        \
    type name parameters {                                                                         \
        add(ALLOCATIONS, 1);                                                                       \
        add(ALLOCATED_BYTES, bytes);                                                               \
        return NEXT(name) arguments;                                                               \
    }

/* operator new, strdup and reallocarray all end in one of these. */
ALLOCATOR(void *, malloc, (size_t size), (size), size)
ALLOCATOR(void *, calloc, (size_t count, size_t size), (count, size), count *size)
ALLOCATOR(void *, realloc, (void *old, size_t size), (old, size), size)
ALLOCATOR(void *, memalign, (size_t alignment, size_t size), (alignment, size), size)
ALLOCATOR(void *, aligned_alloc, (size_t alignment, size_t size), (alignment, size), size)
ALLOCATOR(int, posix_memalign, (void **result, size_t alignment, size_t size),
          (result, alignment, size), size)
ALLOCATOR(void *, valloc, (size_t size), (size), size)

/* Threads and children inherit the event, and any of them reads the sum over all. */
static void open_event(const char *which) {
    struct perf_event_attr event = {
        .size = sizeof event, .inherit = 1, .exclude_kernel = 1, .exclude_hv = 1,
        .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING};
    sscanf(which, "%u %llu", &event.type, &event.config);
    int opened = syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    tally[EVENT_DESCRIPTOR] = fcntl(opened, F_DUPFD, LOWEST_EVENT_DESCRIPTOR);
    close(opened);
}

static uint64_t read_event(void) {
    struct {
        uint64_t count, enabled_ns, running_ns;
    } event = {0};
    int got = read(tally[EVENT_DESCRIPTOR], &event, sizeof event);
    /* If it had to share the CPU's counters, part of the run went uncounted. */
    if (got != sizeof event || event.running_ns < event.enabled_ns) add(EVENT_FAILURES, 1);
    return event.count;
}

int clock_gettime(clockid_t clock, struct timespec *time) {
    if (clock_field < 0) return NEXT(clock_gettime)(clock, time);
    uint64_t ns = (clock_field == EVENTS ? read_event() : tally[clock_field]) * clock_ns;
    *time = (struct timespec){ns / 1000000000, ns % 1000000000};
    return 0;
}

static uint64_t cpu_us(int who) {
    struct rusage used;
    getrusage(who, &used);
    return (used.ru_utime.tv_sec + used.ru_stime.tv_sec) * 1000000 + used.ru_utime.tv_usec +
           used.ru_stime.tv_usec;
}

/* GHC's runtime is usually linked in without exported symbols, but its heap has a fixed address. */
void *mmap(void *wanted, size_t size, int access, int flags, int file, off_t offset) {
    if (wanted == (void *)0x4200000000) add(OTHER_ALLOCATORS, 1);
    return (void *)syscall(SYS_mmap, wanted, size, access, flags, file, offset);
}

void *mmap64(void *, size_t, int, int, int, off_t) __attribute__((alias("mmap")));

/* Nor has OCaml's, but it reads this variable. */
char *secure_getenv(const char *name) {
    if (strcmp(name, "OCAMLRUNPARAM") == 0) add(OTHER_ALLOCATORS, 1);
    return NEXT(secure_getenv)(name);
}

static pid_t root;

__attribute__((destructor)) static void finish(void) {
    add(CPU_US_SEEN, cpu_us(RUSAGE_SELF));
    if (getpid() != root) return;
    tally[CPU_US_OF_TREE] = 1 + cpu_us(RUSAGE_SELF) + cpu_us(RUSAGE_CHILDREN);
    if (tally[EVENT_DESCRIPTOR]) tally[EVENTS] = read_event();
}

/* Compilers often leave this way, to skip their destructors. */
void _exit(int status) {
    finish();
    for (;;) syscall(SYS_exit_group, status);
}

void _Exit(int status) { _exit(status); }

/* An allocator in the program comes before ours, and one in a library has its own operator new. */
static int sees_every_allocation(void) {
    void *(*programs_malloc)(size_t) = (void *(*)(size_t))dlsym(RTLD_DEFAULT, "malloc");
    uint64_t before = early[ALLOCATIONS];
    free(programs_malloc(0));
    int seen = early[ALLOCATIONS] > before;
    early[ALLOCATIONS] = before;
    return seen && (void *)NEXT(malloc) == dlsym(RTLD_NEXT, "__libc_malloc");
}

/* These runtimes take their heap from the system in large pieces. A Go program that links the
 * C library has no symbol to tell by, but never runs our destructor. */
static int has_managed_heap(void) {
    static const char *const SIGNS[] = {"Py_Initialize", "JLI_Launch", "_ZN4node5StartEiPPc",
                                        "_d_run_main"};
    uint64_t allocations = early[ALLOCATIONS], bytes = early[ALLOCATED_BYTES];
    int found = 0;
    for (size_t i = 0; i < sizeof SIGNS / sizeof *SIGNS; i++)
        found |= !!dlsym(RTLD_DEFAULT, SIGNS[i]);
    /* A failed look-up allocates a message, which the next look-up would free. */
    dlerror();
    dlerror();
    early[ALLOCATIONS] = allocations;
    early[ALLOCATED_BYTES] = bytes;
    return found;
}

__attribute__((constructor)) static void start(void) {
    const char *path = getenv("PHASEWATCH_TALLY"), *first = getenv("PHASEWATCH_ROOT");
    const char *event = getenv("PHASEWATCH_EVENT"), *clock = getenv("PHASEWATCH_CLOCK");
    early[OTHER_ALLOCATORS] = !sees_every_allocation() || has_managed_heap();
    int file = path && first ? open(path, O_RDWR | O_CREAT, 0600) : -1;
    if (file < 0) return;
    void *shared = ftruncate(file, sizeof early) ? MAP_FAILED
                   : mmap(NULL, sizeof early, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    if (shared == MAP_FAILED) return;
    tally = shared;
    for (int field = 0; field < FIELD_COUNT; field++) add(field, early[field]);
    root = atoi(first);
    if (event && !tally[EVENT_DESCRIPTOR]) open_event(event);
    if (clock) sscanf(clock, "%d %lu", &clock_field, &clock_ns);
}
