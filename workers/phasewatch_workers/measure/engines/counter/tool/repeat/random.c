/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Random numbers from a seed. Each process has a stream of its own, which follows from its place
 * among the processes: two that drew the same numbers would pick the same temporary names. */
#include "repeat/repeat.h"

#include "pub_tool_clientstate.h"
#include "pub_tool_libcfile.h"
#include "pub_tool_libcprint.h"

#include <elf.h>

#define STREAM_OPTION "--stream="
#define MAX_DESCRIPTORS 1024
enum { AUXILIARY_BYTES = 16, DOES_NOT_BLOCK = 1 };

static ULong state, children;
static Bool is_device[MAX_DESCRIPTORS];

/* The finishing step of SplitMix64. */
ULong random_mix(ULong value) {
    value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9ULL;
    value = (value ^ value >> 27) * 0x94D049BB133111EBULL;
    return value ^ value >> 31;
}

static ULong draw(void) { return random_mix(state += 0x9E3779B97F4A7C15ULL); }

static void fill(UChar *bytes, SizeT count) {
    for (SizeT i = 0; i < count; i += sizeof(ULong)) {
        ULong word = draw();
        VG_(memcpy)(bytes + i, &word, VG_MIN(sizeof word, count - i));
    }
}

static void begin_stream(void) {
    state = random_mix(options.seed) ^ options.stream;
    children = 0;
}

void random_start(void) {
    if (!options.seed) return;
    begin_stream();
    UChar *bytes = (UChar *)auxiliary_value(AT_RANDOM);
    if (bytes) fill(bytes, AUXILIARY_BYTES);
}

void random_before_fork(ThreadId thread) { children++; }

void random_in_child(void) {
    options.stream = random_mix(options.stream + children) >> 1;
    begin_stream();
}

/* Valgrind starts the next program with its own options, among which the stream is handed on. */
void random_before_exec(void) {
    static HChar option[sizeof STREAM_OPTION + 20];
    VG_(sprintf)(option, STREAM_OPTION "%llu", random_mix(~options.stream) >> 1);
    for (Word i = 0; i < VG_(sizeXA)(VG_(args_for_valgrind)); i++) {
        HChar **argument = VG_(indexXA)(VG_(args_for_valgrind), i);
        if (after_prefix(*argument, STREAM_OPTION)) *argument = option;
    }
}

static void note_draw(void) {
    static Bool is_reported;
    if (!is_reported) report_line("uses random-numbers");
    is_reported = True;
}

/* For `rdrand` and `rdseed`, of which VEX wants 32 bits and, above them, the flag for success. */
ULong random_for_instruction(void) {
    note_draw();
    return (UInt)draw() | 1ULL << 32;
}

void random_note_opened(const HChar *path, Int descriptor) {
    if (descriptor < MAX_DESCRIPTORS)
        is_device[descriptor] =
            VG_(strcmp)(path, "/dev/urandom") == 0 || VG_(strcmp)(path, "/dev/random") == 0;
}

/* The descriptor may have been closed since, and its number given to a pipe. */
static Bool reads_device(UWord descriptor) {
    struct vg_stat status;
    if (descriptor >= MAX_DESCRIPTORS || !is_device[descriptor]) return False;
    return is_device[descriptor] =
               VG_(fstat)(descriptor, &status) == 0 && VKI_S_ISCHR(status.mode);
}

Bool random_answers(const Syscall *call) {
    const UWord *arguments = call->arguments;
    Bool is_read = call->number == __NR_read && reads_device((UInt)arguments[0]);
    if (!is_read && call->number != __NR_getrandom) return False;
    UWord address = arguments[is_read], count = arguments[is_read + 1];
    /* The C library draws one word in this way for every program, and no count depends on it. */
    if (is_read || count != sizeof(ULong) || (UInt)arguments[2] != DOES_NOT_BLOCK) note_draw();
    if (!options.seed || !is_writable(address, count)) return False;
    fill((UChar *)address, count);
    syscall_answer(call, count);
    return True;
}
