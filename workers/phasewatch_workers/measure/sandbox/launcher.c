/* Runs commands in turn, and reports what each used.
 *
 *     launcher FD PROCESSES STDIN ended|awaited|summed (OUT ERR WORDS COMMAND...)...
 *
 * writes a line "wait-status wall-ns cpu-us kernel-us peak-KiB page-faults" to descriptor FD.
 * A command has so many WORDS, and prints to the descriptors OUT and ERR. It is the last to run if
 * its status is not 0, or if it leaves a file that the next would not find in a new sandbox.
 * Unless STDIN is empty, the command reads that file. If it cannot, FD gets "stdin ERRNO".
 * A positive PROCESSES caps their number. Unless it is 0, they die first when memory runs out.
 * A process starts with its parent's peak memory, so the parent has to be this small.
 * Whatever the command started is "ended" with it, also when the launcher's own parent dies.
 * Otherwise that is part of the command until it ends or falls idle. If it is "summed", the peak
 * is that of all the processes together. */
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* A process that outlives the command and does nothing for so long is a server. */
#define IDLE_NS 3000000000LL
#define SHORTEST_REST_NS 3000000
/* Looking at the processes may take this part of the time. */
#define PART_FOR_LOOKING 50
#define MAX_DEPTH 100
#define FORKED_WITHOUT_EXEC 0x40

/* All the processes at one moment. Sizes are in KiB. */
typedef struct {
    long long own, most_shared, largest, ticks;
    int processes;
} Look;

static long long reading_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static long long now_ns(void) { return reading_ns(CLOCK_MONOTONIC); }

static long long microseconds(struct timeval time) {
    return time.tv_sec * 1000000LL + time.tv_usec;
}

static char *read_of(int pid, const char *name) {
    static char text[4096];
    snprintf(text, sizeof text, "/proc/%d/%s", pid, name);
    int file = open(text, O_RDONLY);
    ssize_t length = read(file, text, sizeof text - 1);
    close(file);
    text[length < 0 ? 0 : length] = '\0';
    return text;
}

/* Returns the size of its address space. A fork has its parent's pages, which count only once. */
static unsigned long add_process(Look *look, int pid, unsigned long parents_size) {
    unsigned long flags = 0, user = 0, kernel = 0, size = 0;
    long long resident = 0, shared = 0, page_kib = getpagesize() / 1024;
    sscanf(strrchr(read_of(pid, "stat"), ')') ?: "", ") %*c %*d %*d %*d %*d %*d %lu %*u %*u %*u %*u %lu %lu",
           &flags, &user, &kernel);
    sscanf(read_of(pid, "statm"), "%lu %lld %lld", &size, &resident, &shared);
    resident *= page_kib, shared *= page_kib;
    long long own = resident - shared;
    if (flags & FORKED_WITHOUT_EXEC) {
        /* After vfork, the very same memory would seem to be its own too. */
        int is_new = size == parents_size && user + kernel == 0;
        const char *line = is_new ? NULL : strstr(read_of(pid, "smaps_rollup"), "Private_Dirty:");
        long long private = line ? atoll(strchr(line, ':') + 1) : 0;
        if (private < own) own = private;
    }
    look->own += own;
    look->ticks += user + kernel + pid;
    look->processes++;
    if (shared > look->most_shared) look->most_shared = shared;
    if (resident > look->largest) look->largest = resident;
    return size;
}

static void add_children(Look *look, int pid, unsigned long size, int depth) {
    char path[300];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    DIR *threads = depth < MAX_DEPTH ? opendir(path) : NULL;
    if (!threads) return;
    for (const struct dirent *thread; (thread = readdir(threads));) {
        snprintf(path, sizeof path, "/proc/%d/task/%s/children", pid, thread->d_name);
        FILE *children = *thread->d_name == '.' ? NULL : fopen(path, "r");
        for (int child; children && fscanf(children, "%d", &child) == 1;)
            add_children(look, child, add_process(look, child, size), depth + 1);
        if (children) fclose(children);
    }
    closedir(threads);
}

/* Of the running command's processes that have ended. */
static struct rusage used;
/* The kernel knows the exact peak of the largest process. Looks tell what the others held then. */
static long long largest_seen, beside_largest, most_seen;

static void note_usage(const struct rusage *own) {
    timeradd(&used.ru_utime, &own->ru_utime, &used.ru_utime);
    timeradd(&used.ru_stime, &own->ru_stime, &used.ru_stime);
    used.ru_minflt += own->ru_minflt, used.ru_majflt += own->ru_majflt;
    if (own->ru_maxrss > used.ru_maxrss) used.ru_maxrss = own->ru_maxrss;
}

static void note_memory(const Look *look) {
    long long all = look->own + look->most_shared;
    if (look->processes > 1 && all > most_seen) most_seen = all;
    if (look->largest < largest_seen) return;
    largest_seen = look->largest;
    beside_largest = look->processes > 1 && all > look->largest ? all - look->largest : 0;
}

/* Orphans become our children, so killing our children until none is left gets them all. */
static void end_descendants(pid_t command) {
    if (getpid() == 1) {
        /* As a sandbox's first process, we can name all the others at once. */
        kill(-1, SIGKILL);
        while (waitpid(-1, NULL, __WALL) > 0) continue;
        return;
    }
    kill(-command, SIGKILL);
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%d/children", getpid());
    do {
        FILE *children = fopen(path, "r");
        if (!children) return;
        for (int pid; fscanf(children, "%d", &pid) == 1;) kill(pid, SIGKILL);
        fclose(children);
    } while (wait(NULL) > 0);
}

