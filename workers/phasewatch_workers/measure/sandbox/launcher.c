/* Runs a command and reports what it used.
 *
 *     launcher FD PROCESSES STDIN COMMAND...
 *
 * writes "wait-status wall-ns cpu-us peak-KiB page-faults" to descriptor FD.
 * Unless STDIN is empty, the command reads that file. If it cannot, FD gets "stdin ERRNO".
 * A positive PROCESSES caps their number. Unless it is 0, they die first when memory runs out.
 * A process starts with its parent's peak memory, so the parent has to be this small.
 * Whatever the command started ends with it, also when the launcher's own parent dies. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static long long now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static long long microseconds(struct timeval time) {
    return time.tv_sec * 1000000LL + time.tv_usec;
}

/* Orphans become our children, so killing our children until none is left gets them all. */
static void end_descendants(pid_t command) {
    /* As a sandbox's first process, our exit does it. */
    if (getpid() == 1) return;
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

static void become(char **command, const sigset_t *signals) {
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

int main(int argc, char **argv) {
    if (argc < 5) return 2;
    if (atoll(argv[2])) restrain(atoll(argv[2]));
    int report = atoi(argv[1]);
    fcntl(report, F_SETFD, FD_CLOEXEC);
    int problem = *argv[3] ? read_from(argv[3]) : 0;
    if (problem) {
        dprintf(report, "stdin %d\n", problem);
        return 2;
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

    long long started = now_ns();
    pid_t command = fork();
    if (command < 0) return 2;
    if (command == 0) become(argv + 4, &signals);

    while (sigwaitinfo(&signals, NULL) != SIGTERM) {
        int status;
        for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
            if (ended != command) continue;
            long long wall = now_ns() - started;
            struct rusage used;
            getrusage(RUSAGE_CHILDREN, &used);
            end_descendants(command);
            dprintf(report, "%d %lld %lld %ld %ld\n", status, wall,
                    microseconds(used.ru_utime) + microseconds(used.ru_stime), used.ru_maxrss,
                    used.ru_minflt + used.ru_majflt);
            return 0;
        }
    }
    end_descendants(command);
    return 1;
}
