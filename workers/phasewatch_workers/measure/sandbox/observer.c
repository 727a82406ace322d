/* Runs a build, and writes down which files each of its programs uses.
 *
 *     observer FD ROOT steps|outside COMMAND...
 *
 * A step is one program from its start, with its threads and with the copies that it forks.
 * Descriptor FD gets records of the form "KIND STEP TEXT", each ended by a zero byte:
 *
 *     s  it starts: "PARENT HASH PROGRAM", with a hash of its folder and arguments
 *     r  it reads a file          k  it looks whether a path exists     l  it lists a folder
 *     w  it writes a file         m  it renames this path, h links it   n  ...to this one
 *     t  it prints into a pipe, which the step TEXT reads               f  it fails
 *     o  a file outside ROOT is read: "DEVICE INODE SIZE MTIME-NS PATH"
 *     d  it starts a debugger, which cannot work here                   b  it goes out of sight
 *     e  the end. Without it, the records are not complete
 *
 * Paths have their links resolved, and are relative to ROOT where they lie in it. With `outside`,
 * the records about paths are only `o`. If the kernel does not let us watch, the command just runs. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __x86_64__
#define ARCHITECTURE AUDIT_ARCH_X86_64
#elif defined(__aarch64__)
#define ARCHITECTURE AUDIT_ARCH_AARCH64
#endif
#define COUNT(array) (sizeof(array) / sizeof *(array))

enum { MAX_LOG_BYTES = 256 << 20, MAX_PIDS = 1 << 22, LONG_PATH = 2 * PATH_MAX, CWD = -1 };
/* Older headers lack these. The numbers are the same on all architectures. */
enum { IO_URING_SETUP = 425, OPENAT2 = 437, FACCESSAT2 = 439 };
#define GET_SYSCALL_INFO 0x420e

enum action { OPEN, OPEN_HOW, RUN, WRITE, DEBUG, UNTRACED, LOOK, LIST, MOVE, LINK, PRINT, HIDE };

/* `folder` and `path` number the arguments. The flags, or a second path, follow the path. */
static const struct call {
    int number;
    enum action action;
    int folder, path;
} CALLS[] = {
    {SYS_openat, OPEN, 0, 1},       {OPENAT2, OPEN_HOW, 0, 1},     {SYS_execve, RUN, CWD, 0},
    {SYS_execveat, RUN, 0, 1},      {SYS_newfstatat, LOOK, 0, 1},  {SYS_statx, LOOK, 0, 1},
    {SYS_faccessat, LOOK, 0, 1},    {FACCESSAT2, LOOK, 0, 1},      {SYS_readlinkat, LOOK, 0, 1},
    {SYS_chdir, LOOK, CWD, 0},      {SYS_getdents64, LIST, 0, 0},  {SYS_truncate, WRITE, CWD, 0},
    {SYS_symlinkat, WRITE, 1, 2},   {SYS_renameat, MOVE, 0, 1},    {SYS_renameat2, MOVE, 0, 1},
    {SYS_linkat, LINK, 0, 1},       {SYS_write, PRINT, 0, 0},      {SYS_writev, PRINT, 0, 0},
    {SYS_sendfile, PRINT, 0, 0},    {SYS_splice, PRINT, 2, 0},     {SYS_ptrace, DEBUG, 0, 0},
    {SYS_clone, UNTRACED, 0, 0},    {SYS_chroot, HIDE, 0, 0},      {SYS_mount, HIDE, 0, 0},
    {SYS_copy_file_range, PRINT, 2, 0},
#ifdef __x86_64__
    {SYS_open, OPEN, CWD, 0},       {SYS_creat, WRITE, CWD, 0},    {SYS_stat, LOOK, CWD, 0},
    {SYS_lstat, LOOK, CWD, 0},      {SYS_access, LOOK, CWD, 0},    {SYS_readlink, LOOK, CWD, 0},
    {SYS_getdents, LIST, 0, 0},     {SYS_symlink, WRITE, CWD, 1},  {SYS_rename, MOVE, CWD, 0},
    {SYS_link, LINK, CWD, 0},
#endif
};

