/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A fault in copied code. The core's handler expects the program's registers in the guest state,
 * and a stack of its own under it. So it gets another stack, and a handler that runs first. */
#include "code/code.h"
#include "shortcuts/x86_64/shortcut.h"

#define SIGNAL_STACK_BYTES (512 << 10)
#define GAP_BYTES (32 << 10)
#define LONGEST_COPY_BYTES 256

typedef void (*Handler)(Int signal, vki_siginfo_t *info, struct vki_ucontext *context);

static Handler cores_handlers[VKI_SIGSYS + 1];

/* A part of the thread's own stack that is unused while copied code runs. If the thread is deeper
 * than its start when a signal comes, the kernel goes on from where it is. */
void faults_prepare_thread(void) {
    UChar *low = (UChar *)__builtin_frame_address(0) - GAP_BYTES - SIGNAL_STACK_BYTES;
    vki_stack_t stack = {.ss_sp = low, .ss_size = SIGNAL_STACK_BYTES};
    kernel_call(__NR_sigaltstack, (UWord)&stack, 0, 0, 0);
}

/* Copying the block's instructions again shows which of them lies at `code`. */
static UInt find_instruction(const Block *block, const UChar *code, Instruction *it, UInt *lent) {
    UChar room[LONGEST_COPY_BYTES], *cursor = emit_cursor;
    const UChar *end = block->code + block->first_copy_offset;
    UInt done = 0;
    for (Addr address = block->start; decode_instruction(address, it); address = it->next, done++) {
        if (it->action >= BRANCH) {
            *lent = 0;
            break;
        }
        emit_cursor = room;
        copy_ordinary(it, lent);
        if (code < (end += emit_cursor - room) || done + 1 == block->count) break;
    }
    emit_cursor = cursor;
    return done;
}

static void save_registers(const struct vki_sigcontext *cpu) {
    const ULong values[] = {cpu->rax, cpu->rcx, cpu->rdx, cpu->rbx, cpu->rsp, cpu->rbp,
                            cpu->rsi, cpu->rdi, cpu->r8,  cpu->r9,  cpu->r10, cpu->r11,
                            cpu->r12, cpu->r13, cpu->r14, cpu->r15};
    VG_(memcpy)(&spills.registers->guest_RAX, values, sizeof values);
    registers_set_flags(cpu->eflags);
    /* The kernel saves them as xsave does: the upper halves come later, unless all are zero. */
    enum {
        LOWER_HALVES = 160,
        SAVED_PARTS = 512,
        UPPER_HALVES = 576,
        HALF_BYTES = 16,
        AVX_PART = 4
    };
    const UChar *saved = (const UChar *)cpu->fpstate;
    for (Int number = 0; number < 16; number++) {
        UChar *vector = (UChar *)(&spills.registers->guest_YMM0 + number);
        VG_(memcpy)(vector, saved + LOWER_HALVES + number * HALF_BYTES, HALF_BYTES);
        VG_(memset)(vector + HALF_BYTES, 0, HALF_BYTES);
        if (!cpu_has_avx || !(saved[SAVED_PARTS] & AVX_PART)) continue;
        VG_(memcpy)(vector + HALF_BYTES, saved + UPPER_HALVES + number * HALF_BYTES, HALF_BYTES);
    }
}

static void handle(Int signal, vki_siginfo_t *info, struct vki_ucontext *context) {
    const struct vki_sigcontext *cpu = &context->uc_mcontext;
    const UChar *code = (const UChar *)cpu->rip;
    Bool is_sent = info->si_code <= 0;
    if (is_sent || !cache_holds(code)) return cores_handlers[signal](signal, info, context);

    const Block *block = cache_block_around(code);
    Instruction it = {spills.registers->guest_RIP};
    UInt lent = 0;
    ULong not_run = block ? block->count - find_instruction(block, code, &it, &lent) : 0;
    if (it.action == REPEAT) not_run += (cpu->rcx >> repeat_shift(it.start)) + REPEAT_START_COST - 1;
    save_registers(cpu);
    if (it.action < BRANCH && copy_borrowed_by(&it) != NO_REGISTER)
        (&spills.registers->guest_RAX)[copy_borrowed_by(&it)] = spills.rax;
    if (lent >> SCRATCH & 1) spills.stolen[0] = cpu->r10;
    if (lent >> COUNT & 1) spills.stolen[1] = cpu->r11;
    else if (!(it.named >> COUNT & 1)) spills.count = cpu->r11;
    registers_take_stolen();
    spills.registers->guest_RIP = it.start;
    spills.registers[1].COUNT_REGISTER -= not_run;

    ULong share = (block && block->counter ? spills.count : 0) - not_run;
    ULong unused = 0, *counter = &unused;
    if (block && block->counter) counter = block->counter;
    else if (block && options.lines_path)
        counter = &functions_find(block->start).function->instructions;
    *counter += share;
    cores_handlers[signal](signal, info, context);
    /* It only had to grow the stack, and the copied code goes on. */
    *counter -= share;
}

static Bool comes_from_instructions(Int signal) {
    return signal == VKI_SIGSEGV || signal == VKI_SIGBUS || signal == VKI_SIGFPE
           || signal == VKI_SIGILL || signal == VKI_SIGTRAP || signal == VKI_SIGSYS;
}

extern Int __real_vgPlain_sigaction(Int, const vki_sigaction_toK_t *, vki_sigaction_fromK_t *);

/* The core checks that it gets back what it last set. */
Int __wrap_vgPlain_sigaction(Int signal, const vki_sigaction_toK_t *wanted,
                             vki_sigaction_fromK_t *old) {
    if (!comes_from_instructions(signal)) return __real_vgPlain_sigaction(signal, wanted, old);
    Handler before = cores_handlers[signal];
    vki_sigaction_toK_t action;
    if (wanted && wanted->ksa_handler != VKI_SIG_DFL && wanted->ksa_handler != VKI_SIG_IGN) {
        cores_handlers[signal] = (Handler)wanted->ksa_handler;
        action = *wanted;
        action.ksa_handler = (void *)handle;
        action.sa_flags |= VKI_SA_ONSTACK;
        wanted = &action;
    }
    Int result = __real_vgPlain_sigaction(signal, wanted, old);
    if (old && old->ksa_handler == (void *)handle) {
        old->ksa_handler = (void *)before;
        old->sa_flags &= ~VKI_SA_ONSTACK;
    }
    return result;
}
