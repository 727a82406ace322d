/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What buffer.c, demangle.c and names.c share. */
#ifndef NAMES_H
#define NAMES_H

#include "symbols/symbols.h"

/* Longer names are cut. The demanglers use stack in proportion to a symbol's length. */
#define MAX_NAME_BYTES 4096

typedef struct {
    HChar text[MAX_NAME_BYTES + 1];
    SizeT length;
} Buffer;

void append(const HChar *text, SizeT length, void *buffer);
Buffer *cut(Buffer *buffer, SizeT length);
void assign(Buffer *buffer, const HChar *text);

/* False if the symbol is not of that language. */
Bool demangle_haskell(const HChar *symbol, Buffer *name);
Bool demangle_ocaml(const HChar *symbol, Buffer *name);
Bool demangle_swift(const HChar *symbol, Buffer *name);
Bool demangle_zig(const HChar *symbol, Buffer *name);
/* From a demangled name in either of Rust's manglings. */
void shorten_rust(const HChar *name, Buffer *bare);
/* These leave other names as they are. */
void demangle_go(const HChar *symbol, Buffer *name);
void shorten_go(const HChar *name, Buffer *bare);

#endif
