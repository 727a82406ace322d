/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A name while it is put together. */
#include "symbols/names.h"

void append(const HChar *text, SizeT length, void *opaque) {
    Buffer *buffer = opaque;
    length = VG_MIN(length, MAX_NAME_BYTES - buffer->length);
    VG_(memcpy)(buffer->text + buffer->length, text, length);
    buffer->text[buffer->length += length] = '\0';
}

Buffer *cut(Buffer *buffer, SizeT length) {
    buffer->text[buffer->length = length] = '\0';
    return buffer;
}

void assign(Buffer *buffer, const HChar *text) {
    append(text, VG_(strlen)(text), cut(buffer, 0));
}