static char **after(char **turn) { return turn + 3 + atoi(turn[2]); }

static void become(char **turn, const sigset_t *signals) {
    char **command = turn + 3;
    *after(turn) = NULL;
    dup2(atoi(turn[0]), STDOUT_FILENO);
    dup2(atoi(turn[1]), STDERR_FILENO);
    struct rlimit no_core = {0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    setpgid(0, 0);
    sigprocmask(SIG_UNBLOCK, signals, NULL);
    execvp(command[0], command);
    fprintf(stderr, "cannot run %s: %s\n", command[0], strerror(errno));
    _exit(127);
}

static void restrain(long long processes) {
    struct rlimit most = {processes, processes};
    if (processes > 0) setrlimit(RLIMIT_NPROC, &most);
    int score = open("/proc/self/oom_score_adj", O_WRONLY);
    if (score < 0) return;
    dprintf(score, "1000");
    close(score);
}

/* Returns an errno, or 0. A link could lead to a pipe that never opens, or to our report's. */
static int read_from(const char *path) {
    struct stat status;
    int file = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    if (file < 0 || fstat(file, &status)) return errno;
    if (S_ISDIR(status.st_mode)) return EISDIR;
    if (!S_ISREG(status.st_mode) && !S_ISCHR(status.st_mode)) return ESPIPE;
    if (fcntl(file, F_SETFL, 0) || dup2(file, STDIN_FILENO) < 0) return errno;
    close(file);
    return 0;
}

static void tell(int report, int status, long long wall) {
    long long peak = used.ru_maxrss + beside_largest, kernel = microseconds(used.ru_stime);
    dprintf(report, "%d %lld %lld %lld %lld %ld\n", status, wall, microseconds(used.ru_utime) + kernel,
            kernel, peak > most_seen ? peak : most_seen, used.ru_minflt + used.ru_majflt);
}

/* Returns the wall time, or 0 if we were told to stop. */
static long long watch(pid_t command, const char *tree, long long started, const sigset_t *signals,
                       int *status) {
    int awaits = strcmp(tree, "ended") != 0, sums = strcmp(tree, "summed") == 0;
    long long ended = 0, last_active = 0, last_ticks = 0, rest = SHORTEST_REST_NS;
    for (;;) {
        struct timespec timeout = {rest / 1000000000, rest % 1000000000};
        if (sigtimedwait(signals, NULL, sums || ended ? &timeout : NULL) == SIGTERM) return 0;
        pid_t child;
        struct rusage usage;
        for (int own; (child = wait4(-1, &own, WNOHANG, &usage)) > 0; note_usage(&usage))
            if (child == command) *status = own, ended = last_active = now_ns();
        long long now = now_ns();
        if (ended && (child < 0 || !awaits || WIFSIGNALED(*status))) return now - started;
        if (!sums && !ended) continue;
        Look look = {0};
        long long spent = reading_ns(CLOCK_THREAD_CPUTIME_ID);
        add_children(&look, getpid(), 0, 0);
        if (sums) note_memory(&look);
        if (look.ticks != last_ticks) last_active = now, last_ticks = look.ticks;
        if (ended && now - last_active > IDLE_NS) return ended - started;
        rest = PART_FOR_LOOKING * (reading_ns(CLOCK_THREAD_CPUTIME_ID) - spent);
        if (rest < SHORTEST_REST_NS) rest = SHORTEST_REST_NS;
    }
}

/* In the folders that a sandbox has to itself. Each new file makes it less. */
static unsigned long long free_inodes(void) {
    unsigned long long count = 0;
    struct statfs status;
    for (const char **each = (const char *[]){"/tmp", "/var/tmp", "/dev", NULL}; *each; each++)
        if (!statfs(*each, &status)) count += status.f_ffree;
    return count;
}

int main(int argc, char **argv) {
    if (argc < 9) return 2;
    if (atoll(argv[2])) restrain(atoll(argv[2]));
    int report = atoi(argv[1]);
    fcntl(report, F_SETFD, FD_CLOEXEC);
    for (char **turn = after(argv + 5); *turn; turn = after(turn)) {
        fcntl(atoi(turn[0]), F_SETFD, FD_CLOEXEC);
        fcntl(atoi(turn[1]), F_SETFD, FD_CLOEXEC);
    }

    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, SIGTERM);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    prctl(PR_SET_DUMPABLE, 0); /* keeps the command away from our descriptors */
    if (getpid() != 1) {
        prctl(PR_SET_CHILD_SUBREAPER, 1);
        prctl(PR_SET_PDEATHSIG, SIGTERM);
    }

    unsigned long long inodes = free_inodes();
    for (char **turn = argv + 5;; turn = after(turn)) {
        int status, problem = *argv[3] ? read_from(argv[3]) : 0;
        if (problem) {
            dprintf(report, "stdin %d\n", problem);
            return 2;
        }
        used = (struct rusage){0};
        largest_seen = beside_largest = most_seen = 0;
        long long started = now_ns();
        pid_t command = fork();
        if (command < 0) return 2;
        if (command == 0) become(turn, &signals);

        long long wall = watch(command, argv[4], started, &signals, &status);
        if (wall) tell(report, status, wall);
        end_descendants(command);
        if (!wall || status || !*after(turn) || free_inodes() != inodes) return !wall;
    }
}
