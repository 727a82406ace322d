/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Returning without a look-up, and so that the CPU predicts it.
 *
 * A copied call also makes a real call, whose return address it moves to a slot chosen by the
 * program's stack pointer. A copied return makes a real return to what is in that slot. The code
 * there checks that the program wanted to come to it, so a wrong or stale slot costs only time. */
#include "shortcut.h"

#define SLOT_COUNT 2048

/* A call's slot is one further on, since a return finds it by the stack pointer after the pop. */
static UWord slots[SLOT_COUNT + 1];
static UWord dispatcher;

/* No slot may lead into a translation that is gone. */
static void forget_calls(Addr address, VexGuestExtents extents) {
    for (UInt i = 0; i < COUNT_OF(slots); i++) slots[i] = dispatcher;
}

void returns_start(const VexTranslateArgs *request) {
    if (dispatcher) return;
    dispatcher = (UWord)request->disp_cp_xindir;
    forget_calls(0, (VexGuestExtents){0});
    VG_(needs_superblock_discards)(forget_calls);
}

static Operand find_slot(const UWord *first) {
    emit_load(RAX, GUEST(guest_RSP));
    emit_opcode((Opcode){0x25}, 0); /* and, with EAX */
    emit_number((SLOT_COUNT - 1) * sizeof(UWord), 4);
    return at(RAX, (Addr)first);
}

void returns_expect(const VexTranslateArgs *request, Addr return_address) {
    UChar *call = emit_forward((Opcode){0xE8}, 4);
    emit_load_constant(RAX, return_address);
    emit_compare(RAX, GUEST(guest_RIP));
    UChar *if_expected = emit_forward((Opcode){0x74}, 1); /* je */
    emit_load_constant(RAX, dispatcher);
    emit_with_operands((Opcode){0xFF}, in_register(4), in_register(RAX)); /* jmp */
    emit_arrival(if_expected, 1);
    emit_chain(request->disp_cp_chain_me_to_slowEP);

    emit_arrival(call, 4);
    emit_with_operands((Opcode){0x8F}, in_register(0), find_slot(slots + 1)); /* pop */
}

void returns_go_back(void) {
    emit_with_operands((Opcode){0xFF}, in_register(6), find_slot(slots)); /* push */
    emit_opcode((Opcode){0xC3}, 0);                                       /* ret */
}
