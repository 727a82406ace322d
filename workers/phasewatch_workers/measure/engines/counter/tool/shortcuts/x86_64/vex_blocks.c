/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the core gets when it asks for a translation: a way into the copied code, or else one of
 * VEX's blocks, with quicker indirect jumps. */
#include "shortcuts/x86_64/shortcut.h"

/* Redirected functions need what only VEX adds. */
static Bool is_plain(const VexTranslateArgs *request) {
    return !request->preamble_function && request->disp_cp_xindir && !request->addProfInc
           && copy_is_possible(VG_(am_find_nsegment)(request->guest_bytes_addr));
}

extern VexTranslateResult __real_LibVEX_Translate(VexTranslateArgs *request);

VexTranslateResult __wrap_LibVEX_Translate(VexTranslateArgs *request) {
    Addr start = request->guest_bytes_addr;
    if (!is_plain(request)) return __real_LibVEX_Translate(request);
    if (!emit_cursor) crossing_start(request);
    cache_make_room(start);
    if (copy_block_at(start)->count == 0) return __real_LibVEX_Translate(request);

    UChar *cursor = emit_cursor;
    emit_cursor = request->host_bytes;
    emit_way_in();
    *request->host_bytes_used = emit_cursor - request->host_bytes;
    emit_cursor = cursor;
    *request->guest_extents = (VexGuestExtents){.base = {start}, .len = {1}, .n_used = 1};
    return (VexTranslateResult){.status = VexTransOK, .offs_profInc = -1, .n_guest_instrs = 1};
}

/* Every return and indirect call goes to one dispatcher, which looks its target up in a cache.
 * Trying the cache's first way in place saves a jump, and gives each site its own entry in the
 * CPU's branch predictor. A miss goes on to the dispatcher as before. */

/* 8192 sets of 64 bytes, each starting with a program address and that of its translation. */
extern UChar VG_(tt_fast)[];

#define BYTES_OF(value) \
    (UChar)(value), (UChar)((value) >> 8), (UChar)((value) >> 16), (UChar)((value) >> 24)

#define TO_DISPATCHER(dispatcher) \
    0x49, 0xC7, 0xC3, BYTES_OF(dispatcher), 0x41, 0xFF, 0xE3 /* mov to %r11; jmp *%r11 */

static Int write_lookup(UChar *target, UWord dispatcher) {
    const UWord cache = (UWord)VG_(tt_fast);
    const UChar code[] = {
        0x48, 0x8B, 0x85, BYTES_OF(offsetof(Registers, guest_RIP)), /* mov target(%rbp), %rax */
        0x89, 0xC1,                                                 /* mov %eax, %ecx */
        0xC1, 0xE9, 13,                                             /* shr $13, %ecx */
        0x31, 0xC1,                                                 /* xor %eax, %ecx */
        0x81, 0xE1, BYTES_OF(8191),                                 /* and $8191, %ecx */
        0xC1, 0xE1, 6,                                              /* shl $6, %ecx */
        0x48, 0x3B, 0x81, BYTES_OF(cache),                          /* cmp cache(%rcx), %rax */
        0x75, 6,                                                    /* jne past the next */
        0xFF, 0xA1, BYTES_OF(cache + 8),                            /* jmp *cache+8(%rcx) */
        TO_DISPATCHER(dispatcher),
    };
    VG_(memcpy)(target, code, sizeof code);
    return sizeof code;
}

static Int insert_lookup(UChar *code, Int length, Int capacity, UWord dispatcher) {
    enum { STORE_TARGET_BYTES = 7, ROOM_BYTES = 64 };
    const UChar to_dispatcher[] = {TO_DISPATCHER(dispatcher)};
    UChar *jump = code + STORE_TARGET_BYTES;
    if (length != STORE_TARGET_BYTES + sizeof to_dispatcher || capacity < ROOM_BYTES
        || VG_(memcmp)(jump, to_dispatcher, sizeof to_dispatcher) != 0)
        return length;
    return STORE_TARGET_BYTES + write_lookup(jump, dispatcher);
}

extern Int __real_emit_AMD64Instr(Bool *, UChar *, Int, const void *, Bool, UWord, UWord, UWord,
                                  UWord, UWord);

Int __wrap_emit_AMD64Instr(Bool *is_profiling, UChar *code, Int capacity, const void *instruction,
                           Bool is_64_bit, UWord host, UWord chain_slow, UWord chain_fast,
                           UWord dispatcher, UWord assisted) {
    Int length = __real_emit_AMD64Instr(is_profiling, code, capacity, instruction, is_64_bit, host,
                                        chain_slow, chain_fast, dispatcher, assisted);
    return insert_lookup(code, length, capacity, dispatcher);
}
