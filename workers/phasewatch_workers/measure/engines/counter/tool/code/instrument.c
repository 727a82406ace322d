/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The code that is added to each block of the program. Most blocks get only inline adds;
 * a helper is called where a phase or an allocator call begins or ends. */
#include "calls/calls.h"
#include "code/code.h"
#include "phases/phases.h"
#include "repeat/repeat.h"
#include "stacks/stacks.h"

#include "pub_tool_machine.h"

/* Instructions of one function that are passed but not yet added. */
typedef struct {
    Extent extent;
    Addr start, end;
    UInt count;
    UChar lengths[128];
} Passed;

static IRExpr *bind(IRSB *block, IRType type, IRExpr *value) {
    IRTemp name = newIRTemp(block->tyenv, type);
    addStmtToIRSB(block, IRStmt_WrTmp(name, value));
    return IRExpr_RdTmp(name);
}

static IRExpr *load(IRSB *block, IRExpr *address) {
    return bind(block, Ity_I64, IRExpr_Load(Iend_LE, Ity_I64, address));
}

static IRExpr *stack_pointer(IRSB *block) {
    return bind(block, Ity_I64, IRExpr_Get(OFFSET_OF(STACK_POINTER), Ity_I64));
}

static IRExpr *word_of(IRSB *block, IROp operation, IRExpr *left, IRExpr *right) {
    return bind(block, Ity_I64, IRExpr_Binop(operation, left, right));
}

static void add_to(IRSB *block, void *counter, IRExpr *amount) {
    IRExpr *address = bind(block, Ity_I64, mkIRExpr_HWord((HWord)counter));
    IRExpr *sum = word_of(block, Iop_Add64, load(block, address), amount);
    addStmtToIRSB(block, IRStmt_Store(Iend_LE, address, sum));
}

static void add_counts(IRSB *block, Passed *passed, IRExpr *instructions, IRExpr *runs) {
    IRExpr *count = bind(block, Ity_I64, IRExpr_Get(SHADOW_COUNT_OFFSET, Ity_I64));
    IRExpr *sum = word_of(block, Iop_Add64, count, instructions);
    addStmtToIRSB(block, IRStmt_Put(SHADOW_COUNT_OFFSET, sum));
    UChar *flag = reach_flag(&passed->extent, passed->start, passed->end);
    if (flag)
        addStmtToIRSB(block, IRStmt_Store(Iend_LE, mkIRExpr_HWord((HWord)flag),
                                          IRExpr_Const(IRConst_U8(1))));
    Stretch *stretch = stretch_new(&passed->extent, passed->start, passed->lengths, passed->count);
    if (stretch) {
        add_to(block, &stretch->runs, runs);
        addStmtToIRSB(block, IRStmt_Store(Iend_LE, mkIRExpr_HWord((HWord)&last_stretch),
                                          mkIRExpr_HWord((HWord)stretch)));
    } else if (functions_are_counted()) {
        add_to(block, &passed->extent.function->instructions, instructions);
    }
    passed->count = 0;
}

static void add_passed(IRSB *block, Passed *passed) {
    if (passed->count) add_counts(block, passed, mkIRExpr_HWord(passed->count), mkIRExpr_HWord(1));
}

static IRExpr *if_zero(IRSB *block, IRExpr *value, ULong then, IRExpr *otherwise) {
    IRExpr *is_zero = bind(block, Ity_I1, IRExpr_Binop(Iop_CmpEQ64, value, mkIRExpr_HWord(0)));
    return bind(block, Ity_I64, IRExpr_ITE(is_zero, mkIRExpr_HWord(then), otherwise));
}

/* VEX runs the instruction again for each turn, and once more when none is left. */
static void add_repeat(IRSB *block, Passed *passed, Int shift) {
    IRExpr *left = bind(block, Ity_I64, IRExpr_Get(OFFSET_OF(REPEAT_REGISTER), Ity_I64));
    IRExpr *odd = word_of(block, Iop_And64, left, mkIRExpr_HWord((1 << shift) - 1));
    IRExpr *of_turn = if_zero(block, odd, 1, mkIRExpr_HWord(0));
    IRExpr *cost = if_zero(block, left, REPEAT_START_COST, of_turn);
    add_counts(block, passed, cost, cost);
    add_to(block, &repeat_discount, word_of(block, Iop_Sub64, mkIRExpr_HWord(1), cost));
}

/* Helpers read the registers in place: arguments would be computed even for a call not made. */
static IRDirty *call_with_registers(const HChar *name, void *helper, IRExpr **arguments) {
    IRDirty *call = new_helper_call(name, helper, arguments);
    call->nFxState = 1;
    VG_(memset)(&call->fxState, 0, sizeof call->fxState);
    call->fxState[0].fx = Ifx_Read;
    call->fxState[0].size = SHADOW_COUNT_OFFSET + sizeof(ULong);
    return call;
}

