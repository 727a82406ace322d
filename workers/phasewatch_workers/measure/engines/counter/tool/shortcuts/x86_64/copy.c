/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Translating the program by copying its instructions.
 *
 * VEX, Valgrind's translator, turns each block into its own language, optimises that and compiles
 * it again. A counter needs none of this: the instructions can run as they are, on the program's
 * own registers, flags and stack, with one add before each block. transfers.c joins the copies to
 * each other, and crossing.c leaves them for C, or for VEX at an unknown instruction.
 *
 * What instrument.c adds to VEX's blocks is added here too, and the two must count the same. */
#include "calls/calls.h"
#include "code/code.h"
#include "phases/phases.h"
#include "shortcuts/x86_64/shortcut.h"

#define MAX_INSTRUCTIONS 100 /* of a block, so that its count fits in a byte */
/* A block that writes to its own later instructions still runs the old ones. So those of generated
 * code are no longer than VEX's, and like them end at a `rep`. */
#define MAX_GENERATED_INSTRUCTIONS 50
/* The blocks that follow one are copied along with it, in the hope that they will run. */
#define MAX_BLOCKS_AT_ONCE 3

typedef struct {
    Instruction instructions[MAX_INSTRUCTIONS];
    UChar lengths[MAX_INSTRUCTIONS];
    UInt count;
} Reading;

Bool copy_is_possible(const NSegment *mapping) {
    return holds_files_code(mapping) || holds_generated_code(mapping);
}

/* All generated code has one counter, so that a new copy can take over the ways into an old one. */
Place copy_place_of(Addr address) {
    const NSegment *mapping = VG_(am_find_nsegment)(address);
    Place place = {.is_generated = !holds_files_code(mapping)};
    Bool is_code = copy_is_possible(mapping);
    if (is_code) place.extent = functions_find(address);
    Function *function = place.is_generated ? functions_unknown_generated() : place.extent.function;
    if (functions_are_counted() && !function->has_lines) place.counter = &function->instructions;
    /* Finding the function may have mapped memory, which moves the table of mappings. */
    if (is_code) place.mapping = VG_(am_find_nsegment)(address);
    return place;
}

static Bool is_same_page(Addr one, Addr other) { return (one ^ other) >> PAGE_SHIFT_BITS == 0; }

/* What is copied ahead stays in the function and on the page of `first`, which does run. So it
 * makes no function or page seem to have run. */
static void read_block(const Place *place, Addr first, Addr address, Reading *reading) {
    UInt most = place->is_generated ? MAX_GENERATED_INSTRUCTIONS : MAX_INSTRUCTIONS;
    for (reading->count = 0; reading->count < most;) {
        Instruction *it = &reading->instructions[reading->count];
        if (address >= place->extent.end || address > place->mapping->end - MAX_DECODED_BYTES
            || !is_same_page(first, address) || !decode_instruction(address, it)
            || (address != first && !is_same_page(first, it->next - 1))
            || (it->action == REPEAT && place->extent.function->has_lines))
            return;
        reading->lengths[reading->count++] = it->next - address;
        if (it->action >= BRANCH || instruction_may_switch_stacks(address)
            || (it->action == REPEAT && place->is_generated))
            return;
        address = it->next;
    }
}

static Bool names(const Instruction *it, Int number) { return it->named >> number & 1; }

static UInt stolen_in(const Instruction *it) { return it->named & (1 << SCRATCH | 1 << COUNT); }

static void return_stolen(UInt which) {
    if (which >> COUNT & 1) emit_store(GLOBAL(spills.count), COUNT);
    for (Int stolen = SCRATCH; stolen <= COUNT; stolen++)
        if (which >> stolen & 1) emit_load(stolen, GLOBAL(spills.stolen[stolen - SCRATCH]));
}

static void steal_again(UInt *lent) {
    for (Int stolen = SCRATCH; stolen <= COUNT; stolen++)
        if (*lent >> stolen & 1) emit_store(GLOBAL(spills.stolen[stolen - SCRATCH]), stolen);
    if (*lent >> COUNT & 1) emit_load(COUNT, GLOBAL(spills.count));
    *lent = 0;
}

Int copy_borrowed_by(const Instruction *it) {
    if (!it->is_relative || fits_32_bits(it->rm.displacement)) return NO_REGISTER;
    return !names(it, RSI) ? RSI : !names(it, RDI) ? RDI : RBX;
}

