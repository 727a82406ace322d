/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Encoding x86-64 instructions. */
#include "shortcuts/x86_64/shortcut.h"

/* As a base, it stands for the end of the instruction, which must then have no immediate. */
#define RIP 32
#define LONGEST_REACH_BYTES ((1LL << 31) - 4096)

UChar *emit_cursor;

/* It writes a whole word, of which what comes next overwrites the rest. */
void emit_number(Long value, Int size_bytes) {
    *(Long *)emit_cursor = value;
    emit_cursor += size_bytes;
}

void emit_bytes(const void *bytes, UInt count) {
    for (UInt i = 0; i < count; i++) emit_cursor[i] = ((const UChar *)bytes)[i];
    emit_cursor += count;
}

static UInt high_bit(Int number) { return number != NO_REGISTER && number & 8; }

static void emit_opcode(Opcode opcode, UChar extension_bits) {
    if (opcode.prefix) emit_number(opcode.prefix, 1);
    if (opcode.rex || extension_bits) emit_number(REX | opcode.rex | extension_bits, 1);
    if (opcode.code > 0xFF) emit_number(opcode.code >> 8, 1);
    emit_number(opcode.code, 1);
}

void emit_with_operands(Opcode opcode, Int reg, Operand rm) {
    emit_opcode(opcode, high_bit(reg) << 2 | high_bit(rm.index) << 1 | high_bit(rm.base));
    UInt modrm = (reg & 7) << 3;
    if (!rm.is_memory) return emit_number(0xC0 | modrm | (rm.base & 7), 1);
    if (rm.base == RIP) {
        emit_number(modrm | RBP, 1);
        return emit_number(rm.displacement - (Addr)(emit_cursor + 4), 4);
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
    emit_with_operands((Opcode){0x8B, REX_W}, target, source);
}

void emit_store(Operand target, Int source) {
    emit_with_operands((Opcode){0x89, REX_W}, source, target);
}

void emit_load_address(Int target, Operand source) {
    emit_with_operands((Opcode){0x8D, REX_W}, target, source);
}

Bool emit_is_near(const void *address) {
    return (Addr)address - (Addr)emit_cursor + LONGEST_REACH_BYTES < 2 * LONGEST_REACH_BYTES;
}

void emit_load_constant(Int target, Long value) {
    Bool is_wide = value != (UInt)value;
    if (is_wide && emit_is_near((const void *)value))
        return emit_load_address(target, at(RIP, value));
    emit_opcode((Opcode){0xB8 | (target & 7), is_wide ? REX_W : 0}, high_bit(target));
    emit_number(value, is_wide ? 8 : 4);
}

Operand emit_reach(const void *address) {
    if (emit_is_near(address)) return at(RIP, (Addr)address);
    emit_load_constant(SCRATCH, (Addr)address);
    return at(SCRATCH, 0);
}

void emit_arithmetic(UInt operation, Operand left, Int right) {
    emit_with_operands((Opcode){operation << 3 | 1, REX_W}, right, left);
}

void emit_compare_with(Operand left, Long value) {
    if (fits_32_bits(value)) {
        emit_with_operands((Opcode){0x81, REX_W}, COMPARE, left);
        emit_number(value, 4);
    } else {
        emit_load_constant(SCRATCH, value);
        emit_arithmetic(COMPARE, left, SCRATCH);
    }
}

void emit_test(Int number) {
    emit_with_operands((Opcode){0x85, REX_W}, number, in_register(number));
}

void emit_push(Int number) { emit_opcode((Opcode){0x50 | (number & 7)}, high_bit(number)); }

void emit_pop(Int number) { emit_opcode((Opcode){0x58 | (number & 7)}, high_bit(number)); }

void emit_jump_through(Operand target) { emit_with_operands((Opcode){0xFF}, 4, target); }

void emit_call_through(Operand target) { emit_with_operands((Opcode){0xFF}, 2, target); }

UChar *emit_jump(UInt condition, const UChar *target) {
    emit_opcode((Opcode){condition == CALLING  ? 0xE8
                         : condition == ALWAYS ? 0xE9
                                               : 0x0F80 | condition},
                0);
    emit_aim(emit_cursor += 4, target);
    return emit_cursor;
}

void emit_aim(UChar *jump_end, const UChar *target) { ((Int *)jump_end)[-1] = target - jump_end; }
