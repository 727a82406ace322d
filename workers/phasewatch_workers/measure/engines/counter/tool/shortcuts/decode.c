/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Decoding the x86-64 instructions that compilers mostly consist of: integer arithmetic, moves,
 * branches and plain SSE. Floating point, AVX, atomics and `rep` are among those left to VEX. */
#include "shortcut.h"

enum {
    UNKNOWN = 0,
    REG_IN_OUT = REG_IN | REG_OUT,
    RM_IN_OUT = RM_IN | RM_OUT,
    BYTES = REG_BYTE | RM_BYTE,
    VECTORS = REG_XMM | RM_XMM,
};

/* add, or, adc, sbb, and, sub, xor and cmp, in that order. */
static UInt arithmetic(UInt operation, UInt result) {
    enum { ADC = 2, SBB = 3, CMP = 7 };
    return FLAGS_OUT | (operation == ADC || operation == SBB ? FLAGS_IN : 0)
           | (operation == CMP ? 0 : result);
}

/* Some opcodes take their operation from ModRM's `reg`. Most come in pairs, the even for bytes. */
static UInt integer_form(UInt code, UInt operation) {
    UInt bytes = code & 1 ? 0 : BYTES, immediate = bytes ? IMM8 : IMM32;
    if (code < 0x40) switch (code & 7) {
        case 0 ... 1: return bytes | REG_IN | RM_IN | arithmetic(code >> 3, RM_OUT);
        case 2 ... 3: return bytes | REG_IN | RM_IN | arithmetic(code >> 3, REG_OUT);
        case 4 ... 5: return RAX_IN | immediate | arithmetic(code >> 3, RAX_OUT);
    }
    UInt shift = operation == 4 || operation == 5 || operation == 7 ? FLAGS_OUT
                 : operation < 2 /* rol, ror */                     ? SOME_FLAGS_OUT
                                                                    : UNKNOWN;
    switch (code) {
    case 0x63: /* movsxd */ return REG_OUT | RM_IN;
    case 0x69: /* imul */ return REG_OUT | RM_IN | IMM32 | FLAGS_OUT;
    case 0x6B: /* imul */ return REG_OUT | RM_IN | IMM8 | FLAGS_OUT;
    case 0x80 ... 0x81: return bytes | RM_IN | immediate | arithmetic(operation, RM_OUT);
    case 0x83: return RM_IN | IMM8 | arithmetic(operation, RM_OUT);
    case 0x84 ... 0x85: /* test */ return bytes | REG_IN | RM_IN | FLAGS_OUT;
    case 0x88 ... 0x89: /* mov */ return bytes | REG_IN | RM_OUT;
    case 0x8A ... 0x8B: /* mov */ return bytes | REG_OUT | RM_IN;
    case 0x8D: /* lea */ return REG_OUT | RM_IN;
    case 0x98: /* cdqe */ return RAX_IN | RAX_OUT;
    case 0x99: /* cqo */ return RAX_IN | RDX_IN_OUT;
    case 0xA8 ... 0xA9: /* test */ return RAX_IN | immediate | FLAGS_OUT;
    case 0xB0 ... 0xB7: /* mov */ return RM_IN_OPCODE | RM_OUT | RM_BYTE | IMM8;
    case 0xB8 ... 0xBF: /* mov */ return RM_IN_OPCODE | RM_OUT | IMM32;
    case 0xC0 ... 0xC1: return shift ? bytes | RM_IN_OUT | IMM8 | shift : UNKNOWN;
    case 0xC6 ... 0xC7: /* mov */ return operation == 0 ? bytes | RM_OUT | immediate : UNKNOWN;
    case 0xD0 ... 0xD1: return shift ? bytes | RM_IN_OUT | shift : UNKNOWN;
    case 0xD2 ... 0xD3: return shift ? bytes | RM_IN_OUT | RCX_IN | SOME_FLAGS_OUT : UNKNOWN;
    case 0xF6 ... 0xF7:
        switch (operation) {
        case 0: /* test */ return bytes | RM_IN | immediate | FLAGS_OUT;
        case 2: /* not */ return bytes | RM_IN_OUT;
        case 3: /* neg */ return bytes | RM_IN_OUT | FLAGS_OUT;
        case 4 ... 7: /* mul, div */
            return bytes | RM_IN | RAX_IN | RAX_OUT | RDX_IN_OUT | FLAGS_OUT;
        }
        return UNKNOWN;
    case 0xFE ... 0xFF: /* inc, dec */
        return operation < 2 ? bytes | RM_IN_OUT | SOME_FLAGS_OUT : UNKNOWN;
    case 0x0F40 ... 0x0F4F: /* cmov */ return REG_IN_OUT | RM_IN | FLAGS_IN;
    case 0x0F90 ... 0x0F9F: /* set */ return RM_OUT | RM_BYTE | FLAGS_IN;
    case 0x0FA3: /* bt */ return REG_IN | RM_IN | SOME_FLAGS_OUT;
    case 0x0FAB: case 0x0FB3: /* bts, btr */ return REG_IN | RM_IN_OUT | SOME_FLAGS_OUT;
    case 0x0FBA: return operation >= 4 ? RM_IN_OUT | IMM8 | SOME_FLAGS_OUT : UNKNOWN;
    case 0x0FAF: case 0x0FBC: case 0x0FBD: /* imul, bsf, bsr */
        return REG_IN_OUT | RM_IN | FLAGS_OUT;
    case 0x0FB6: case 0x0FBE: /* movzx, movsx */ return REG_OUT | RM_IN | RM_BYTE;
    case 0x0FB7: case 0x0FBF: /* movzx, movsx */ return REG_OUT | RM_IN;
    case 0x0FC8 ... 0x0FCF: /* bswap */ return RM_IN_OPCODE | RM_IN_OUT;
    }
    return UNKNOWN;
}

