/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Translating a block by copying its instructions.
 *
 * VEX, Valgrind's translator, turns each block into its own language, optimises that and compiles
 * it again. A counter needs none of this: the program's instructions can run as they are, with
 * some registers renamed. Copied blocks are entered and left exactly as VEX's are, so the two
 * kinds jump to each other, and VEX takes over at any instruction that is not known here.
 *
 * What instrument.c adds to VEX's blocks is added here too, and the two must count the same. */
#include "shortcut.h"

#include "pub_tool_aspacemgr.h"

#define MAX_INSTRUCTIONS 60
#define MAX_BRANCHES 4
#define MAX_LOOKAHEAD 12
#define RED_ZONE_BYTES 128

/* Straight code of one function. A branch that is not taken stays in the block. */
typedef struct {
    const VexTranslateArgs *request;
    Addr start;
    const NSegment *mapping;
    Extent extent;
    Instruction instructions[MAX_INSTRUCTIONS];
    UChar lengths[MAX_INSTRUCTIONS];
    UInt count;
} Block;

/* Where a taken branch leaves. That code comes after the block's own, out of its way. */
typedef struct {
    UChar *after_branch;
    Residents residents;
    UInt instructions_run;
    Addr target;
} SideExit;

static Bool is_indirect(const Instruction *it) {
    return it->action == RETURN || (it->action >= JUMP && it->form & RM_IN);
}

/* Of all but an indirect jump, and a branch that is taken. */
static Addr destination_of(const Instruction *it) {
    return it->next + (it->action >= JUMP ? it->immediate : 0);
}

/* A block stays on one page, so it reads only mapped code and marks no page that did not run. */
static void read_block(Block *block) {
    Addr page_end = (block->start | ((1 << PAGE_SHIFT_BITS) - 1)) + 1, address = block->start;
    /* Flags that an earlier block set are in VEX's form, so only VEX can read them. Once some
     * are set here, the block cannot end until all are. */
    enum { INHERITED, MIXED, OURS } flags = INHERITED;
    UInt branches = 0;
    block->count = 0;
    for (UInt i = 0; i < MAX_INSTRUCTIONS; i++) {
        Instruction *it = &block->instructions[i];
        if (address >= block->extent.end || address + MAX_DECODED_BYTES > page_end
            || !decode_instruction(address, it) || (it->form & FLAGS_IN && flags != OURS)
            || instruction_may_switch_stacks(address))
            return;
        block->lengths[i] = it->next - address;
        if (it->form & FLAGS_OUT) flags = OURS;
        if (it->form & SOME_FLAGS_OUT && flags == INHERITED) flags = MIXED;
        if (flags != MIXED) block->count = i + 1;
        if (it->action >= JUMP || (it->action == BRANCH && ++branches == MAX_BRANCHES)) return;
        address = it->next;
    }
}

/* Saving the flags is slow, and most code sets them before it reads them. Only read-only code
 * of this block's own mapping is trusted to go on doing so. */
static Bool may_read_flags(const Block *block, Addr address) {
    const NSegment *mapping = block->mapping;
    if (mapping->hasW) return True;
    Instruction it;
    for (UInt i = 0; i < MAX_LOOKAHEAD; i++) {
        if (address < mapping->start || address > mapping->end - MAX_DECODED_BYTES
            || !decode_instruction(address, &it) || it.form & FLAGS_IN || is_indirect(&it))
            return True;
        if (it.form & FLAGS_OUT) return False;
        address = destination_of(&it);
    }
    return True;
}

static Operand place_address(Residents *residents, const Instruction *it) {
    Operand address = it->rm;
    registers_save_stack_pointer(residents, 0);
    if (address.base != NO_REGISTER)
        address.base = registers_use(residents, address.base, True, False);
    if (address.index != NO_REGISTER)
        address.index = registers_use(residents, address.index, True, False);
    if (it->is_thread_local) {
        emit_load(R11, GUEST(guest_FS_CONST));
        address.index = R11;
        address.scale = 0;
    } else if (!fits_32_bits(address.displacement)) {
        emit_load_constant(R11, address.displacement);
        address = at(R11, 0);
    }
    return address;
}

/* The `rm` operand in the CPU's registers, loaded if it is read. */
static Operand place_rm(Residents *residents, const Instruction *it) {
    if (it->rm.is_memory) return place_address(residents, it);
    Operand rm = it->rm;
    rm.base = registers_use(residents, rm.base, !!(it->form & RM_IN), !!(it->form & RM_OUT));
    return rm;
}

