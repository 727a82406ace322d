/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Decoding the x86-64 instructions that do on the CPU what they do under VEX. Left to VEX are those
 * that it fakes (cpuid, rdtsc, x87, fused multiply-add), those that obey the rounding mode or the
 * direction flag, which it keeps in memory, and the rare. */
#include "shortcuts/x86_64/shortcut.h"

#define MAX_LOOKAHEAD 16
#define MAX_INSTRUCTION_BYTES 15

/* An opcode's form. */
enum {
    UNKNOWN = 0,
    BARE = 1 << 0,
    MODRM = 1 << 1,
    IN_OPCODE = 1 << 2, /* its low three bits name a register */
    IMM8 = 1 << 3,
    IMM32 = 1 << 4, /* which a prefix may resize */
    FLAGS_IN = 1 << 5,
    FLAGS_OUT = 1 << 6, /* all of them, or it leaves the others undefined */
    IMM16 = 1 << 7,
};
enum { OPERAND_SIZE = 0x66, REPEAT_UNLESS = 0xF2, REPEAT_WHILE = 0xF3 };
enum { REX_B = 1, REX_X = 2, REX_R = 4, WIDE = 8 };

typedef struct {
    UInt code;    /* with its 0x0F, 0x0F38 or 0x0F3A */
    UChar prefix; /* 0xF2 or 0xF3, else 0x66, else 0 */
    UChar rex;
    Bool is_16_bit, is_avx, has_short_addresses;
} Encoding;

Bool cpu_has_avx;

/* add, or, adc, sbb, and, sub, xor and cmp, in that order. */
static UInt arithmetic(UInt operation) {
    return operation == 2 || operation == 3 ? FLAGS_IN : FLAGS_OUT;
}

/* rol, ror, rcl, rcr, shl, shr, an unused one and sar. A shift by nothing keeps the flags. */
static UInt shift(UInt operation, UInt form) {
    return operation == 6 ? UNKNOWN : form | (operation == 2 || operation == 3 ? FLAGS_IN : 0);
}

/* Some opcodes take their operation from ModRM's `reg`. Most come in pairs, the even for bytes. */
static UInt integer_form(UInt code, UInt operation) {
    UInt immediate = code & 1 ? IMM32 : IMM8;
    if (code < 0x40) switch (code & 7) {
        case 0 ... 3: return MODRM | arithmetic(code >> 3);
        case 4 ... 5: return immediate | arithmetic(code >> 3);
    }
    switch (code) {
    case 0x50 ... 0x5F: /* push, pop */
    case 0x91 ... 0x97: /* xchg */
    case 0x0FC8 ... 0x0FCF: /* bswap */ return IN_OPCODE;
    case 0x68: /* push */ return IMM32;
    case 0x6A: /* push */ return IMM8;
    case 0x69: /* imul */ return MODRM | IMM32 | FLAGS_OUT;
    case 0x6B: /* imul */ return MODRM | IMM8 | FLAGS_OUT;
    case 0x80 ... 0x81: return MODRM | immediate | arithmetic(operation);
    case 0x83: return MODRM | IMM8 | arithmetic(operation);
    case 0x84 ... 0x85: /* test */
    case 0x0FAF: /* imul */
    case 0x0FB0 ... 0x0FB1: /* cmpxchg */
    case 0x0FBC ... 0x0FBD: /* bsf, bsr */
    case 0x0FC0 ... 0x0FC1: /* xadd */ return MODRM | FLAGS_OUT;
    case 0x63: /* movsxd */
    case 0x86 ... 0x8B: /* xchg, mov */
    case 0x8D: /* lea */
    case 0x0F0D: case 0x0F18: /* prefetch */
    case 0x0FA3: case 0x0FAB: case 0x0FB3: case 0x0FBB: /* bt, bts, btr, btc */
    case 0x0FA5: case 0x0FAD: /* shld, shrd */
    case 0x0FB6 ... 0x0FB7: case 0x0FBE ... 0x0FBF: /* movzx, movsx */
    case 0x0F38F0 ... 0x0F38F1: /* movbe */ return MODRM;
    case 0x8F: /* pop */ return operation == 0 ? MODRM : UNKNOWN;
    case 0x98 ... 0x99: /* cdqe, cqo */
    case 0xA4 ... 0xA5: case 0xAA ... 0xAB: /* movs, stos */
    case 0xC9: /* leave */ return BARE;
    case 0xA8 ... 0xA9: /* test */ return immediate | FLAGS_OUT;
    case 0xB0 ... 0xB7: /* mov */ return IN_OPCODE | IMM8;
    case 0xB8 ... 0xBF: /* mov */ return IN_OPCODE | IMM32;
    case 0xC0 ... 0xC1: return shift(operation, MODRM | IMM8);
    case 0xD0 ... 0xD3: return shift(operation, MODRM);
    case 0xC6 ... 0xC7: /* mov */ return operation == 0 ? MODRM | immediate : UNKNOWN;
    case 0xF6 ... 0xF7: /* test, an unused one, not, neg, mul, div */
        return operation == 0   ? MODRM | immediate | FLAGS_OUT
               : operation == 1 ? UNKNOWN
                                : MODRM | (operation == 2 ? 0 : FLAGS_OUT);
    case 0xFE ... 0xFF: /* inc, dec, push */
        return operation < 2 || (code == 0xFF && operation == 6) ? MODRM : UNKNOWN;
    case 0x0F40 ... 0x0F4F: /* cmov */
    case 0x0F90 ... 0x0F9F: /* set */ return MODRM | FLAGS_IN;
    case 0x0FA4: case 0x0FAC: /* shld, shrd */ return MODRM | IMM8;
    case 0x0FBA: /* bt, bts, btr, btc */ return operation >= 4 ? MODRM | IMM8 : UNKNOWN;
    }
    return UNKNOWN;
}