/* Here a prefix is part of the opcode. None of these depends on the rounding mode. */
static UInt vector_form(Opcode opcode) {
    if (opcode.code >> 8 != 0x0F) return UNKNOWN;
    switch (opcode.prefix << 8 | (opcode.code & 0xFF)) {
    case 0x0010: case 0x0028: case 0x6610: case 0x6628: case 0x666F: case 0xF36F: case 0xF37E:
        return VECTORS | REG_OUT | RM_IN; /* loads */
    case 0x0011: case 0x0029: case 0x6611: case 0x6629: case 0x667F: case 0xF37F: case 0x66D6:
        return VECTORS | REG_IN | RM_OUT; /* stores */
    case 0x0013: case 0x0017: case 0xF211: case 0xF311: /* stores of a part */
        return VECTORS | REG_IN | RM_IN_OUT;
    case 0x0012: case 0x0016: case 0xF210: case 0xF310: /* loads of a part */
    case 0x0054 ... 0x0057: case 0x6654 ... 0x6657:     /* and, andn, or, xor */
    case 0x66DB: case 0x66DF: case 0x66EB: case 0x66EF:
    case 0x6660 ... 0x666D: case 0x6674 ... 0x6676:     /* pack, unpack, compare */
    case 0x66D4: case 0x66F8 ... 0x66FE:                /* add, subtract */
        return VECTORS | REG_IN_OUT | RM_IN;
    case 0x00C6: case 0x66C6: case 0x6670: /* shuffles */
        return VECTORS | REG_IN_OUT | RM_IN | IMM8;
    case 0x666E: /* movd */ return REG_XMM | REG_OUT | RM_IN;
    case 0x667E: /* movd */ return REG_XMM | REG_IN | RM_OUT;
    case 0x66D7: /* pmovmskb */ return REG_OUT | RM_XMM | RM_IN;
    }
    return UNKNOWN;
}

static Bool act(Instruction *instruction, Action action, UInt form) {
    instruction->action = action;
    instruction->form = form;
    return True;
}

