/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Copying a block where that is possible, and having VEX translate the others with less work.
 *
 * The linker's --wrap sends the core's own calls to each __wrap_ function. Those are not
 * Valgrind's public interface, so the counter also builds, and counts the same, without the
 * files of this folder. */
#include "shortcut.h"

/* Loads a file's debug information. elf.c reads the little that we use. */
ULong __wrap_vgPlain_di_notify_mmap(Addr address, Bool allow_tool_file, Int descriptor) {
    return 0;
}

/* The translator's checks of its own work, made several times for each block. */
void __wrap_sanityCheckIRSB(const IRSB *block, const HChar *caller, Bool must_be_flat,
                            IRType guest_word) {}
Bool __wrap_isFlatIRSB(const IRSB *block) { return True; }

/* Tidying up after a tool, of which our few adds need none. The optimiser's own use of these
 * passes is within one object file, which --wrap leaves alone. */
IRSB *__wrap_cprop_BB(IRSB *block) { return block; }
void __wrap_do_deadcode_BB(IRSB *block) {}

/* Redirected functions need what only VEX adds. */
static Bool is_plain(const VexTranslateArgs *request) {
    return !request->preamble_function && request->disp_cp_xindir && !request->addProfInc
           && copy_is_possible(VG_(am_find_nsegment)(request->guest_bytes_addr));
}

extern VexTranslateResult __real_LibVEX_Translate(VexTranslateArgs *request);

VexTranslateResult __wrap_LibVEX_Translate(VexTranslateArgs *request) {
    Addr start = request->guest_bytes_addr;
    if (!is_plain(request)) return __real_LibVEX_Translate(request);
    if (!emit_cursor) crossing_start(request);
    cache_make_room();
    if (copy_block_at(start)->count == 0) return __real_LibVEX_Translate(request);

    UChar *cursor = emit_cursor;
    emit_cursor = request->host_bytes;
    crossing_emit_way_in();
    *request->host_bytes_used = emit_cursor - request->host_bytes;
    emit_cursor = cursor;
    *request->guest_extents = (VexGuestExtents){.base = {start}, .len = {1}, .n_used = 1};
    return (VexTranslateResult){.status = VexTransOK, .offs_profInc = -1, .n_guest_instrs = 1};
}
