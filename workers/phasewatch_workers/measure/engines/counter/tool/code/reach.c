/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which of the compiler's own code ran at all. Each straight piece has a flag, which it sets. */
#include "code/code.h"

#include "pub_tool_libcprint.h"

#define MAX_FLAGS (1 << 23)
#define RANGES_A_LINE 100

typedef struct {
    const HChar *path;
    Addr start, end; /* as linked */
    UChar *flag;
} Piece;

/* Static, so that an instruction can name a flag by a short address. */
static UChar flags[MAX_FLAGS];
static XArray *pieces;

static XArray *new_list(void) {
    return VG_(newXA)(VG_(malloc), "counter.reach", VG_(free), sizeof(Piece));
}

UChar *reach_flag(const Extent *extent, Addr start, Addr end) {
    if (!extent->function->notes_reach) return NULL;
    if (!pieces) pieces = new_list();
    /* Pieces that share a flag seem to have run more, never less. */
    UChar *flag = &flags[VG_(sizeXA)(pieces) % MAX_FLAGS];
    Piece piece = {extent->function->path, start - extent->bias, end - extent->bias, flag};
    VG_(addToXA)(pieces, &piece);
    return flag;
}

void reach_forget(void) {
    if (pieces) VG_(memset)(flags, 0, VG_MIN(VG_(sizeXA)(pieces), MAX_FLAGS));
}

static Int compare_pieces(const void *first, const void *second) {
    const Piece *one = first, *other = second;
    if (one->path != other->path) return one->path < other->path ? -1 : 1;
    return one->start < other->start ? -1 : one->start > other->start;
}

static XArray *pieces_that_ran(void) {
    XArray *ran = new_list();
    for (Word i = 0; pieces && i < VG_(sizeXA)(pieces); i++) {
        const Piece *piece = VG_(indexXA)(pieces, i);
        if (*piece->flag) VG_(addToXA)(ran, piece);
    }
    VG_(setCmpFnXA)(ran, compare_pieces);
    VG_(sortXA)(ran);
    return ran;
}

void reach_report(void) {
    XArray *ran = pieces_that_ran();
    HChar ranges[RANGES_A_LINE * 36];
    UInt length = 0, count = 0;
    for (Word i = 0; i < VG_(sizeXA)(ran); i++) {
        Piece *piece = VG_(indexXA)(ran, i);
        Piece *next = i + 1 < VG_(sizeXA)(ran) ? VG_(indexXA)(ran, i + 1) : NULL;
        Bool is_last = !next || next->path != piece->path;
        if (!is_last && next->start <= piece->end) {
            *next = (Piece){piece->path, piece->start, VG_MAX(piece->end, next->end)};
            continue;
        }
        length += VG_(sprintf)(ranges + length, ",%lx+%lx", piece->start, piece->end - piece->start);
        if (++count < RANGES_A_LINE && !is_last) continue;
        report_line("ran %s %s", ranges + 1, piece->path);
        length = count = 0;
    }
    VG_(deleteXA)(ran);
    reach_forget();
}