static void copy_ordinary(Residents *residents, const Instruction *it) {
    UInt form = it->form;
    Operand reg = it->reg, rm = it->rm;
    if (form & RAX_IN) registers_use(residents, RAX, True, !!(form & RAX_OUT));
    if (form & RDX_IN_OUT) registers_use(residents, RDX, True, True);
    if (form & RCX_IN) registers_use(residents, RCX, True, False);
    if (form & REG_IN) reg.base = registers_use(residents, it->reg.base, True, False);
    if (form & (RM_IN | RM_OUT)) rm = place_rm(residents, it);
    if (form & REG_OUT) reg.base = registers_use(residents, it->reg.base, False, True);

    Opcode opcode = it->opcode;
    if (form & RM_IN_OPCODE) {
        opcode.code |= (rm.base & 7) + 4 * rm.is_high_byte;
        emit_opcode(opcode, rm.base >> 3);
    } else if (form & (RM_IN | RM_OUT)) {
        emit_with_operands(opcode, reg, rm);
    } else {
        emit_opcode(opcode, 0);
    }
    emit_number(it->immediate, it->immediate_bytes);
    if (form & FLAGS_OUT) residents->has_flags = True;
}

/* Moves the program's stack pointer by one word, and gives the register that holds it. */
static Int move_stack(Residents *residents, Int bytes) {
    if (bytes < 0) registers_save_stack_pointer(residents, RED_ZONE_BYTES + bytes);
    UInt lag_bytes = residents->stack_lag_bytes;
    Int sp = registers_use(residents, RSP, True, True);
    residents->stack_lag_bytes = lag_bytes + VG_MAX(-bytes, 0);
    emit_load_address(sp, at(sp, bytes));
    return sp;
}

static Operand pushed_word(Residents *residents) { return at(move_stack(residents, -8), 0); }

static Operand popped_word(Residents *residents) { return at(move_stack(residents, 8), -8); }

/* A register that holds the value of `rm`, even if the stack pointer then moves. */
static Int value_of_rm(Residents *residents, const Instruction *it) {
    Operand rm = place_rm(residents, it);
    if (!rm.is_memory && it->rm.base != RSP) return rm.base;
    emit_load(R11, rm);
    return R11;
}

static void copy_push(Residents *residents, const Instruction *it) {
    if (it->form & RM_IN) {
        Int value = value_of_rm(residents, it);
        emit_store(pushed_word(residents), value);
    } else {
        emit_store_constant(pushed_word(residents), it->immediate);
    }
}

static void copy_pop(Residents *residents, Int guest) {
    Operand word = popped_word(residents);
    emit_load(registers_use(residents, guest, False, True), word);
}

static void copy_leave(Residents *residents) {
    Int frame = registers_use(residents, RBP, True, False);
    emit_load(registers_use(residents, RSP, False, True), in_register(frame));
    copy_pop(residents, RBP);
}

static void emit_add(Operand counter, UInt amount) {
    STATIC_ASSERT(MAX_INSTRUCTIONS < 128);
    emit_with_operands((Opcode){0x83, REX_W}, in_register(0), counter);
    emit_number(amount, 1);
}

/* After this, every register of the CPU is free. */
static void settle(const Block *block, Residents *residents, UInt instructions_run) {
    registers_save_all(residents);
    emit_add(at(RBP, SHADOW_COUNT_OFFSET), instructions_run);
    Stretch *stretch = stretch_new(&block->extent, block->start, block->lengths, instructions_run);
    if (stretch) {
        emit_load_constant(RAX, (Addr)stretch);
        emit_add(at(RAX, offsetof(Stretch, runs)), 1);
        emit_store(at(NO_REGISTER, (Addr)&last_stretch), RAX);
    } else if (functions_are_counted()) {
        emit_load_constant(RAX, (Addr)&block->extent.function->instructions);
        emit_add(at(RAX, 0), instructions_run);
    }
}

static void emit_call_with_registers(void *helper) {
    emit_load(RDI, in_register(RBP));
    emit_load_constant(RAX, (Addr)helper);
    emit_with_operands((Opcode){0xFF}, in_register(2), in_register(RAX)); /* call */
}

/* Every loop has a jump that does not go forward, so the others skip their target's event check. */
static void go_to(const Block *block, Addr target) {
    const VexTranslateArgs *request = block->request;
    emit_store_constant(GUEST(guest_RIP), target);
    emit_chain(target > block->start ? request->disp_cp_chain_me_to_fastEP
                                     : request->disp_cp_chain_me_to_slowEP);
}