struct syscall_info {
    uint8_t kind, padding[3];
    uint32_t architecture;
    uint64_t instruction, stack, number, args[6];
    uint32_t data;
};

struct step {
    int parent, pid;
    /* Its standard output at its start, and the step that set this up. */
    ino_t output;
    int listener;
};

struct task {
    int step;
    bool is_known, came_before_its_fork;
    /* What it last tried to run. If that works, it is the new step that has read the file. */
    char *program;
};

static FILE *records;
static size_t log_bytes;
static const char *root;
static bool wants_steps, has_seen_a_call;
static struct task *tasks;
static struct step *steps;
static int step_count = 1;

static void *checked(void *memory) {
    if (!memory) abort();
    return memory;
}

static bool starts_with(const char *text, const char *start) {
    return !strncmp(text, start, strlen(start));
}

/* FNV-1a. */
static uint64_t hash_byte(uint64_t hash, unsigned char byte) {
    return (hash ^ byte) * 0x100000001b3;
}

static uint64_t hash_of(char kind, int step, const char *text) {
    uint64_t hash = hash_byte(0xcbf29ce484222325 + step * 0x9e3779b97f4a7c15, kind);
    while (*text) hash = hash_byte(hash, *text++);
    return hash | 1;
}

/* The hashes of all that was seen, so that nothing is written twice. */
static uint64_t *seen;
static size_t seen_size, seen_count;

static uint64_t *slot_of(uint64_t hash) {
    size_t at = (hash >> 20) % seen_size;
    while (seen[at] && seen[at] != hash) at = (at + 1) % seen_size;
    return seen + at;
}

static void grow_seen(void) {
    uint64_t *old = seen;
    size_t old_size = seen_size;
    seen = checked(calloc(seen_size = 2 * old_size + 4095, sizeof *seen));
    for (size_t at = 0; at < old_size; at++)
        if (old[at]) *slot_of(old[at]) = old[at];
    free(old);
}

static bool is_new(char kind, int step, const char *text) {
    if (2 * seen_count >= seen_size) grow_seen();
    uint64_t hash = hash_of(kind, step, text), *slot = slot_of(hash);
    if (*slot) return false;
    *slot = hash;
    seen_count++;
    return true;
}

static void record(char kind, int step, const char *text) {
    if (log_bytes < MAX_LOG_BYTES) log_bytes += fprintf(records, "%c %d %s%c", kind, step, text, 0);
}

static void record_once(char kind, int step, const char *text) {
    if (is_new(kind, step, text)) record(kind, step, text);
}

/* NULL if the path lies outside the root. */
static const char *within_root(const char *path) {
    return starts_with(path, root) && path[strlen(root)] == '/' ? path + strlen(root) + 1 : NULL;
}

static bool is_machine_state(const char *path) {
    return starts_with(path, "/proc/") || starts_with(path, "/sys/") ||
           (starts_with(path, "/dev/") && !starts_with(path, "/dev/shm/"));
}

/* Most calls are about these, which no build changes. The loader names libraries by /lib. */
static bool is_the_systems(const char *path) {
    return (starts_with(path, "/usr/") || starts_with(path, "/lib/")) && !within_root(path);
}

static bool read_link(const char *link, char *target) {
    ssize_t length = readlink(link, target, PATH_MAX - 1);
    if (length > 0) target[length] = 0;
    return length > 0 && *target == '/';
}

