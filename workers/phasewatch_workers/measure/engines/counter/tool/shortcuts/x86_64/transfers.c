/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Jumps, calls and returns from one copied block to another.
 *
 * A function's counter gets COUNT subtracted when the program comes to the function, and added
 * when it goes. So a jump within a function costs nothing.
 *
 * The CPU predicts a return only if it matches a real call. So a copied call pushes the program's
 * return address, and then makes a real call with RSP at a slot that the program's stack pointer
 * chooses. A return goes to what is in that slot. The code there checks that the program wanted to
 * come to it, so a wrong or stale slot costs only time. Meanwhile SCRATCH holds the stack pointer.
 *
 * An indirect jump or call goes through a table, to a chain of such checks. */
#include "shortcuts/x86_64/shortcut.h"
#include "stacks/stacks.h"

#define TARGET_BITS 16
#define HASH_FACTOR 0x9E3779B1U
#define RESTORE_STACK_BYTES 3

/* By the low bits of the stack pointer, as it is while the return address is on top. */
static const UChar *slots[1 << 16], *targets[1 << TARGET_BITS];
static struct {
    const UChar *counted_return, *plain_return, *other_return, *stale_slot;
    const UChar *jump_upwards, *jump_at_pause, *unknown_target;
} routines;

static void restore_stack(void) { emit_load(RSP, in_register(SCRATCH)); }

/* A call writes to the slot before the one at RSP. */
static void go_to_slot(Int sp_offset, Int slot_offset) {
    if (sp_offset) emit_load_address(SCRATCH, at(RSP, sp_offset));
    emit_with_operands((Opcode){0x0FB7}, SCRATCH,
                       in_register(sp_offset ? SCRATCH : RSP)); /* movzx */
    emit_load_address(SCRATCH, (Operand){True, NO_REGISTER, SCRATCH, 3, (Addr)&slots[slot_offset]});
    emit_with_operands((Opcode){0x87, REX_W}, SCRATCH, in_register(RSP)); /* xchg */
}

static void account(ULong *counter, UInt operation) {
    if (counter) emit_arithmetic(operation, emit_reach(counter), COUNT);
}

static void account_before(const Place *place, UInt operation, Addr next) {
    if (!place->counter) return;
    Bool are_flags_live = decode_may_read_flags(place->mapping, next);
    if (!are_flags_live) return account(place->counter, operation);
    if (!emit_is_near(place->counter)) {
        emit_park(True);
        account(place->counter, operation);
        return emit_unpark(True);
    }
    /* Neither `lea` nor `not` changes the flags, and a - b is ~(~a + b). */
    emit_load(SCRATCH, emit_reach(place->counter));
    if (operation == SUBTRACT) emit_with_operands((Opcode){0xF7, REX_W}, 2, in_register(SCRATCH));
    emit_load_address(SCRATCH, (Operand){True, SCRATCH, COUNT});
    if (operation == SUBTRACT) emit_with_operands((Opcode){0xF7, REX_W}, 2, in_register(SCRATCH));
    emit_store(emit_reach(place->counter), SCRATCH);
}

/* From parked code, with the target in SCRATCH. It moves the flags to memory. */
static Operand find_target(void) {
    emit_with_operands((Opcode){0x89}, RAX, GLOBAL(spills.flags));
    emit_with_operands((Opcode){0x69}, RAX, in_register(SCRATCH)); /* imul */
    emit_number(HASH_FACTOR, 4);
    emit_with_operands((Opcode){0xC1}, 5, in_register(RAX)); /* shr */
    emit_number(32 - TARGET_BITS, 1);
    return (Operand){True, NO_REGISTER, RAX, 3, (Addr)targets};
}

static void load_flags(void) { emit_with_operands((Opcode){0x8B}, RAX, GLOBAL(spills.flags)); }

static void jump_to_target(void) {
    Operand entry = find_target();
    emit_load(SCRATCH, in_register(RSP));
    emit_jump_through(entry);
}

