/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Every function that has run. */
#include "symbols/symbols.h"

Function *functions_that_ran;

Function *function_new(const HChar *path, const HChar *symbol) {
    const HChar *slash = VG_(strrchr)(path, '/');
    Function *function = VG_(perm_malloc)(sizeof(Function), sizeof(ULong));
    *function = (Function){
        .next = functions_that_ran,
        .symbol = symbol,
        .path = path,
        .file_name = slash ? slash + 1 : path,
        .phase = NO_PHASE,
    };
    return functions_that_ran = function;
}