/* The path without links on its way, up to its first part that does not exist. Then the mode is 0. */
static bool resolve(const char *path, int flags, char *real, struct stat *status) {
    char existing[LONG_PATH], link[32], *missing = NULL;
    strcpy(existing, path);
    int file;
    while ((file = open(*existing ? existing : "/", O_PATH | (missing ? 0 : flags))) < 0) {
        if (!(missing = strrchr(existing, '/'))) return false;
        *missing++ = 0;
    }
    sprintf(link, "/proc/self/fd/%d", file);
    bool is_found = read_link(link, real) && !fstat(file, status);
    close(file);
    if (is_found && missing) {
        status->st_mode = 0;
        snprintf(real + strlen(real), PATH_MAX, "%s%s", real[1] ? "/" : "", missing);
    }
    return is_found && !is_machine_state(real);
}

static void record_outside(const char *path, const struct stat *status) {
    char text[LONG_PATH + 100];
    if (!is_new('o', 0, path)) return;
    sprintf(text, "%ju %ju %jd %jd %s", (uintmax_t)status->st_dev, (uintmax_t)status->st_ino,
            (intmax_t)status->st_size,
            (intmax_t)status->st_mtim.tv_sec * 1000000000 + status->st_mtim.tv_nsec, path);
    record('o', 0, text);
}

/* What a build writes outside the root, as in /tmp, is its own too. */
static void record_path(char kind, int step, const char *real) {
    const char *within = within_root(real);
    if (!within && strchr("wmhn", kind)) is_new('W', 0, real);
    if (!wants_steps || !(within || *slot_of(hash_of('W', 0, real)))) return;
    (strchr("mhn", kind) ? record : record_once)(kind, step, within ? within : real);
}

static void note_use(char kind, int step, const char *path) {
    char real[LONG_PATH];
    struct stat status;
    if (is_the_systems(path) && !strchr("wmhn", kind) && (kind != 'r' || !is_new('U', 0, path)))
        return;
    if (!resolve(path, O_NOFOLLOW, real, &status)) return;
    if (S_ISLNK(status.st_mode) && !strchr("mhn", kind)) {
        record_path(kind, step, real);
        if (!resolve(path, 0, real, &status)) return;
    }
    if (kind == 'r' && !S_ISREG(status.st_mode) && !S_ISFIFO(status.st_mode)) kind = 'k';
    record_path(kind, step, real);
    if (kind == 'r' && !within_root(real) && !*slot_of(hash_of('W', 0, real)))
        /* By the name that was asked for, since a link may lead to another version later. */
        record_outside(within_root(path) || starts_with(path, "/proc/") ? real : path, &status);
}

static bool read_memory(pid_t pid, uint64_t address, void *into, size_t size) {
    struct iovec ours = {into, size}, theirs = {(void *)address, size};
    if (process_vm_readv(pid, &ours, 1, &theirs, 1, 0) == (ssize_t)size) return true;
    if (errno != EFAULT && errno != ESRCH) record_once('b', 0, "");
    return false;
}

/* A path argument, spelled so that it leads to the same file from here. */
static bool read_path(pid_t pid, int folder, uint64_t address, bool may_be_empty, char *path) {
    char name[PATH_MAX];
    size_t length = 0;
    do {
        /* No piece crosses the end of a page. */
        size_t piece = 256 - (address + length) % 256;
        if (length + piece > sizeof name || !read_memory(pid, address + length, name + length, piece))
            return false;
        length += piece;
    } while (!memchr(name, 0, length));
    const char *slash = *name ? "/" : "";
    if (starts_with(name, "/proc/self/")) sprintf(path, "/proc/%d/%s", pid, name + 11);
    else if (starts_with(name, "/dev/fd/")) sprintf(path, "/proc/%d/fd/%s", pid, name + 8);
    else if (*name == '/') strcpy(path, name);
    else if (folder == AT_FDCWD) sprintf(path, "/proc/%d/cwd%s%s", pid, slash, name);
    else sprintf(path, "/proc/%d/fd/%d%s%s", pid, folder, slash, name);
    return *name || may_be_empty;
}