static void add_entry(IRSB *block, const Function *function) {
    if (!function_is_watched(function)) return;
    IRExpr **arguments = mkIRExprVec_2(IRExpr_GSPTR(), mkIRExpr_HWord((HWord)function));
    addStmtToIRSB(block, IRStmt_Dirty(call_with_registers("enter", stack_enter, arguments)));
}

static void add_watermark_check(IRSB *block, const HChar *name, void *helper) {
    IRExpr *sp = stack_pointer(block);
    IRDirty *call = call_with_registers(name, helper, mkIRExprVec_1(IRExpr_GSPTR()));
    IRExpr *watermark = load(block, mkIRExpr_HWord((HWord)&stack_watermark));
    call->guard = bind(block, Ity_I1, IRExpr_Binop(Iop_CmpLT64U, watermark, sp));
    addStmtToIRSB(block, IRStmt_Dirty(call));
}

static void add_switch(IRSB *block, IRExpr *from, IRExpr *to, const Function *function) {
    IRExpr *is_sure = mkIRExpr_HWord(function->role == SWITCHES_STACKS);
    IRExpr **arguments = mkIRExprVec_4(IRExpr_GSPTR(), from, to, is_sure);
    addStmtToIRSB(block, IRStmt_Dirty(call_with_registers("switch", switch_after_load, arguments)));
}

ULong read_cycles(void) { return clock_is_steady ? steady_now_ns() : real_cycles(); }

/* VEX carries out these instructions by calling functions of its own. */
static void take_out_chance(IRDirty *call) {
    static const struct {
        const HChar *name;
        void *helper;
    } HELPERS[] = CHANCE_HELPERS;
    for (UInt i = 0; i < COUNT_OF(HELPERS); i++)
        if (VG_(strcmp)(call->cee->name, HELPERS[i].name) == 0)
            call->cee = mkIRCallee(0, HELPERS[i].name, HELPERS[i].helper);
}

IRSB *instrument_block(VgCallbackClosure *closure, IRSB *in, const VexGuestLayout *layout,
                       const VexGuestExtents *extents, const VexArchInfo *host,
                       IRType guest_word, IRType host_word) {
    IRSB *out = deepCopyIRSBExceptStmts(in);
    Passed passed = {0};
    Extent extent = {0};
    Addr address = 0, next_address = 0;
    IRExpr *sp_before_switch = NULL;
    for (Int i = 0; i < in->stmts_used; i++) {
        IRStmt *statement = in->stmts[i];
        if (statement->tag == Ist_NoOp) continue;
        /* An alignment check is a fault like any other, which is not worth an add of its own. */
        if (statement->tag == Ist_Exit && statement->Ist.Exit.jk != Ijk_SigSEGV)
            add_passed(out, &passed);
        if (statement->tag == Ist_Dirty && options.seed)
            take_out_chance(statement->Ist.Dirty.details);
        addStmtToIRSB(out, statement);
        if (sp_before_switch && statement->tag == Ist_Put
            && statement->Ist.Put.offset == OFFSET_OF(STACK_POINTER)) {
            add_passed(out, &passed);
            add_switch(out, sp_before_switch, statement->Ist.Put.data, extent.function);
            sp_before_switch = NULL;
        }
        if (statement->tag != Ist_IMark) continue;

        address = statement->Ist.IMark.addr;
        /* VEX unrolls a loop, so the next instruction need not be the one that follows. */
        if (extent.function && extent.function->has_lines && address != next_address)
            add_passed(out, &passed);
        next_address = address + statement->Ist.IMark.len;
        if (address < extent.start || address >= extent.end) {
            add_passed(out, &passed);
            passed.extent = extent = functions_find(address);
        }
        if (address == extent.start) add_entry(out, extent.function);
        if (options.pages) functions_note_pages(address, statement->Ist.IMark.len);
        Int shift = statement->Ist.IMark.len ? repeat_shift(address) : NO_REPEAT;
        if (passed.count == sizeof passed.lengths || shift != NO_REPEAT) add_passed(out, &passed);
        if (passed.count == 0) passed.start = address;
        passed.end = VG_MAX(passed.count ? passed.end : 0, next_address);
        passed.lengths[passed.count++] = statement->Ist.IMark.len;
        if (shift != NO_REPEAT) add_repeat(out, &passed, shift);
        if (!sp_before_switch && instruction_may_switch_stacks(address))
            sp_before_switch = stack_pointer(out);
    }
    add_passed(out, &passed);
    if (in->jumpkind == Ijk_Yield)
        addStmtToIRSB(out, IRStmt_Store(Iend_LE, mkIRExpr_HWord((HWord)&turns_spin_seen),
                                        mkIRExpr_HWord(1)));
    /* longjmp and the unwinder end in an indirect jump. */
    if (in->jumpkind == Ijk_Ret)
        add_watermark_check(out, "after_return", stack_after_return);
    else if (in->jumpkind == Ijk_Boring && in->next->tag != Iex_Const)
        add_watermark_check(out, "after_jump",
                            jump_leaves_frames(address) ? stack_after_jump : stack_after_tail_jump);
    return out;
}