/* Here a prefix is part of the opcode. Without one, the integer forms are MMX's. */
static UInt vector_form(const Encoding *encoding) {
    UInt code = encoding->code, prefix = encoding->prefix;
    switch (code) {
    case 0x0F10 ... 0x0F17: case 0x0F28 ... 0x0F29: case 0x0F2B: /* moves */
    case 0x0F50 ... 0x0F51: case 0x0F54 ... 0x0F59: case 0x0F5C ... 0x0F5F: /* arithmetic */
        return MODRM;
    case 0x0F2E ... 0x0F2F: /* compare */ return MODRM | FLAGS_OUT;
    case 0x0FC2: case 0x0FC6: /* compare, shuffle */ return MODRM | IMM8;
    /* Conversions that are exact, or that cut off. */
    case 0x0F2A: return prefix == REPEAT_UNLESS && !(encoding->rex & WIDE) ? MODRM : UNKNOWN;
    case 0x0F2C: return prefix >= REPEAT_UNLESS ? MODRM : UNKNOWN;
    case 0x0F5A: return prefix == REPEAT_WHILE ? MODRM : UNKNOWN;
    case 0x0F6F: case 0x0F7E ... 0x0F7F: /* moves */ return prefix ? MODRM : UNKNOWN;
    case 0x0F70: /* shuffles */ return prefix ? MODRM | IMM8 : UNKNOWN;
    case 0x0F77: /* vzeroupper */ return encoding->is_avx ? BARE : UNKNOWN;
    case 0x0FB8: case 0x0FBC ... 0x0FBD: /* popcnt, tzcnt, lzcnt */
        return prefix == REPEAT_WHILE ? MODRM | FLAGS_OUT : UNKNOWN;
    case 0x0F38F0 ... 0x0F38F1: /* crc32 */ return prefix == REPEAT_UNLESS ? MODRM : UNKNOWN;
    case 0x0F38F2 ... 0x0F38F3: case 0x0F38F5 ... 0x0F38F7: /* BMI */
        return encoding->is_avx ? MODRM : UNKNOWN;
    case 0x0F3AF0: /* rorx */ return encoding->is_avx ? MODRM | IMM8 : UNKNOWN;
    }
    if (prefix == OPERAND_SIZE) switch (code) {
        case 0x0F60 ... 0x0F6E: case 0x0F74 ... 0x0F76: case 0x0FD1 ... 0x0FE5:
        case 0x0FE7 ... 0x0FEF: case 0x0FF1 ... 0x0FF6: case 0x0FF8 ... 0x0FFE:
        case 0x0F3800 ... 0x0F380B: case 0x0F3810: case 0x0F3814 ... 0x0F381E:
        case 0x0F3820 ... 0x0F382B: case 0x0F3830 ... 0x0F3841: case 0x0F3845 ... 0x0F3847:
        case 0x0F3858 ... 0x0F385A: case 0x0F3878 ... 0x0F3879:
            return MODRM;
        case 0x0F71 ... 0x0F73: case 0x0FC4 ... 0x0FC5:
        case 0x0F3A00 ... 0x0F3A06: case 0x0F3A0C ... 0x0F3A19: case 0x0F3A20 ... 0x0F3A22:
        case 0x0F3A38 ... 0x0F3A39: case 0x0F3A44 ... 0x0F3A4C: case 0x0F3A60 ... 0x0F3A63:
            return MODRM | IMM8;
    }
    return UNKNOWN;
}