static Bool classify(Instruction *it, UChar rex, UChar modrm) {
    UInt code = it->opcode.code, prefix = it->opcode.prefix, operation = modrm >> 3 & 7;
    Bool is_endbr64 = prefix == 0xF3 && code == 0x0F1E && modrm == 0xFA;
    if (is_endbr64 || (code == 0x0F1F && operation == 0 && prefix < 0xF2))
        return act(it, NOTHING, RM_IN);
    if (code == 0x90 && !rex && prefix < 0xF2) return act(it, NOTHING, 0);
    if (code == 0xC3 && prefix != 0x66) return act(it, RETURN, 0);
    if (!prefix) switch (code) {
        case 0x50 ... 0x57: return act(it, PUSH, RM_IN_OPCODE | RM_IN);
        case 0x58 ... 0x5F: return act(it, POP, RM_IN_OPCODE | RM_OUT);
        case 0x68: return act(it, PUSH, IMM32);
        case 0x6A: return act(it, PUSH, IMM8);
        case 0x70 ... 0x7F: return act(it, BRANCH, IMM8 | FLAGS_IN);
        case 0x0F80 ... 0x0F8F: return act(it, BRANCH, IMM32 | FLAGS_IN);
        case 0xC9: return act(it, LEAVE, 0);
        case 0xE8: return act(it, CALL, IMM32);
        case 0xE9: return act(it, JUMP, IMM32);
        case 0xEB: return act(it, JUMP, IMM8);
        case 0xFF:
            if (operation == 2) return act(it, CALL, RM_IN);
            if (operation == 4) return act(it, JUMP, RM_IN);
            if (operation == 6) return act(it, PUSH, RM_IN);
    }
    UInt form = vector_form(it->opcode);
    if (form == UNKNOWN && prefix < 0xF2) form = integer_form(code, operation);
    return form != UNKNOWN && act(it, ORDINARY, form);
}

static Long take_number(const UChar **next, Int size_bytes) {
    const UChar *bytes = *next;
    *next += size_bytes;
    switch (size_bytes) {
    case 1: return *(const Char *)bytes;
    case 2: return *(const Short *)bytes;
    case 4: return *(const Int *)bytes;
    case 8: return *(const Long *)bytes;
    default: return 0;
    }
}

static Operand register_operand(UInt number, Bool is_byte, Bool is_vector, UChar rex) {
    if (is_byte && !rex && number >= 4) return (Operand){.is_high_byte = True, .base = number - 4};
    return in_register(is_vector ? XMM0 + number : number);
}

static Operand take_address(const UChar **next, UChar modrm, UChar rex) {
    UInt mode = modrm >> 6, base = modrm & 7;
    Operand address = at(NO_REGISTER, 0);
    if (base == RSP) {
        UChar sib = *(*next)++;
        UInt index = (sib >> 3 & 7) | (rex & 2) << 2;
        if (index != RSP) address.index = index;
        address.scale = sib >> 6;
        base = sib & 7;
    }
    Bool has_base = mode != 0 || base != RBP;
    if (has_base) address.base = base | (rex & 1) << 3;
    address.displacement = take_number(next, mode == 1 ? 1 : mode == 2 || !has_base ? 4 : 0);
    return address;
}

static Int immediate_bytes(const Instruction *it) {
    if (!(it->form & IMM32)) return it->form & IMM8 ? 1 : 0;
    if (it->opcode.rex == REX_W) return it->form & RM_IN_OPCODE ? 8 : 4;
    return it->opcode.prefix == 0x66 ? 2 : 4;
}

