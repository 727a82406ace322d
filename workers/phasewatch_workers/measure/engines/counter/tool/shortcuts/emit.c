/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Encoding x86-64 instructions. */
#include "shortcut.h"

UChar *emit_cursor;

void emit_number(Long value, Int size_bytes) {
    for (Int i = 0; i < size_bytes; i++) *emit_cursor++ = value >> 8 * i;
}

void emit_opcode(Opcode opcode, UChar extension_bits) {
    if (opcode.prefix) emit_number(opcode.prefix, 1);
    if (opcode.rex || extension_bits) emit_number(REX | opcode.rex | extension_bits, 1);
    if (opcode.code > 0xFF) emit_number(0x0F, 1);
    emit_number(opcode.code, 1);
}

static UInt low_bits(Operand operand) { return (operand.base & 7) + 4 * operand.is_high_byte; }

static UInt high_bit(Int number) { return number != NO_REGISTER && number & 8; }

void emit_with_operands(Opcode opcode, Operand reg, Operand rm) {
    emit_opcode(opcode, high_bit(reg.base) << 2 | high_bit(rm.index) << 1 | high_bit(rm.base));
    UInt modrm = low_bits(reg) << 3;
    if (!rm.is_memory) {
        emit_number(0xC0 | modrm | low_bits(rm), 1);
        return;
    }
    /* As a base, RBP's number means "none" in mode 0, and RSP's means that a SIB byte follows. */
    Bool has_base = rm.base != NO_REGISTER, has_index = rm.index != NO_REGISTER;
    UInt base = has_base ? rm.base & 7 : RBP;
    UInt mode = !has_base || (rm.displacement == 0 && base != RBP) ? 0
                : rm.displacement == (Char)rm.displacement         ? 1
                                                                   : 2;
    Bool has_sib = has_index || !has_base || base == RSP;
    emit_number(mode << 6 | modrm | (has_sib ? RSP : base), 1);
    if (has_sib) emit_number(rm.scale << 6 | (has_index ? rm.index & 7 : RSP) << 3 | base, 1);
    emit_number(rm.displacement, mode == 1 ? 1 : mode == 2 || !has_base ? 4 : 0);
}

void emit_load(Int target, Operand source) {
    Opcode move = target >= XMM0 ? (Opcode){0x0F10} : (Opcode){0x8B, REX_W};
    emit_with_operands(move, in_register(target), source);
}

void emit_store(Operand target, Int source) {
    Opcode move = source >= XMM0 ? (Opcode){0x0F11} : (Opcode){0x89, REX_W};
    emit_with_operands(move, in_register(source), target);
}

void emit_load_address(Int target, Operand source) {
    emit_with_operands((Opcode){0x8D, REX_W}, in_register(target), source);
}

void emit_load_constant(Int target, Long value) {
    Bool is_wide = value != (UInt)value;
    emit_opcode((Opcode){0xB8 | (target & 7), is_wide ? REX_W : 0}, high_bit(target));
    emit_number(value, is_wide ? 8 : 4);
}

void emit_store_constant(Operand target, Long value) {
    if (fits_32_bits(value)) {
        emit_with_operands((Opcode){0xC7, REX_W}, in_register(0), target);
        emit_number(value, 4);
    } else {
        emit_load_constant(R11, value);
        emit_store(target, R11);
    }
}

void emit_compare(Int left, Operand right) {
    emit_with_operands((Opcode){0x3B, REX_W}, in_register(left), right);
}

UChar *emit_forward(Opcode jump, Int distance_bytes) {
    emit_opcode(jump, 0);
    return emit_cursor += distance_bytes;
}

void emit_arrival(UChar *after_jump, Int distance_bytes) {
    UChar *here = emit_cursor;
    emit_cursor = after_jump - distance_bytes;
    emit_number(here - after_jump, distance_bytes);
    emit_cursor = here;
}

/* The core knows these 13 bytes, and patches them into a jump once the target is translated. */
void emit_chain(const void *chainer) {
    emit_opcode((Opcode){0xB8 | (R11 & 7), REX_W}, high_bit(R11)); /* movabs */
    emit_number((Addr)chainer, 8);
    emit_with_operands((Opcode){0xFF}, in_register(2), in_register(R11)); /* call */
}