static UInt act(Instruction *it, Action action, UInt form) {
    it->action = action;
    it->is_indirect = action == RETURN || (action >= JUMP && form == MODRM);
    return form;
}

static UInt control_form(Instruction *it, UInt code, UInt operation) {
    switch (code) {
    case 0x70 ... 0x7F: return act(it, BRANCH, IMM8 | FLAGS_IN);
    case 0x0F80 ... 0x0F8F: return act(it, BRANCH, IMM32 | FLAGS_IN);
    case 0xC2: return act(it, RETURN, IMM16);
    case 0xC3: return act(it, RETURN, BARE);
    case 0xE8: return act(it, CALL, IMM32);
    case 0xE9: return act(it, JUMP, IMM32);
    case 0xEB: return act(it, JUMP, IMM8);
    case 0xFF: return operation == 2   ? act(it, CALL, MODRM)
                      : operation == 4 ? act(it, JUMP, MODRM)
                                       : UNKNOWN;
    }
    return UNKNOWN;
}

static UInt classify(Instruction *it, const Encoding *encoding, UChar modrm) {
    UInt code = encoding->code, prefix = encoding->prefix, operation = modrm >> 3 & 7, form;
    if (encoding->is_avx) return cpu_has_avx ? vector_form(encoding) : UNKNOWN;
    /* Linkers pad a call with prefixes that mean nothing. */
    if (encoding->has_short_addresses && code != 0xE8) return UNKNOWN;
    if (!encoding->is_16_bit && (form = control_form(it, code, operation))) return form;
    Bool is_endbr64 = prefix == REPEAT_WHILE && code == 0x0F1E && modrm == 0xFA;
    if (is_endbr64 || (code == 0x0F1F && operation == 0 && prefix < REPEAT_UNLESS))
        return act(it, NOTHING, MODRM);
    if (code == 0x90 && !encoding->rex && prefix < REPEAT_UNLESS) return act(it, NOTHING, BARE);
    if (prefix == REPEAT_WHILE && repeat_shift(it->start) != NO_REPEAT)
        return act(it, REPEAT, BARE);
    /* A request to Valgrind starts with this rotation of RDI. */
    if (code == 0xC1 && modrm == 0xC7 && ((const UChar *)it->start)[3] == 3) return UNKNOWN;
    form = code > 0xFF ? vector_form(encoding) : UNKNOWN;
    return form == UNKNOWN && prefix < REPEAT_UNLESS ? integer_form(code, operation) : form;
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

static Operand take_address(const UChar **next, UChar modrm, UChar rex) {
    UInt mode = modrm >> 6, base = modrm & 7;
    Operand address = at(NO_REGISTER, 0);
    if (base == RSP) {
        UChar sib = *(*next)++;
        UInt index = (sib >> 3 & 7) | (rex & REX_X) << 2;
        if (index != RSP) address.index = index;
        address.scale = sib >> 6;
        base = sib & 7;
    }
    Bool has_base = mode != 0 || base != RBP;
    if (has_base) address.base = base | (rex & REX_B) << 3;
    address.displacement = take_number(next, mode == 1 ? 1 : mode == 2 || !has_base ? 4 : 0);
    return address;
}

static void note_name(Instruction *it, Int number) {
    if (number != NO_REGISTER) it->named |= 1 << number;
}

/* A vector register passes for the integer register of its number, which only costs time. */
static void take_operands(Instruction *it, const Encoding *encoding, UInt form, const UChar *next) {
    UChar rex = encoding->rex;
    if (form & IN_OPCODE) note_name(it, (encoding->code & 7) | (rex & REX_B) << 3);
    if (form & MODRM) {
        it->modrm_offset = (Addr)next - it->start;
        UChar modrm = *next++;
        it->rm = modrm >> 6 == 3 ? in_register((modrm & 7) | (rex & REX_B) << 3)
                                 : take_address(&next, modrm, rex);
        it->is_relative = (modrm & 0xC7) == 0x05;
        note_name(it, (modrm >> 3 & 7) | (rex & REX_R) << 1);
        note_name(it, it->rm.base);
        if (it->rm.is_memory) note_name(it, it->rm.index);
    }
    Int wide_bytes = encoding->is_16_bit ? 2 : rex & WIDE && form & IN_OPCODE ? 8 : 4;
    Long immediate =
        take_number(&next, form & IMM32 ? wide_bytes : form & IMM16 ? 2 : form & IMM8 ? 1 : 0);
    it->popped = immediate;
    it->next = (Addr)next;
    it->target = it->next + immediate;
    if (it->is_relative) it->rm.displacement += it->next;
}

static const UChar *take_prefixes(Instruction *it, Encoding *encoding) {
    enum { MAX_PREFIXES = 7, CS = 0x2E, DS = 0x3E, LOCK = 0xF0, ADDRESS_SIZE = 0x67 };
    const UChar *next = (const UChar *)it->start;
    for (Int i = 0; i < MAX_PREFIXES; i++, next++) {
        if (*next == OPERAND_SIZE) encoding->is_16_bit = True;
        else if (*next == REPEAT_UNLESS || *next == REPEAT_WHILE) encoding->prefix = *next;
        else if (*next == FS_PREFIX) it->is_thread_local = True;
        else if (*next == ADDRESS_SIZE) encoding->has_short_addresses = True;
        else if (*next != CS && *next != DS && *next != LOCK) break;
    }
    if (!encoding->prefix && encoding->is_16_bit) encoding->prefix = OPERAND_SIZE;
    if ((*next & 0xF0) == REX) encoding->rex = *next++;
    if (encoding->rex & WIDE) encoding->is_16_bit = False;
    return next;
}

/* AVX's prefix holds the others' bits, mostly inverted, and names one more register. */
static const UChar *take_avx_opcode(Instruction *it, Encoding *encoding, const UChar *next) {
    static const UChar PREFIXES[] = {0, OPERAND_SIZE, REPEAT_WHILE, REPEAT_UNLESS};
    static const UInt ESCAPES[32] = {[1] = 0x0F00, [2] = 0x0F3800, [3] = 0x0F3A00};
    Bool is_long = *next++ == 0xC4;
    UChar first = *next, last = next[is_long];
    encoding->is_avx = True;
    encoding->rex = is_long ? (UChar)~first >> 5 | (last >> 7) * WIDE : (UChar)~first >> 5 & REX_R;
    encoding->prefix = PREFIXES[last & 3];
    encoding->code = ESCAPES[is_long ? first & 31 : 1] | next[is_long + 1];
    note_name(it, ~last >> 3 & 15);
    return next + is_long + 2;
}

static const UChar *take_opcode(Instruction *it, Encoding *encoding, const UChar *next) {
    if ((*next | 1) == 0xC5 && !encoding->has_short_addresses)
        return take_avx_opcode(it, encoding, next);
    UInt code = *next++;
    if (code == 0x0F) code = code << 8 | *next++;
    if (code == 0x0F38 || code == 0x0F3A) code = code << 8 | *next++;
    encoding->code = code;
    return next;
}

Bool decode_instruction(Addr address, Instruction *it) {
    Encoding encoding = {0};
    /* Clearing all of it would take a third of this function's time. */
    it->start = address;
    it->action = ORDINARY;
    it->is_indirect = it->is_relative = it->is_thread_local = False;
    it->named = 0;
    const UChar *next = take_opcode(it, &encoding, take_prefixes(it, &encoding));
    UInt form = classify(it, &encoding, *next);
    if (form == UNKNOWN) return False;
    it->condition = encoding.code & 15;
    it->flag_use = form & FLAGS_IN ? READS_FLAGS : form & FLAGS_OUT ? REPLACES_FLAGS : KEEPS_FLAGS;
    take_operands(it, &encoding, form, next);
    /* Its copy is a byte longer, and has a use for bits that mean nothing in the original. */
    return !it->is_relative
           || (it->next - address < MAX_INSTRUCTION_BYTES && !(encoding.rex & (REX_B | REX_X)));
}

/* Keeping the flags takes time, and most code sets them before it reads them. Only read-only code
 * of the same file is trusted to go on doing so. */
Bool decode_may_read_flags(const NSegment *mapping, Addr address) {
    if (!holds_files_code(mapping) || mapping->hasW) return True;
    Instruction it;
    for (UInt i = 0; i < MAX_LOOKAHEAD; i++) {
        if (address < mapping->start || address > mapping->end - MAX_DECODED_BYTES
            || !decode_instruction(address, &it) || it.flag_use == READS_FLAGS || it.is_indirect)
            return True;
        if (it.flag_use == REPLACES_FLAGS) return False;
        address = it.action >= JUMP ? it.target : it.next;
    }
    return True;
}