static void return_through_slot(UInt popped) {
    go_to_slot(-(Int)(sizeof(Addr) + popped), 0);
    emit_number(0xC3, 1); /* ret */
}

/* If it is counted, SCRATCH points to the function's counter. */
static const UChar *emit_return(Bool is_counted, UInt popped) {
    const UChar *start = emit_cursor;
    emit_with_operands((Opcode){0x8F}, 0, GLOBAL(spills.target)); /* pop */
    if (popped) emit_load_address(RSP, at(RSP, popped));
    emit_park(True);
    if (is_counted) emit_arithmetic(ADD, at(SCRATCH, 0), COUNT);
    UChar *if_above = entries_if_above_watermark(NULL);
    return_through_slot(popped);
    emit_aim(if_above, emit_cursor);
    entries_leave(AFTER_RETURN);
    return_through_slot(popped);
    return start;
}

static void emit_return_routines(void) {
    routines.counted_return = emit_return(True, 0);
    routines.plain_return = emit_return(False, 0);
    routines.stale_slot = emit_cursor;
    restore_stack();
    routines.other_return = emit_cursor;
    emit_load(SCRATCH, GLOBAL(spills.target));
    jump_to_target();
}

static void emit_jump_routines(void) {
    routines.jump_upwards = emit_cursor;
    entries_leave(AFTER_JUMP);
    emit_test(COUNT);
    UChar *if_pause_is_due = emit_jump(IF_NOT_NEGATIVE, NULL);
    emit_load(SCRATCH, GLOBAL(spills.target));
    jump_to_target();
    emit_aim(if_pause_is_due, routines.jump_at_pause = emit_cursor);
    emit_exit(TO_INDIRECT_PAUSE, 0, NULL, True);

    routines.unknown_target = emit_cursor;
    restore_stack();
    load_flags();
    emit_exit(TO_INDIRECT, 0, NULL, True);
}

void transfers_forget(void) {
    for (UInt i = 0; i < COUNT_OF(slots); i++) slots[i] = routines.stale_slot;
    for (UInt i = 0; i < COUNT_OF(targets); i++) targets[i] = routines.unknown_target;
}

void transfers_start(void) {
    emit_return_routines();
    emit_jump_routines();
    transfers_forget();
}

Bool transfer_stays_within(const Place *place, Addr target) {
    if (place->is_generated) return target >= place->mapping->start && target <= place->mapping->end;
    return target >= VG_MAX(place->extent.start, place->mapping->start)
           && target < place->extent.end;
}

/* Until the target has code, the jump goes to an exit that asks for it. */
static void jump(UInt condition, ExitReason reason, Addr target) {
    const Block *block = cache_find(target);
    if (block && condition != CALLING && reason == TO_BLOCK)
        return (void)emit_jump(condition, block->code);
    if (block && block->entrance)
        return (void)emit_jump(condition,
                               block->entrance + (condition == CALLING ? 0 : RESTORE_STACK_BYTES));
    UChar *jump_end = emit_jump(condition, NULL);
    Bool is_cold = cache_is_writing_cold();
    if (!is_cold) cache_switch_areas();
    emit_aim(jump_end, emit_cursor);
    if (condition == CALLING) restore_stack();
    emit_exit(reason, target, jump_end, False);
    if (!is_cold) cache_switch_areas();
}

void transfer_directly(const Place *place, UInt condition, Addr target) {
    if (!functions_are_counted() || transfer_stays_within(place, target))
        return jump(condition, TO_BLOCK, target);
    if (condition != ALWAYS) {
        UChar *jump_end = emit_jump(condition, NULL);
        cache_switch_areas();
        emit_aim(jump_end, emit_cursor);
    }
    account_before(place, ADD, target);
    jump(ALWAYS, TO_ENTRANCE, target);
    if (condition != ALWAYS) cache_switch_areas();
}

static void push_constant(Addr value) {
    emit_number(0x68, 1);
    emit_number(value, 4);
    if (fits_32_bits(value)) return;
    emit_with_operands((Opcode){0xC7}, 0, at(RSP, 4)); /* mov */
    emit_number(value >> 32, 4);
}