static void note_descriptor(char kind, pid_t pid, int descriptor) {
    char link[64], real[LONG_PATH];
    sprintf(link, "/proc/%d/fd/%d", pid, descriptor);
    if (read_link(link, real) && (within_root(real) || *slot_of(hash_of('W', 0, real))))
        record_path(kind, tasks[pid].step, real);
}

static struct stat output_of(pid_t pid) {
    char link[64];
    struct stat status = {0};
    sprintf(link, "/proc/%d/fd/1", pid);
    stat(link, &status);
    return status;
}

static void note_printing(pid_t pid) {
    int step = tasks[pid].step;
    struct stat output = output_of(pid);
    char listener[16];
    sprintf(listener, "%d", steps[step].listener);
    if (S_ISREG(output.st_mode)) note_descriptor('w', pid, STDOUT_FILENO);
    else if (!S_ISCHR(output.st_mode) && output.st_ino == steps[step].output)
        record_once('t', step, listener);
}

static void note_opening(pid_t pid, const char *path, uint64_t flags) {
    int step = tasks[pid].step, access = flags & O_ACCMODE;
    if (!strcmp(path, "/dev/stdout")) note_printing(pid);
    else if (flags & (O_PATH | O_DIRECTORY)) note_use('k', step, path);
    else {
        if (access != O_WRONLY && !(flags & (O_TRUNC | O_EXCL))) note_use('r', step, path);
        if (access != O_RDONLY || flags & O_CREAT) note_use('w', step, path);
    }
}

static void note_call(pid_t pid) {
    struct syscall_info info;
    if (ptrace(GET_SYSCALL_INFO, pid, (void *)sizeof info, &info) < 0) {
        if (errno != ESRCH) record_once('b', 0, "");
        return;
    }
    has_seen_a_call = true;
    if (info.architecture != ARCHITECTURE || info.data >= COUNT(CALLS))
        return record_once('b', 0, "");
    const struct call *call = CALLS + info.data;
    const uint64_t *after = info.args + call->path + 1;
    int step = tasks[pid].step, folder = call->folder == CWD ? AT_FDCWD : (int)info.args[call->folder];
    if (call->action == HIDE) return record_once('b', 0, "");
    if (call->action == DEBUG || call->action == UNTRACED) return record_once('d', 0, "");
    if (call->action == PRINT) return note_printing(pid);
    if (call->action == LIST) return note_descriptor('l', pid, folder);

    char path[LONG_PATH], second[LONG_PATH];
    uint64_t flags = *after;
    if (!read_path(pid, folder, info.args[call->path], call->action == RUN, path)) return;
    if (call->action == OPEN_HOW && !read_memory(pid, *after, &flags, sizeof flags)) return;
    if (call->action == OPEN || call->action == OPEN_HOW) return note_opening(pid, path, flags);
    if (call->action == MOVE || call->action == LINK) {
        bool has_folders = call->folder != CWD;
        if (!read_path(pid, has_folders ? (int)*after : AT_FDCWD, after[has_folders], false, second))
            return;
        note_use(call->action == MOVE ? 'm' : 'h', step, path);
        return note_use('n', step, second);
    }
    note_use(call->action == WRITE ? 'w' : 'k', step, path);
    if (call->action == RUN) {
        free(tasks[pid].program);
        tasks[pid].program = checked(strdup(path));
    }
}

/* The names of temporary files are left out, so that a step has the same hash in every build. */
static uint64_t hash_of_command(pid_t pid) {
    char path[64], folder[PATH_MAX] = "", temporary[PATH_MAX], *word = NULL;
    size_t room = 0;
    snprintf(temporary, sizeof temporary, "%s/tmp/", root);
    sprintf(path, "/proc/%d/cwd", pid);
    read_link(path, folder);
    uint64_t hash = hash_of('s', 0, starts_with(folder, temporary) ? "" : folder);
    sprintf(path, "/proc/%d/cmdline", pid);
    FILE *words = fopen(path, "r");
    while (words && getdelim(&word, &room, 0, words) > 0) {
        for (const char *at = word; *at;)
            if (*at == '/' && starts_with(at, temporary)) at += strcspn(at, " ");
            else hash = hash_byte(hash, *at++);
        hash = hash_byte(hash, 0);
    }
    if (words) fclose(words);
    free(word);
    return hash;
}

