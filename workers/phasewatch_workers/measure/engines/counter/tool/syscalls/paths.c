/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the paths that a program touches tell: the phase that it says it is in, which files it
 * reads, and whether one of them is its own side's. */
#include "phases/phases.h"
#include "repeat/repeat.h"
#include "runtimes/runtimes.h"
#include "syscalls/syscalls.h"

#include "pub_tool_libcfile.h"
#include "pub_tool_libcprint.h"
#include "pub_tool_threadstate.h"

/* Nothing can ever be there, so looking does no harm without the counter. */
#define MARK_FOLDER "/proc/phasewatch/"
#define STOPWATCH_FOLDER "/proc/phasewatch-stopwatch/"

static Bool has_used_own_file;

static const HChar *path_in(UInt number, const UWord *arguments) {
    switch (number) {
    case __NR_open:
    case __NR_access:
    case __NR_stat:
    case __NR_lstat: return readable_text(arguments[0]);
    case __NR_openat:
    case __NR_faccessat:
    case __NR_newfstatat:
    case __NR_statx: return readable_text(arguments[1]);
    default: return NULL;
    }
}

void paths_note_use(const HChar *path) {
    if (folders_hold(&options.reach_paths, path)) {
        HChar *printable = printable_copy(path);
        report_line("opened %s", printable);
        VG_(free)(printable);
    }
    if (has_used_own_file || !folders_hold(&options.own_paths, path)) return;
    has_used_own_file = True;
    report_line("own");
}

/* The kernel knows where a relative path or a link has led. */
static Bool find_plain_file(Int descriptor, HChar path[VKI_PATH_MAX]) {
    HChar link[40];
    struct vg_stat status;
    VG_(sprintf)(link, "/proc/self/fd/%d", descriptor);
    SSizeT length = VG_(readlink)(link, path, VKI_PATH_MAX - 1);
    if (length >= 0) path[length] = '\0';
    return length >= 0 && VG_(fstat)(descriptor, &status) == 0 && VKI_S_ISREG(status.mode);
}

static void note_opened(Int descriptor) {
    HChar path[VKI_PATH_MAX];
    if (find_plain_file(descriptor, path)) paths_note_use(path);
}

/* What newer versions of Valgrind give for /proc/self/exe. */
extern const HChar *VG_(resolved_exename) __attribute__((weak));

/* Valgrind 3.27.1 follows only one link, so a javac behind two would not find its libraries. */
void paths_resolve_executable(void) {
    static HChar path[VKI_PATH_MAX];
    if (!&VG_(resolved_exename) || !VG_(resolved_exename)) return;
    Int descriptor = VG_(fd_open)(VG_(resolved_exename), VKI_O_RDONLY, 0);
    if (descriptor < 0) return;
    if (find_plain_file(descriptor, path)) VG_(resolved_exename) = path;
    VG_(close)(descriptor);
}

void paths_after_syscall(UInt number, const UWord *arguments, SysRes result) {
    const HChar *path = path_in(number, arguments), *mark;
    if (!path) return;
    if ((mark = after_prefix(path, MARK_FOLDER))) {
        if (heaps_are_split_by_phase) heaps_settle(VG_(get_running_tid)());
        tally_mark(mark);
    }
    if (options.has_stopwatch && (mark = after_prefix(path, STOPWATCH_FOLDER))) stopwatch_mark(mark);
    if (sr_isError(result) || (number != __NR_open && number != __NR_openat)) return;
    if (options.reach_paths.count || (options.own_paths.count && !has_used_own_file))
        note_opened(sr_Res(result));
    random_note_opened(path, sr_Res(result));
    v8_note_opened(path, sr_Res(result));
}
