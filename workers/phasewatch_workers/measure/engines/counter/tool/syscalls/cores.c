/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Making a program see as many cores as the request names, wherever it may look. */
#include "syscalls/syscalls.h"

#include "pub_tool_libcprint.h"

#define CPU_FOLDER "/sys/devices/system/cpu/"
enum { CLOSES_ON_EXEC = 1 };

static void put(Int descriptor, const HChar *format, ...) {
    HChar text[8192];
    va_list values;
    va_start(values, format);
    VG_(vsnprintf)(text, sizeof text, format, values);
    va_end(values);
    VG_(write)(descriptor, text, VG_(strlen)(text));
}

static void put_range(Int descriptor) { put(descriptor, "0-%llu\n", options.cores - 1); }

static void put_times(Int descriptor) {
    put(descriptor, "cpu  1 0 1 1 0 0 0 0 0 0\n");
    for (UInt core = 0; core < options.cores; core++)
        put(descriptor, "cpu%u 1 0 1 1 0 0 0 0 0 0\n", core);
    put(descriptor, "intr 0\nctxt 0\nbtime 0\n");
}

/* Each is a copy of the machine's first, on a core of its own. */
static void put_processors(Int descriptor) {
    static const HChar *const OURS[] = {"processor", "physical id", "siblings", "core id",
                                        "cpu cores", "cpu MHz"};
    HChar text[8192] = "";
    Int real = VG_(fd_open)("/proc/cpuinfo", VKI_O_RDONLY, 0);
    VG_(read)(real, text, sizeof text - 1);
    VG_(close)(real);
    for (UInt core = 0; core < options.cores; core++) {
        put(descriptor, "processor\t: %u\nphysical id\t: 0\nsiblings\t: %llu\ncore id\t\t: %u\n"
            "cpu cores\t: %llu\n", core, options.cores, core, options.cores);
        for (HChar *line = text, *end; (end = VG_(strchr)(line, '\n')) > line; line = end + 1) {
            Bool is_ours = False;
            for (UInt i = 0; i < COUNT_OF(OURS); i++) is_ours |= !!after_prefix(line, OURS[i]);
            if (!is_ours) VG_(write)(descriptor, line, end + 1 - line);
        }
        put(descriptor, "\n");
    }
}

static Bool answers_open(const Syscall *call, const HChar *path) {
    static const struct {
        const HChar *path;
        void (*fill)(Int descriptor);
    } FILES[] = {
        {CPU_FOLDER "online", put_range}, {CPU_FOLDER "possible", put_range},
        {CPU_FOLDER "present", put_range}, {"/proc/stat", put_times},
        {"/proc/cpuinfo", put_processors},
    };
    if (!path) return False;
    /* A container's quota would cap the number again. */
    if (after_prefix(path, "/sys/fs/cgroup/") && VG_(strstr)(path, "/cpu."))
        return syscall_answer(call, -VKI_ENOENT), True;
    for (UInt i = 0; i < COUNT_OF(FILES); i++) {
        if (VG_(strcmp)(path, FILES[i].path) != 0) continue;
        Long descriptor = kernel_call(__NR_memfd_create, (UWord) "cores", CLOSES_ON_EXEC, 0, 0);
        if (descriptor < 0) return False;
        FILES[i].fill(descriptor);
        VG_(lseek)(descriptor, 0, VKI_SEEK_SET);
        return syscall_answer(call, descriptor), True;
    }
    return False;
}

static Long affinity_into(UChar *mask, SizeT room_bytes) {
    SizeT size_bytes = VG_ROUNDUP(options.cores, 64) / 8;
    if (room_bytes < size_bytes) return -VKI_EINVAL;
    if (!is_writable((UWord)mask, size_bytes)) return -VKI_EFAULT;
    VG_(memset)(mask, 0, size_bytes);
    for (UInt core = 0; core < options.cores; core++) mask[core / 8] |= 1 << core % 8;
    return size_bytes;
}

Bool cores_answer(const Syscall *call) {
    const UWord *arguments = call->arguments;
    if (!options.cores) return False;
    switch (call->number) {
    case __NR_open: return answers_open(call, readable_text(arguments[0]));
    case __NR_openat: return answers_open(call, readable_text(arguments[1]));
    case __NR_sched_setaffinity: return syscall_answer(call, 0), True;
    case __NR_sched_getaffinity:
        return syscall_answer(call, affinity_into((UChar *)arguments[2], (UInt)arguments[1])), True;
    default: return False;
    }
}
