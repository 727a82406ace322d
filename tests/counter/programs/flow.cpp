// Ways to leave a function. After each, `outer` spins for a million instructions.
#include <alloca.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <cstdlib>
#include <string_view>

#include "known.h"

#define PHASE extern "C" __attribute__((noipa)) void

SPINNER(spin);
SPINNER(in_handler);
static sigjmp_buf landing;

// Each level runs 4 instructions, and the last 3.
extern "C" void ping(long levels);
#ifdef __aarch64__  // where they are 6 and 5
#define LEVEL(next) "str x30, [sp, -16]!; subs x0, x0, 1; b.eq 1f; bl " next "; 1: ldr x30, [sp], 16; ret"
#else
#define LEVEL(next) "dec %rdi; jz 1f; call " next "; 1: ret"
#endif
ASSEMBLY("ping", LEVEL("pong"));
ASSEMBLY("pong", LEVEL("ping"));

PHASE inner(void (*action)()) { action(); }
PHASE outer(void (*action)()) {
    try {
        if (sigsetjmp(landing, 1) == 0) inner(action);
    } catch (int) {
    }
    spin(500000);
}

static void *map_stack() {
    return mmap(nullptr, 1 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void on_signal(void (*handler)(int), int flags) {
    stack_t stack = {map_stack(), 0, 1 << 20};
    sigaltstack(&stack, nullptr);
    struct sigaction action = {};
    action.sa_handler = handler;
    action.sa_flags = flags;
    sigaction(SIGUSR1, &action, nullptr);
    sigaction(SIGSEGV, &action, nullptr);
}

static void handle(int) { in_handler(1000); }

static void switch_stacks() {
    static ucontext_t here, there;
    getcontext(&there);
    there.uc_stack = {map_stack(), 0, 1 << 20};
    there.uc_link = &here;
    makecontext(&there, [] { handle(0); }, 0);
    swapcontext(&here, &there);
}

static void *run(void *argument) {
    std::string_view scenario = static_cast<char *>(argument);
    if (scenario == "return") outer([] {});
    if (scenario == "throw") outer([] { throw 1; });
    if (scenario == "longjmp") outer([] { siglongjmp(landing, 1); });
    if (scenario == "signal") outer([] { on_signal(handle, 0), raise(SIGUSR1); });
    if (scenario == "altstack") outer([] { on_signal(handle, SA_ONSTACK), raise(SIGUSR1); });
    if (scenario == "coroutine") outer(switch_stacks);
    if (scenario == "fault")
        outer([] {
            on_signal([](int) { handle(0), siglongjmp(landing, 1); }, SA_ONSTACK);
            *static_cast<volatile int *>(nullptr) = 0;
        });
    if (scenario == "exit") outer([] { exit(0); });
    if (scenario == "recurse") ping(4000000);
    if (scenario == "overflow") *static_cast<volatile char *>(alloca(995000000)) = 0, ping(1000000);
#ifdef __aarch64__
    if (scenario == "sve") __asm__ volatile(".inst 0x2518e3e0");
#else
    if (scenario == "avx512") __asm__ volatile(".byte 0x62, 0xf1, 0x7d, 0x48, 0xef, 0xc0");
#endif
    return nullptr;
}

// With a second argument the scenario runs in a thread, whose stack lies below later mappings.
int main(int count, char **arguments) {
    if (count == 2) return run(arguments[1]) != nullptr;
    pthread_t thread;
    pthread_create(&thread, nullptr, run, arguments[1]);
    return pthread_join(thread, nullptr);
}