static void check_watermark(void *helper) {
    emit_load(RAX, GUEST(guest_RSP));
    emit_compare(RAX, at(NO_REGISTER, (Addr)&stack_watermark));
    UChar *if_not_above = emit_forward((Opcode){0x76}, 1); /* jbe */
    emit_call_with_registers(helper);
    emit_arrival(if_not_above, 1);
}

static void end_block(const Block *block, Residents *residents) {
    const Instruction *last = &block->instructions[block->count - 1];
    Action action = last->action;
    if (action == RETURN) emit_load(R11, popped_word(residents));
    if (is_indirect(last))
        emit_store(GUEST(guest_RIP), action == RETURN ? R11 : value_of_rm(residents, last));
    if (action == CALL) emit_store_constant(pushed_word(residents), last->next);
    Addr target = destination_of(last);
    if (!is_indirect(last) && !may_read_flags(block, target)) residents->has_flags = False;
    settle(block, residents, block->count);

    if (action == CALL) returns_expect(block->request, last->next);
    if (action == RETURN) {
        check_watermark(helper_for_return());
        returns_go_back();
    } else if (is_indirect(last)) {
        if (action == JUMP) check_watermark(stack_after_jump);
        emit_dispatch((UWord)block->request->disp_cp_xindir);
    } else {
        go_to(block, target);
    }
}

static void begin_block(const Block *block) {
    /* The event check, which hands the CPU back to the scheduler now and then. */
    emit_with_operands((Opcode){0xFF}, in_register(1), GUEST(host_EvC_COUNTER));  /* decl */
    emit_number(0x79 | 3 << 8, 2);                                                /* jns +3 */
    emit_with_operands((Opcode){0xFF}, in_register(4), GUEST(host_EvC_FAILADDR)); /* jmp */
    Function *function = block->extent.function;
    if (block->start != block->extent.start || !function_is_watched(function)) return;
    emit_load_constant(RSI, (Addr)function);
    emit_load_constant(RDX, (Addr)function->callee);
    emit_call_with_registers(helper_for_entry(function));
}

static void write_block(const Block *block) {
    SideExit exits[MAX_BRANCHES];
    UInt exit_count = 0;
    Residents residents = {0};
    begin_block(block);
    for (UInt i = 0; i < block->count; i++) {
        const Instruction *it = &block->instructions[i];
        registers_make_room(&residents);
        switch (it->action) {
        case ORDINARY: copy_ordinary(&residents, it); break;
        case PUSH: copy_push(&residents, it); break;
        case POP: copy_pop(&residents, it->rm.base); break;
        case LEAVE: copy_leave(&residents); break;
        case BRANCH:
            exits[exit_count++] =
                (SideExit){emit_forward((Opcode){0x0F80 | (it->opcode.code & 15)}, 4), residents,
                           i + 1, it->next + it->immediate};
            break;
        default: break;
        }
    }
    end_block(block, &residents);
    for (SideExit *exit = exits; exit < exits + exit_count; exit++) {
        emit_arrival(exit->after_branch, 4);
        if (!may_read_flags(block, exit->target)) exit->residents.has_flags = False;
        settle(block, &exit->residents, exit->instructions_run);
        go_to(block, exit->target);
    }
}

/* Redirected functions, and code that may be overwritten, need checks that only VEX adds. */
static Bool is_plain(const VexTranslateArgs *request) {
    VexRegisterUpdates precision = VexRegUpdSpAtMemAccess;
    return !request->preamble_function && request->disp_cp_xindir && !request->addProfInc
           && !request->needs_self_check(request->callback_opaque, &precision,
                                         request->guest_extents);
}

extern VexTranslateResult __real_LibVEX_Translate(VexTranslateArgs *request);

VexTranslateResult __wrap_LibVEX_Translate(VexTranslateArgs *request) {
    static Block block;
    block.request = request;
    block.start = request->guest_bytes_addr;
    block.extent = functions_find(block.start);
    read_block(&block);
    if (block.count == 0) return __real_LibVEX_Translate(request);
    UInt size_bytes = block.instructions[block.count - 1].next - block.start;
    *request->guest_extents =
        (VexGuestExtents){.base = {block.start}, .len = {size_bytes}, .n_used = 1};
    if (!is_plain(request)) return __real_LibVEX_Translate(request);

    if (options.pages) functions_note_pages(block.start, size_bytes);
    block.mapping = VG_(am_find_nsegment)(block.start);
    returns_start(request);
    emit_cursor = request->host_bytes;
    write_block(&block);
    *request->host_bytes_used = emit_cursor - request->host_bytes;
    return (VexTranslateResult){
        .status = VexTransOK, .offs_profInc = -1, .n_guest_instrs = block.count};
}
