/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The code that is added to each block of the program. Most blocks get only inline adds;
 * a helper is called where a phase or an allocator call begins or ends. */
#include "counter.h"

#include "pub_tool_machine.h"

/* Instructions of one function that are passed but not yet added. */
typedef struct {
    Function *function;
    ULong instructions;
} Stretch;

static IRExpr *bind(IRSB *block, IRType type, IRExpr *value) {
    IRTemp name = newIRTemp(block->tyenv, type);
    addStmtToIRSB(block, IRStmt_WrTmp(name, value));
    return IRExpr_RdTmp(name);
}

static IRExpr *load(IRSB *block, IRExpr *address) {
    return bind(block, Ity_I64, IRExpr_Load(Iend_LE, Ity_I64, address));
}

static IRExpr *plus(IRSB *block, IRExpr *value, ULong amount) {
    return bind(block, Ity_I64, IRExpr_Binop(Iop_Add64, value, mkIRExpr_HWord(amount)));
}

static void add_stretch(IRSB *block, Stretch *stretch) {
    if (stretch->instructions == 0) return;
    IRExpr *count = bind(block, Ity_I64, IRExpr_Get(SHADOW_COUNT_OFFSET, Ity_I64));
    count = plus(block, count, stretch->instructions);
    addStmtToIRSB(block, IRStmt_Put(SHADOW_COUNT_OFFSET, count));
    if (options.functions) {
        IRExpr *own = bind(block, Ity_I64, mkIRExpr_HWord((HWord)&stretch->function->instructions));
        IRExpr *sum = plus(block, load(block, own), stretch->instructions);
        addStmtToIRSB(block, IRStmt_Store(Iend_LE, own, sum));
    }
    stretch->instructions = 0;
}

/* Helpers read the registers in place: arguments would be computed even for a call not made. */
static IRDirty *call_with_registers(const HChar *name, void *helper, IRExpr **arguments) {
    IRDirty *call = unsafeIRDirty_0_N(0, name, VG_(fnptr_to_fnentry)(helper), arguments);
    call->nFxState = 1;
    VG_(memset)(&call->fxState, 0, sizeof call->fxState);
    call->fxState[0].fx = Ifx_Read;
    call->fxState[0].size = SHADOW_COUNT_OFFSET + sizeof(ULong);
    return call;
}

static void add_entry(IRSB *block, const Function *function) {
    if (!function_is_watched(function)) return;
    IRExpr **arguments = mkIRExprVec_2(IRExpr_GSPTR(), mkIRExpr_HWord((HWord)function));
    addStmtToIRSB(block, IRStmt_Dirty(call_with_registers("stack_enter", stack_enter, arguments)));
}

static void add_watermark_check(IRSB *block, const HChar *name, void *helper) {
    IRExpr *sp = bind(block, Ity_I64, IRExpr_Get(offsetof(Registers, guest_RSP), Ity_I64));
    IRDirty *call = call_with_registers(name, helper, mkIRExprVec_1(IRExpr_GSPTR()));
    IRExpr *watermark = load(block, mkIRExpr_HWord((HWord)&stack_watermark));
    call->guard = bind(block, Ity_I1, IRExpr_Binop(Iop_CmpLT64U, watermark, sp));
    addStmtToIRSB(block, IRStmt_Dirty(call));
}

IRSB *instrument_block(VgCallbackClosure *closure, IRSB *in, const VexGuestLayout *layout,
                       const VexGuestExtents *extents, const VexArchInfo *host,
                       IRType guest_word, IRType host_word) {
    IRSB *out = deepCopyIRSBExceptStmts(in);
    Stretch stretch = {0};
    Extent extent = {0};
    for (Int i = 0; i < in->stmts_used; i++) {
        IRStmt *statement = in->stmts[i];
        if (statement->tag == Ist_NoOp) continue;
        /* An alignment check is a fault like any other, which is not worth an add of its own. */
        if (statement->tag == Ist_Exit && statement->Ist.Exit.jk != Ijk_SigSEGV)
            add_stretch(out, &stretch);
        addStmtToIRSB(out, statement);
        if (statement->tag != Ist_IMark) continue;

        Addr address = statement->Ist.IMark.addr;
        if (address < extent.start || address >= extent.end) {
            add_stretch(out, &stretch);
            extent = functions_find(address);
            stretch.function = extent.function;
        }
        if (address == extent.start) add_entry(out, extent.function);
        if (options.pages) functions_note_pages(address, statement->Ist.IMark.len);
        stretch.instructions++;
    }
    add_stretch(out, &stretch);
    /* longjmp and the unwinder end in an indirect jump. */
    if (in->jumpkind == Ijk_Ret)
        add_watermark_check(out, "stack_after_return", stack_after_return);
    else if (in->jumpkind == Ijk_Boring && in->next->tag != Iex_Const)
        add_watermark_check(out, "stack_after_jump", stack_after_jump);
    return out;
}
