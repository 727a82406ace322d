/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which system calls count: all but those whose number is a matter of chance. */
#include "syscalls/syscalls.h"

Bool is_reading(UWord number) { return number == __NR_read || number == __NR_readv; }

Bool is_writing(UWord number) { return number == __NR_write || number == __NR_writev; }

Bool syscall_counts(const Syscall *call, const struct vg_stat *file) {
    switch (call->number) {
    /* Waits, and what ends them. */
    case __NR_futex: case __NR_sched_yield: case __NR_nanosleep: case __NR_clock_nanosleep:
    case __NR_poll: case __NR_ppoll: case __NR_select: case __NR_pselect6:
    case __NR_epoll_wait: case __NR_epoll_pwait: case __NR_wait4: case __NR_waitid:
    case __NR_pause: case __NR_rt_sigsuspend: case __NR_rt_sigtimedwait: case __NR_rt_sigreturn:
    case __NR_tkill: case __NR_tgkill: case __NR_recvfrom: case __NR_recvmsg:
    /* Only under Valgrind do these enter the kernel. */
    case __NR_clock_gettime: case __NR_clock_getres: case __NR_gettimeofday: case __NR_time:
    case __NR_getcpu: return False;
    /* A managed runtime sizes its heap and its pool of threads as it sees fit. */
    case __NR_brk: case __NR_mmap: case __NR_munmap: case __NR_mremap: case __NR_mprotect:
    case __NR_madvise: case __NR_clone: case __NR_sigaltstack: case __NR_rt_sigprocmask:
    case __NR_gettid: case __NR_sysinfo: case __NR_sched_getaffinity: return !runtime;
    }
    /* How much one read gets of a pipe depends on the writer. What has no type signals events. */
    Bool is_stream = VKI_S_ISFIFO(file->mode) || VKI_S_ISSOCK(file->mode);
    if (is_reading(call->number) && is_stream) return False;
    return !(file->ino && !(file->mode & VKI_S_IFMT));
}