/* `thread` asked for the new program, which goes on as the process's first thread. */
static void start_step(pid_t pid, pid_t thread) {
    int parent = tasks[pid].step, step = tasks[pid].step = step_count++;
    char *program = tasks[thread].program, real[LONG_PATH], text[LONG_PATH + 100];
    tasks[thread].program = NULL;
    tasks[thread].is_known = thread == pid;
    if (!(step & (step - 1))) steps = checked(realloc(steps, 2 * step * sizeof *steps));
    struct stat output = output_of(pid);
    bool is_redirected = output.st_ino != steps[parent].output;
    steps[step] = (struct step){parent, pid, output.st_ino,
                                is_redirected ? parent : steps[parent].listener};
    struct stat status;
    const char *name = program && resolve(program, O_NOFOLLOW, real, &status) ? real : "";
    sprintf(text, "%d %jx %s", parent, (uintmax_t)hash_of_command(pid),
            within_root(name) ? within_root(name) : name);
    if (wants_steps) record('s', step, text);
    if (is_redirected && S_ISREG(output.st_mode)) note_descriptor('w', pid, STDOUT_FILENO);
    if (program) note_use('r', step, program);
    free(program);
    /* For a script, this is its interpreter. */
    sprintf(text, "/proc/%d/exe", pid);
    note_use('r', step, text);
}

static void end_task(pid_t pid, int status) {
    for (int step = tasks[pid].step; status && wants_steps && steps[step].pid == pid;) {
        record('f', step, "");
        step = steps[step].parent;
    }
    free(tasks[pid].program);
    tasks[pid].program = NULL;
    tasks[pid].is_known = false;
}

static void note_fork(pid_t parent, pid_t child) {
    if (!tasks[child].came_before_its_fork) {
        tasks[child].step = tasks[parent].step;
        tasks[child].is_known = true;
    }
    tasks[child].came_before_its_fork = false;
}

/* A new task may stop before the one that made it has told us. */
static void adopt(pid_t pid) {
    char line[256];
    int process = pid, parent = 0;
    sprintf(line, "/proc/%d/status", pid);
    FILE *status = fopen(line, "r");
    while (status && fgets(line, sizeof line, status) && sscanf(line, "PPid: %d", &parent) != 1)
        sscanf(line, "Tgid: %d", &process);
    if (status) fclose(status);
    tasks[pid] = (struct task){tasks[process == pid ? parent : process].step, true, true, NULL};
}

static int follow(pid_t command) {
    for (;;) {
        int status;
        pid_t pid = waitpid(-1, &status, __WALL);
        if (pid < 0) abort();
        if (!WIFSTOPPED(status)) {
            end_task(pid, status);
            if (pid == command) return status;
            continue;
        }
        if (!tasks[pid].is_known) adopt(pid);
        int event = status >> 16, signal = WSTOPSIG(status);
        unsigned long other;
        if (event == PTRACE_EVENT_SECCOMP) note_call(pid);
        else if (event && event != PTRACE_EVENT_STOP && !ptrace(PTRACE_GETEVENTMSG, pid, 0, &other))
            (event == PTRACE_EVENT_EXEC ? start_step : note_fork)(pid, other);
        if (event == PTRACE_EVENT_STOP && signal != SIGTRAP) ptrace(PTRACE_LISTEN, pid, 0, 0);
        else ptrace(PTRACE_CONT, pid, 0, (void *)(long)(event ? 0 : signal));
    }
}

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define RETURN(value) BPF_STMT(BPF_RET | BPF_K, value)
#define UNLESS(test, value, skipped) BPF_JUMP(BPF_JMP | test | BPF_K, value, 0, skipped)
#define EMIT(instruction) code[length++] = (struct sock_filter)instruction

