/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Having VEX translate with less work.
 *
 * The linker's --wrap sends the core's own calls to each __wrap_ function. Those are not
 * Valgrind's public interface, so the counter also builds, and counts the same, without the
 * files of this folder. */
#include "shortcuts/shortcuts.h"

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
