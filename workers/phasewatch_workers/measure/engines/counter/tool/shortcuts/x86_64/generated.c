/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Code that the program has written itself, and may write again at any time without telling.
 *
 * Each copy of it starts by comparing the original's bytes with those that it was made from, as
 * VEX's blocks do. Protecting the pages would spare that, but a runtime keeps data between its
 * code, and may have the kernel or another mapping write there.
 *
 * An outdated copy stays, since others jump to it. Its start becomes a jump to the new one. */
#include "shortcuts/x86_64/shortcut.h"

static const UChar *cold_exit(Addr start, Bool is_parked) {
    cache_switch_areas();
    const UChar *exit = emit_cursor;
    emit_exit(TO_NEW_COPY, start, NULL, is_parked);
    cache_switch_areas();
    return exit;
}

void generated_check(Addr start, Addr end) {
    const UChar *if_changed = cold_exit(start, True);
    UInt size_bytes = end - start, step = size_bytes < sizeof(UInt) ? 1 : sizeof(UInt);
    emit_load_constant(SCRATCH, start);
    for (UInt offset = 0; offset < size_bytes; offset += step) {
        /* A difference skips from one of these short jumps to the next, up to the long one. */
        if (offset) emit_number(0x70 | IF_NOT_EQUAL, 2);
        UChar *compare = emit_cursor;
        UInt from = VG_MIN(offset, size_bytes - step);
        emit_with_operands((Opcode){step == 1 ? 0x80 : 0x81}, COMPARE, at(SCRATCH, from));
        emit_bytes((const UChar *)start + from, step);
        if (offset) compare[-1] = emit_cursor - compare;
    }
    emit_jump(IF_NOT_EQUAL, if_changed);
}

static void divert(UChar *code, const UChar *target) {
    *code = 0xE9;
    emit_aim(code + JUMP_BYTES, target);
}

void generated_outdate(Block *block) {
    block->is_outdated = True;
    divert(block->code, cold_exit(block->start, False));
}

/* All old copies lead to the first, so that no chain of jumps grows. */
void generated_replace(const Block *old, Block *new) {
    new->first_code = old->first_code;
    divert(old->code, old->first_code);
    divert(old->first_code, new->code);
}