/* Only the calls of interest stop the build, each with its place in CALLS. */
static void install_filter(void) {
    struct sock_filter code[8 + 6 * COUNT(CALLS)] = {
        LOAD(arch),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, ARCHITECTURE, 1, 0),
        RETURN(SECCOMP_RET_TRACE | SECCOMP_RET_DATA),
        LOAD(nr),
        /* A ring opens files unseen. Its users fall back on the plain calls. */
        UNLESS(BPF_JEQ, IO_URING_SETUP, 1),
        RETURN(SECCOMP_RET_ERRNO | ENOSYS),
    };
    unsigned short length = 6;
    for (unsigned at = 0; at < COUNT(CALLS); at++) {
        const struct call *call = CALLS + at;
        if (!wants_steps && call->action >= LOOK) continue;
        bool is_conditional = call->action == PRINT || call->action == UNTRACED;
        EMIT(UNLESS(BPF_JEQ, call->number, is_conditional ? 4 : 1));
        if (is_conditional) EMIT(LOAD(args[call->folder]));
        if (call->action == PRINT) EMIT(UNLESS(BPF_JEQ, STDOUT_FILENO, 1));
        if (call->action == UNTRACED) EMIT(UNLESS(BPF_JSET, CLONE_UNTRACED, 1));
        EMIT(RETURN(SECCOMP_RET_TRACE | at));
        if (is_conditional) EMIT(RETURN(SECCOMP_RET_ALLOW));
    }
    EMIT(RETURN(SECCOMP_RET_ALLOW));
    struct sock_fprog filter = {length, code};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    /* Without the flag, some kernels turn off speculation, which slows the build down. */
    syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, &filter);
}

static pid_t start(char **command) {
    int gate[2];
    bool is_traced = false;
    pid_t child = pipe2(gate, O_CLOEXEC) ? -1 : fork();
    if (child < 0) exit(2);
    if (child == 0) {
        /* With a filter and nobody to trace it, each of those calls would fail. */
        if (read(gate[0], &is_traced, 1) == 1 && is_traced) install_filter();
        execvp(command[0], command);
        fprintf(stderr, "cannot run %s: %s\n", command[0], strerror(errno));
        _exit(127);
    }
    long options = PTRACE_O_TRACESECCOMP | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEFORK |
                   PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE | PTRACE_O_EXITKILL;
    is_traced = !ptrace(PTRACE_SEIZE, child, 0, (void *)options);
    prctl(PR_SET_DUMPABLE, 0); /* keeps the build away from the records */
    /* A build may signal its whole group, as with `trap 'kill 0' EXIT`. */
    for (int *each = (int[]){SIGHUP, SIGINT, SIGTERM, 0}; *each; each++) signal(*each, SIG_IGN);
    if (write(gate[1], &is_traced, 1) != 1) exit(2);
    return child;
}

int main(int argc, char **argv) {
    if (argc < 5) return 2;
    fcntl(atoi(argv[1]), F_SETFD, FD_CLOEXEC);
    records = checked(fdopen(atoi(argv[1]), "w"));
    root = argv[2];
    wants_steps = !strcmp(argv[3], "steps");
    tasks = checked(calloc(MAX_PIDS, sizeof *tasks));
    steps = checked(calloc(1, sizeof *steps));
    steps->output = output_of(getpid()).st_ino;
    grow_seen();

    pid_t command = start(argv + 4);
    tasks[command].is_known = true;
    int status = follow(command);
    if (has_seen_a_call && !ferror(records)) record('e', 0, "");
    fclose(records);
    if (WIFSIGNALED(status)) {
        signal(WTERMSIG(status), SIG_DFL);
        raise(WTERMSIG(status));
    }
    return WEXITSTATUS(status);
}
