/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Recording the usual call and its end without a visit to C. This must do just what calls_enter and
 * calls_end_below do. A call is usual if it has its link already, and if it is on the stack's home,
 * where nothing ends but calls. */
#include "calls/calls.h"
#include "shortcuts/x86_64/shortcut.h"

/* Both are 0 while nothing is usual. */
Addr lowest_usual_sp, highest_usual_sp;
/* In terms of COUNT: what makes it a call's `start`, and when the next sample is due. */
ULong count_to_start;
static Long count_at_sample;

static const UChar *beginning;
static ULong small_stack[8];

void recording_follow_stack(void) {
    Bool is_usual = !stack_hides_calls && !visited && top_call->watermark;
    lowest_usual_sp = is_usual ? running->high - VG_MIN(running->high, running->size_bytes) : 0;
    highest_usual_sp = is_usual ? VG_MIN(running->high, frames_watermark) : 0;
    count_to_start = spills.next_pause - paused_instructions;
    count_at_sample = next_sample - spills.next_pause;
}

typedef struct {
    const UChar *start, *end;
} Code;

/* To be copied. Each has a form for a run without lines, and then one for a run with them. */
extern const struct {
    Code begin, end;
} RECORDING_CODE[2];

#define OFFSET __builtin_offsetof
#define FIELD(type, name) [name] "i"(OFFSET(type, name))
_Static_assert(OFFSET(Call, is_charged) == OFFSET(Call, link_offset) + sizeof(UInt),
               "One store sets the link, and clears is_charged.");

