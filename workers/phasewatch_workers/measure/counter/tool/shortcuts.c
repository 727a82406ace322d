/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Work of Valgrind's core that counting does not need. The linker's --wrap sends the core's
 * calls here; where it cannot, as with a core built for LTO, the counter is only slower. */
#include "counter.h"

/* Loads a file's debug information. elf.c reads the little that we use. */
ULong __wrap_vgPlain_di_notify_mmap(Addr address, Bool allow_tool_file, Int descriptor) {
    return 0;
}

/* Type-checks each block several times on its way through the translator. */
void __wrap_sanityCheckIRSB(const IRSB *block, const HChar *caller, Bool must_be_flat,
                            IRType guest_word) {}
