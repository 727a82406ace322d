/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where the program's registers are while a copied block runs.
 *
 * Between blocks they are all in Valgrind's guest state, which RBP points to. A block loads each
 * when it first reads it, and saves the changed ones as it leaves. Most use the CPU's register of
 * the same name, so implicit operands need no care. But RSP and RBP are Valgrind's and R11 is our
 * scratch, so RSP, RBP and R8 to R15 borrow from what is left. */
#include "shortcut.h"

static const UChar SPARE[] = {8, 9, 10, 14, 15, 13, 12};
#define MAX_BORROWED_BY_ONE_INSTRUCTION 3
#define UNKNOWN_LAG_BYTES (1 << 20)

static Bool borrows(Int guest) {
    return guest == RSP || guest == RBP || (guest >= R8 && guest <= R15);
}

static Int host_of(const Residents *residents, Int guest) {
    return borrows(guest) ? residents->borrowed[guest] : guest;
}

static Operand home_of(Int guest) {
    if (guest < XMM0) return at(RBP, offsetof(Registers, guest_RAX) + guest * sizeof(ULong));
    return at(RBP, offsetof(Registers, guest_YMM0) + (guest - XMM0) * sizeof(U256));
}

static void save(Residents *residents, UInt wanted) {
    for (UInt left = residents->changed & wanted; left; left &= left - 1) {
        Int guest = __builtin_ctz(left);
        emit_store(home_of(guest), host_of(residents, guest));
    }
    residents->changed &= ~wanted;
    if (wanted & 1 << RSP) residents->stack_lag_bytes = 0;
}

void registers_make_room(Residents *residents) {
    enum { BORROWERS = 1 << RSP | 1 << RBP | 0xFF << R8 };
    if (residents->borrowed_count + MAX_BORROWED_BY_ONE_INSTRUCTION <= COUNT_OF(SPARE)) return;
    save(residents, BORROWERS);
    residents->loaded &= ~BORROWERS;
    residents->borrowed_count = 0;
}

/* An instruction must ask for all that it reads before anything that it only writes. */
Int registers_use(Residents *residents, Int guest, Bool is_read, Bool is_written) {
    UInt bit = 1U << guest;
    if (!(residents->loaded & bit)) {
        if (borrows(guest)) residents->borrowed[guest] = SPARE[residents->borrowed_count++];
        if (is_read) emit_load(host_of(residents, guest), home_of(guest));
        residents->loaded |= bit;
    }
    if (is_written) residents->changed |= bit;
    if (is_written && guest == RSP) residents->stack_lag_bytes = UNKNOWN_LAG_BYTES;
    return host_of(residents, guest);
}

/* Valgrind grows the stack on a fault only if that is near the saved RSP. */
void registers_save_stack_pointer(Residents *residents, UInt allowed_lag_bytes) {
    if (residents->stack_lag_bytes > allowed_lag_bytes) save(residents, 1 << RSP);
}

void registers_save_all(Residents *residents) {
    save(residents, ~0U);
    if (!residents->has_flags) return;
    /* VEX keeps the flags as an operation and its operands. Operation 0 is "a copy of the first".
     * No operation's number passes 255, so one byte sets it. */
    static const UChar flags_to_ax[] = {
        0x9F,             /* lahf: much quicker than pushf, but without the overflow flag */
        0x0F, 0x90, 0xC0, /* seto %al */
        0xC0, 0xE0, 3,    /* shl $3, %al */
        0x66, 0xC1, 0xC0, 8, /* rol $8, %ax */
    };
    for (UInt i = 0; i < sizeof flags_to_ax; i++) emit_number(flags_to_ax[i], 1);
    emit_store(GUEST(guest_CC_DEP1), RAX); /* VEX ignores the other bits. */
    emit_with_operands((Opcode){0xC6}, in_register(0), GUEST(guest_CC_OP)); /* movb */
    emit_number(0, 1);
    residents->has_flags = False;
}