static void leave_for_target(const Place *place) {
    emit_store(GLOBAL(spills.target), SCRATCH);
    emit_park(True);
    if (!place->counter) return;
    Operand counter = emit_reach(place->counter);
    emit_arithmetic(ADD, counter, COUNT);
    if (counter.base == SCRATCH) emit_load(SCRATCH, GLOBAL(spills.target));
}

void transfer_call(const Place *place, const Instruction *it) {
    if (it->is_indirect) copy_load_target(it);
    push_constant(it->next);
    if (it->is_indirect) {
        leave_for_target(place);
        Operand entry = find_target();
        go_to_slot(0, 1);
        emit_call_through(entry);
    } else {
        account_before(place, ADD, it->target);
        go_to_slot(0, 1);
        jump(CALLING, TO_ENTRANCE, it->target);
    }
    restore_stack();
    emit_compare_with(GLOBAL(spills.target), it->next);
    emit_jump(IF_NOT_EQUAL, routines.other_return);
    account(place->counter, SUBTRACT);
    emit_unpark(decode_may_read_flags(place->mapping, it->next));
}

/* longjmp and the unwinder end in an indirect jump. */
void transfer_indirectly(const Place *place, const Instruction *it) {
    copy_load_target(it);
    leave_for_target(place);
    entries_if_above_watermark(routines.jump_upwards);
    emit_test(COUNT);
    emit_jump(IF_NOT_NEGATIVE, routines.jump_at_pause);
    jump_to_target();
}

void transfer_return(const Place *place, const Instruction *it) {
    if (place->counter) emit_load_constant(SCRATCH, (Addr)place->counter);
    if (it->popped) emit_return(place->counter != NULL, it->popped);
    else emit_jump(ALWAYS, place->counter ? routines.counted_return : routines.plain_return);
}

/* What has just been written runs on into the block. */
static Block *go_on_to(Addr target) {
    Block *block = cache_find(target);
    if (block) emit_jump(ALWAYS, block->code);
    return block ?: copy_block_at(target);
}

static Block *add_entrance(Addr target) {
    UChar *entrance = emit_cursor;
    Place place = copy_place_of(target);
    restore_stack();
    account_before(&place, SUBTRACT, target);
    Block *block = go_on_to(target);
    block->entrance = entrance;
    return block;
}

Block *transfers_link(ExitReason reason, Addr target, UChar *jump_end) {
    Block *block = cache_find(target);
    UChar opcode = jump_end[-JUMP_BYTES];
    Bool is_call = opcode == 0xE8, is_last = jump_end == emit_cursor && opcode == 0xE9;
    if (reason == TO_BLOCK && !block && is_last) {
        emit_cursor -= JUMP_BYTES;
        return copy_block_at(target);
    }
    if (reason == TO_BLOCK) block = copy_block_at(target);
    else if (!block || !block->entrance) block = add_entrance(target);
    emit_aim(jump_end, reason == TO_BLOCK ? block->code
                                          : block->entrance + (is_call ? 0 : RESTORE_STACK_BYTES));
    return block;
}

Block *transfers_add_indirect(Addr target) {
    const UChar **entry = &targets[(UInt)target * HASH_FACTOR >> (32 - TARGET_BITS)],
                *earlier = *entry;
    Place place = copy_place_of(target);
    Bool are_flags_live = decode_may_read_flags(place.mapping, target);
    *entry = emit_cursor;
    restore_stack();
    if (fits_32_bits(target)) {
        emit_compare_with(GLOBAL(spills.target), target);
    } else {
        emit_load_constant(RAX, target); /* The next check needs SCRATCH as it is. */
        emit_arithmetic(COMPARE, GLOBAL(spills.target), RAX);
    }
    emit_jump(IF_NOT_EQUAL, earlier);
    account(place.counter, SUBTRACT);
    if (are_flags_live) load_flags();
    emit_unpark(are_flags_live);
    return go_on_to(target);
}