/* The copy is elsewhere, so its address is written out, or put in a register if it is too far. */
static void copy_relative(const Instruction *it) {
    enum { SIB_FOLLOWS = 4, NO_BASE_OR_INDEX = 0x25, MODRM_AND_DISPLACEMENT_BYTES = 5 };
    const UChar *modrm = (const UChar *)it->start + it->modrm_offset;
    const UChar *immediate = modrm + MODRM_AND_DISPLACEMENT_BYTES;
    Int borrowed = copy_borrowed_by(it);
    if (borrowed != NO_REGISTER) {
        emit_store(GLOBAL(spills.rax), borrowed);
        emit_load_constant(borrowed, it->rm.displacement);
    }
    emit_bytes((const void *)it->start, it->modrm_offset);
    if (borrowed != NO_REGISTER) {
        emit_number((*modrm & 0x38) | borrowed, 1);
    } else {
        emit_number((*modrm & 0x38) | SIB_FOLLOWS | NO_BASE_OR_INDEX << 8, 2);
        emit_number(it->rm.displacement, 4);
    }
    emit_bytes(immediate, it->next - (Addr)immediate);
    if (borrowed != NO_REGISTER) emit_load(borrowed, GLOBAL(spills.rax));
}

/* Its block has counted one instruction for it already. */
static void count_repeat(const Instruction *it) {
    emit_park(True);
    emit_load(SCRATCH, in_register(RCX));
    emit_with_operands((Opcode){0xC1, REX_W}, 5, in_register(SCRATCH)); /* shr */
    emit_number(repeat_shift(it->start), 1);
    emit_load_address(SCRATCH, at(SCRATCH, REPEAT_START_COST - 1));
    emit_arithmetic(ADD, in_register(COUNT), SCRATCH);
    emit_arithmetic(SUBTRACT, in_register(SCRATCH), RCX);
    emit_arithmetic(SUBTRACT, GLOBAL(repeat_discount), SCRATCH);
    emit_unpark(True);
}

void copy_ordinary(const Instruction *it, UInt *lent) {
    if (it->action == NOTHING) return;
    if (it->action == REPEAT) {
        steal_again(lent);
        count_repeat(it);
    }
    return_stolen(stolen_in(it) & ~*lent);
    *lent |= stolen_in(it);
    if (it->is_relative) copy_relative(it);
    else emit_bytes((const void *)it->start, it->next - it->start);
}

void copy_load_target(const Instruction *it) {
    Operand source = it->rm;
    return_stolen(stolen_in(it));
    if (copy_borrowed_by(it) != NO_REGISTER) {
        emit_load_constant(SCRATCH, source.displacement);
        source = at(SCRATCH, 0);
    }
    emit_with_operands((Opcode){0x8B, REX_W, it->is_thread_local ? FS_PREFIX : 0}, SCRATCH, source);
    if (names(it, COUNT)) emit_load(COUNT, GLOBAL(spills.count));
}

/* Now and then the core must get to switch threads and deliver signals. Every loop goes back. */
static void check_for_pause(Addr address, Bool is_parked) {
    emit_test(COUNT);
    UChar *jump_end = emit_jump(IF_NOT_NEGATIVE, NULL);
    cache_switch_areas();
    emit_aim(jump_end, emit_cursor);
    emit_exit(TO_PAUSE, address, NULL, is_parked);
    cache_switch_areas();
}

/* A jump to a library's function goes back to a stub, whose indirect jump checks anyway. */
static Bool may_loop(const Place *place, const Instruction *it) {
    Instruction first;
    if ((it->action != BRANCH && it->action != JUMP) || it->is_indirect || it->target > it->start)
        return False;
    return place->is_generated || it->target < place->mapping->start || place->mapping->hasW
           || !decode_instruction(it->target, &first) || first.action != JUMP || !first.is_indirect;
}

static void count_stretch(const Place *place, const Instruction *last, Stretch *stretch) {
    emit_load_constant(SCRATCH, (Addr)stretch);
    emit_with_operands((Opcode){0xFF, REX_W}, 0, at(SCRATCH, offsetof(Stretch, runs))); /* inc */
    Bool enters_no_function = last->action == BRANCH && last->target != place->extent.start
                              && transfer_stays_within(place, last->target)
                              && last->next < place->extent.end;
    if (!enters_no_function) emit_store(GLOBAL(last_stretch), SCRATCH);
}