__attribute__((used)) static void assemble(void) {
    __asm__(
        ".pushsection .rodata; .balign 8; RECORDING_CODE: .subsection 1\n"
        /* Loads EAX from the caller's slot for `sum`, and compares its link's key with EDX. */
        ".macro try_slot sum\n"
        "    mov %c[link_offset](%%rsi), %%eax\n"
        "    mov links+%c[onward](%%rax), %%ecx\n"
        "    imul %[factor], \\sum, %%eax\n"
        "    shr %%cl, %%eax\n"
        "    shr %[shift_bits], %%ecx\n"
        "    add %%ecx, %%eax\n"
        "    mov link_slots(,%%rax,4), %%eax\n"
        "    cmp links+%c[key](%%rax), %%edx\n"
        ".endm\n"
        ".macro leave_routine; pop %%rsi; pop %%rdx; pop %%rcx; pop %%rax; ret; .endm\n"
        ".irp has_lines, 0, 1\n"

        /* A routine, which says "equal" unless C is needed. The stack pointer is in R10, and the
         * outer call's key is above the return address. */
        "10: push %%rax; push %%rcx; push %%rdx; push %%rsi\n"
        "    mov top_call, %%rsi\n"
        "    cmp highest_usual_sp, %%r10; ja 4f\n"
        "    cmp lowest_usual_sp, %%r10; jb 4f\n"
        "    cmp last_room_for_calls, %%rsi; je 4f\n"
        "    mov 40(%%rsp), %%edx\n"
        "    movzbl is_key_open(%%rdx), %%eax\n"
        "    add %%eax, %%edx\n"
        "    add %%r10, %%rax\n"
        "    cmp %c[watermark](%%rsi), %%rax; ja 3f\n"
        "    try_slot %%edx; jne 2f\n"
        "1:  incq links+%c[calls](%%rax)\n"
        "    mov %%rax, %c[size]+%c[link_offset](%%rsi)\n"
        ".if \\has_lines\n"
        "    mov %c[link_offset](%%rsi), %%eax\n"
        "    mov links+%c[key](%%rax), %%ecx\n"
        "    and $-2, %%ecx\n"
        "    mov last_stretch, %%rax\n"
        "    cmp %c[within](%%rax), %%ecx\n"
        "    mov $no_stretch, %%ecx\n"
        "    cmovne %%rcx, %%rax\n"
        "    mov %%rcx, last_stretch\n"
        "    mov %%edx, %c[called](%%rax)\n"
        "    incl %c[depth](%%rax)\n"
        "    mov %%rax, %c[size]+%c[site](%%rsi)\n"
        ".endif\n"
        "    add %[size], %%rsi\n"
        "    mov %%rsi, top_call\n"
        "    mov %%r10, %c[entry_sp](%%rsi)\n"
        "    mov %%r10, %c[watermark](%%rsi)\n"
        "    mov %%r10, stack_watermark\n"
        "    movb $1, is_key_open(%%rdx)\n"
        "    mov count_to_start, %%rax\n"
        "    add %%r11, %%rax\n"
        "    mov %%rax, %c[start](%%rsi)\n"
        "    xor %%eax, %%eax\n"
        "    leave_routine\n"
        /* The key's other slots. */
        "2:  push %%rdi; mov %%edx, %%edi\n"
        "5:  test %%eax, %%eax; jz 6f\n"
        "    inc %%edi\n"
        "    try_slot %%edi; jne 5b\n"
        "6:  pop %%rdi\n"
        "    test %%eax, %%eax; jnz 1b\n"
        /* A loop back to the function's start is no call. */
        "3:  cmp %c[watermark](%%rsi), %%r10; jne 7f\n"
        "    mov %c[link_offset](%%rsi), %%eax\n"
        "    xor links+%c[key](%%rax), %%edx\n"
        "    shr %%edx; jnz 7f\n"
        "    movq $no_stretch, last_stretch\n"
        "7:  leave_routine\n"
        "4:  cmpb $1, stack_hides_calls\n"
        "    leave_routine\n"

        /* The end of one call or more, to go in line. */
        "11: mov %%rax, spills+%c[flags]\n"
        "    mov %%rcx, spills+%c[sp]\n"
        "    mov top_call, %%r10\n"
        "1:  mov count_to_start, %%rax\n"
        "    add %%r11, %%rax\n"
        "    sub %c[start](%%r10), %%rax\n"
        "    mov %c[link_offset](%%r10), %%ecx\n"
        "    add %%rax, links+%c[instructions](%%rcx)\n"
        "    mov links+%c[key](%%rcx), %%ecx\n"
        "    movb $0, is_key_open(%%rcx)\n"
        ".if \\has_lines\n"
        "    mov %c[site](%%r10), %%rcx\n"
        "    decl %c[depth](%%rcx); jnz 2f\n"
        "    add %%rax, %c[called_instructions](%%rcx)\n"
        ".endif\n"
        "2:  sub %[size], %%r10\n"
        "    mov %c[watermark](%%r10), %%rax\n"
        "    cmp %%rax, %%rsp; ja 1b\n"
        "    mov %%r10, top_call\n"
        "    cmp frames_watermark, %%rax\n"
        "    cmova frames_watermark, %%rax\n"
        "    mov %%rax, stack_watermark\n"
        "    mov spills+%c[sp], %%rcx\n"
        "    mov spills+%c[flags], %%rax\n"
        "12: .subsection 0; .quad 10b, 11b, 11b, 12b; .subsection 1\n"
        ".endr; .popsection"
        :
        : [size] "i"(sizeof(Call)), [factor] "i"((Int)LINK_HASH_FACTOR),
          [shift_bits] "i"(TABLE_SHIFT_BITS), FIELD(Call, entry_sp), FIELD(Call, watermark),
          FIELD(Call, start), FIELD(Call, site), FIELD(Call, link_offset), FIELD(Link, key),
          FIELD(Link, onward), FIELD(Link, calls), FIELD(Link, instructions),
          FIELD(Stretch, within), FIELD(Stretch, called), FIELD(Stretch, depth),
          FIELD(Stretch, called_instructions), FIELD(Spills, flags), FIELD(Spills, sp));
}

static void emit_code(Code code) { emit_bytes(code.start, code.end - code.start); }

void recording_start(void) {
    beginning = emit_cursor;
    emit_code(RECORDING_CODE[options.lines_path != NULL].begin);
}

void recording_begin_call(const Callee *callee, const UChar *in_c) {
    emit_load(SCRATCH, in_register(RSP));
    emit_load_constant(RSP, (Addr)(small_stack + COUNT_OF(small_stack)));
    emit_number(0x68, 1); /* push */
    emit_number(calls_key_of(callee), 4);
    emit_jump(CALLING, beginning);
    emit_load(RSP, in_register(SCRATCH));
    emit_jump(IF_NOT_EQUAL, in_c);
}

void recording_end_calls(const UChar *in_c) {
    emit_arithmetic(COMPARE, GLOBAL(highest_usual_sp), RSP);
    emit_jump(IF_BELOW, in_c);
    emit_arithmetic(COMPARE, GLOBAL(count_at_sample), COUNT);
    emit_jump(IF_NOT_GREATER, in_c);
    emit_code(RECORDING_CODE[options.lines_path != NULL].end);
}