static void take_operands(Instruction *it, const UChar *next, UChar rex) {
    UInt form = it->form;
    Bool is_relative = False;
    if (form & RM_IN_OPCODE) {
        it->rm = register_operand((it->opcode.code & 7) | (rex & 1) << 3, form & RM_BYTE, 0, rex);
        it->opcode.code &= ~7;
    } else if (form & RM_IN_OUT) {
        UChar modrm = *next++;
        UInt reg = modrm >> 3 & 7, rm = (modrm & 7) | (rex & 1) << 3;
        it->reg = form & REG_IN_OUT
                      ? register_operand(reg | (rex & 4) << 1, form & REG_BYTE, form & REG_XMM, rex)
                      : in_register(reg);
        it->rm = modrm >> 6 == 3 ? register_operand(rm, form & RM_BYTE, form & RM_XMM, rex)
                                 : take_address(&next, modrm, rex);
        is_relative = (modrm & 0xC7) == 0x05;
    }
    it->immediate_bytes = immediate_bytes(it);
    it->immediate = take_number(&next, it->immediate_bytes);
    it->next = (Addr)next;
    if (is_relative) it->rm.displacement += it->next;
}

static void refine_form(Instruction *it) {
    UInt code = it->opcode.code;
    /* A write of 8 or 16 bits keeps the rest of its register. */
    Bool is_16_bit = it->opcode.prefix == 0x66 && !(it->form & VECTORS);
    if (it->form & REG_OUT && (is_16_bit || it->form & REG_BYTE)) it->form |= REG_IN;
    if (it->form & RM_OUT && (is_16_bit || it->form & RM_BYTE)) it->form |= RM_IN;
    /* A shift by nothing keeps the flags. */
    if ((code == 0xC0 || code == 0xC1) && it->immediate % (it->opcode.rex == REX_W ? 64 : 32) == 0)
        it->form = (it->form & ~FLAGS_OUT) | SOME_FLAGS_OUT;
    /* An xor of a register with itself does not depend on it. */
    if ((code == 0x31 || code == 0x0F57 || code == 0x0FEF) && !is_16_bit && !it->rm.is_memory
        && it->rm.base == it->reg.base)
        it->form = (it->form & ~(REG_IN | RM_IN)) | REG_OUT | RM_OUT;
}

static Bool can_be_copied(const Instruction *it) {
    const Operand *rm = &it->rm, *reg = &it->reg;
    UInt code = it->opcode.code;
    /* AH and its kin cannot be named beside the registers that stand in for RSP and RBP. */
    if ((reg->is_high_byte || rm->is_high_byte)
        && (rm->is_memory || (it->form & REG_IN_OUT && (reg->base == RSP || reg->base == RBP))))
        return False;
    /* The thread's base address needs the place of the index. */
    if (it->is_thread_local
        && (!rm->is_memory || rm->index != NO_REGISTER || code == 0x8D
            || !fits_32_bits(rm->displacement)))
        return False;
    /* These exist with one kind of operand only, and VEX says so where it is the other. */
    if (rm->is_memory ? code == 0x0FD7 : code == 0x8D || code == 0x0F13 || code == 0x0F17)
        return False;
    Bool may_start_client_request = code == 0xC1 && reg->base == 0 && it->immediate == 3;
    return !may_start_client_request && !(it->action == POP && rm->base == RSP);
}

Bool decode_instruction(Addr address, Instruction *it) {
    enum { MAX_PREFIXES = 4, CS = 0x2E, DS = 0x3E, FS = 0x64 };
    const UChar *next = (const UChar *)address;
    *it = (Instruction){0};
    for (Int i = 0; i < MAX_PREFIXES; i++, next++) {
        if (*next == 0x66 || *next == 0xF2 || *next == 0xF3) {
            if (it->opcode.prefix && it->opcode.prefix != *next) return False;
            it->opcode.prefix = *next;
        } else if (*next == FS) {
            it->is_thread_local = True;
        } else if (*next != CS && *next != DS) {
            break;
        }
    }
    UChar rex = (*next & 0xF0) == REX ? *next++ : 0;
    it->opcode.rex = rex & REX_W;
    it->opcode.code = *next++;
    if (it->opcode.code == 0x0F) it->opcode.code = 0x0F00 | *next++;
    if (!classify(it, rex, *next)) return False;
    take_operands(it, next, rex);
    refine_form(it);
    return can_be_copied(it);
}