/* Of generated code, only this block is known to be as it was. */
static Bool may_read_flags(const Place *place, const Reading *reading) {
    if (!place->is_generated)
        return decode_may_read_flags(place->mapping, reading->instructions[0].start);
    UInt i = 0;
    while (i + 1 < reading->count && reading->instructions[i].flag_use == KEEPS_FLAGS) i++;
    return reading->instructions[i].flag_use != REPLACES_FLAGS;
}

static void begin_block(const Place *place, const Reading *reading) {
    const Instruction *last = &reading->instructions[reading->count - 1];
    const Function *function = place->extent.function;
    Addr start = reading->instructions[0].start;
    Bool loops = may_loop(place, last);
    Bool is_watched = start == place->extent.start && function_is_watched(function);
    Stretch *stretch = stretch_new(&place->extent, start, reading->lengths, reading->count);
    if (loops || is_watched || stretch || place->is_generated) {
        Bool are_flags_live = may_read_flags(place, reading);
        Bool parks = are_flags_live || place->is_generated;
        /* What has taken the place of generated code may read them. */
        if (parks) emit_park(True);
        if (place->is_generated) generated_check(start, last->next);
        if (loops) check_for_pause(start, parks);
        if (is_watched) entries_enter(function, parks);
        if (stretch) count_stretch(place, last, stretch);
        if (parks) emit_unpark(are_flags_live);
    }
    emit_load_address(COUNT, at(COUNT, reading->count));
}

static void copy_body(const Place *place, const Reading *reading) {
    UInt lent = 0;
    Bool switches = False;
    for (const Instruction *it = reading->instructions;
         it < reading->instructions + reading->count && it->action < BRANCH; it++) {
        /* This ends its block. */
        switches = it == reading->instructions + reading->count - 1
                   && instruction_may_switch_stacks(it->start);
        if (switches) emit_store(GLOBAL(spills.target), RSP);
        copy_ordinary(it, &lent);
    }
    steal_again(&lent);
    if (!switches) return;
    emit_park(True);
    emit_helper_call(AFTER_SWITCH, place->extent.function);
    emit_unpark(True);
}

/* Whether the program may go on to the instruction after it. */
static Bool end_block(const Place *place, const Instruction *it) {
    if (it->action == RETURN) transfer_return(place, it);
    else if (it->action == CALL) transfer_call(place, it);
    else if (it->is_indirect) transfer_indirectly(place, it);
    else if (it->action == JUMP) transfer_directly(place, ALWAYS, it->target);
    else if (it->action == BRANCH) transfer_directly(place, it->condition, it->target);
    return it->action != RETURN && it->action != JUMP;
}

static Block *add_block(const Place *place, Addr address) {
    Block *block = cache_add(address);
    block->counter = place->counter;
    block->is_generated = place->is_generated;
    return block;
}

/* A block that is copied ahead may never run, so it has to tell. */
static void note_reach(const Place *place, Addr start, Addr end, Bool is_ahead) {
    UChar *flag = reach_flag(&place->extent, start, end);
    if (!flag) return;
    *flag |= !is_ahead;
    if (!is_ahead) return;
    emit_with_operands((Opcode){0xC6}, 0, GLOBAL(*flag)); /* mov */
    emit_number(1, 1);
}

static void copy_blocks(const Place *place, Reading *reading) {
    Addr first = reading->instructions[0].start, address = first;
    if (options.pages) functions_note_pages(first, reading->lengths[0]);
    for (UInt copied = 1; reading->count; copied++) {
        Block *block = add_block(place, address);
        const Instruction *last = &reading->instructions[reading->count - 1];
        block->count = reading->count;
        note_reach(place, address, last->next, copied > 1);
        begin_block(place, reading);
        block->first_copy_offset = emit_cursor - block->code;
        copy_body(place, reading);
        if (!end_block(place, last)) return;
        address = last->next;
        if (copied == MAX_BLOCKS_AT_ONCE || cache_find(address)) break;
        read_block(place, first, address, reading);
    }
    transfer_directly(place, ALWAYS, address);
}

Block *copy_block_at(Addr address) {
    static Reading reading;
    static NSegment mapping;
    Block *block = cache_find(address);
    if (block && !block->is_outdated) return block;
    Place place = copy_place_of(address);
    if (place.mapping) {
        mapping = *place.mapping;
        place.mapping = &mapping;
        read_block(&place, address, address, &reading);
    }
    if (place.mapping && reading.count) {
        copy_blocks(&place, &reading);
    } else {
        add_block(&place, address);
        emit_exit(TO_VEX, address, NULL, False);
    }
    return cache_find(address);
}
