/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Changing a program's arguments and environment before its first instruction. They lie at the top
 * of its stack: their count, two lists that end in NULL, and the auxiliary vector. A new copy goes
 * below the old one. */
#include "runtimes/runtimes.h"

#include "pub_tool_libcassert.h"
#include "pub_tool_libcprint.h"
#include "pub_tool_machine.h"

#define ROOM_FOR_TEXTS_BYTES (128 << 10)
#define MAX_ADDED_WORDS 32

extern Bool VG_(extend_stack)(ThreadId thread, Addr address);

static XArray *arguments, *variables;
static const UWord *auxiliary;
static SizeT auxiliary_words;
static HChar *free_text, *text_limit;

static XArray *read_list(const UWord **cursor) {
    XArray *list = VG_(newXA)(VG_(malloc), "counter.startup", VG_(free), sizeof(HChar *));
    for (; **cursor; ++*cursor) VG_(addToXA)(list, *cursor);
    ++*cursor;
    return list;
}

void startup_read(ThreadId thread) {
    const UWord *top = (const UWord *)VG_(get_SP)(thread), *cursor = top + 1;
    arguments = read_list(&cursor);
    variables = read_list(&cursor);
    auxiliary = cursor;
    do auxiliary_words += 2;
    while (auxiliary[auxiliary_words - 2]);
    text_limit = (HChar *)top;
    free_text = text_limit - ROOM_FOR_TEXTS_BYTES;
    SizeT words = auxiliary + auxiliary_words - top + MAX_ADDED_WORDS;
    Addr lowest = (Addr)free_text - words * sizeof(UWord) - VKI_PAGE_SIZE;
    if (!is_writable(lowest, 1)) VG_(extend_stack)(thread, VG_PGROUNDDN(lowest));
}

/* NULL if there is no room. */
static HChar *new_text(const HChar *format, ...) {
    HChar *text = free_text;
    va_list values;
    va_start(values, format);
    SizeT length = VG_(vsnprintf)(text, text_limit - text, format, values);
    va_end(values);
    if (text + length + 2 >= text_limit) return NULL;
    free_text += length + 1;
    return text;
}

void startup_add_argument(const HChar *argument) {
    static Word added;
    HChar *text = new_text("%s", argument);
    if (text) VG_(insertIndexXA)(arguments, ++added, &text);
}

Bool startup_set_variable(const HChar *name, const HChar *value, const HChar *separator) {
    for (Word i = 0; i < VG_(sizeXA)(variables); i++) {
        HChar **variable = VG_(indexXA)(variables, i);
        const HChar *rest = after_prefix(*variable, name);
        if (!rest || *rest++ != '=') continue;
        if (!separator) return VG_(strcmp)(rest, value) == 0;
        /* A parent of the same runtime has handed it on. */
        if (VG_(strstr)(rest, value)) return True;
        HChar *joined = new_text("%s=%s%s%s", name, value, separator, rest);
        return joined && (*variable = joined);
    }
    HChar *text = new_text("%s=%s", name, value);
    if (text) VG_(addToXA)(variables, &text);
    return text != NULL;
}

static UWord *write_list(UWord *cursor, const XArray *list) {
    for (Word i = 0; i < VG_(sizeXA)(list); i++) *cursor++ = *(UWord *)VG_(indexXA)(list, i);
    *cursor++ = 0;
    return cursor;
}

/* Node takes it that the arguments' texts follow each other, when it sets its title. */
static void join_arguments(void) {
    SizeT size_bytes = 0;
    for (Word i = 0; i < VG_(sizeXA)(arguments); i++)
        size_bytes += VG_(strlen)(*(HChar **)VG_(indexXA)(arguments, i)) + 1;
    if (free_text + size_bytes + 2 >= text_limit) return;
    for (Word i = 0; i < VG_(sizeXA)(arguments); i++) {
        HChar **argument = VG_(indexXA)(arguments, i);
        *argument = new_text("%s", *argument);
    }
}

void startup_write(ThreadId thread) {
    if (free_text == text_limit - ROOM_FOR_TEXTS_BYTES) return;
    join_arguments();
    SizeT words = 3 + VG_(sizeXA)(arguments) + VG_(sizeXA)(variables) + auxiliary_words;
    UWord *top = (UWord *)VG_ROUNDDN(text_limit - ROOM_FOR_TEXTS_BYTES - words * sizeof(UWord), 16);
    *top = VG_(sizeXA)(arguments);
    UWord *cursor = write_list(write_list(top + 1, arguments), variables);
    VG_(memcpy)(cursor, auxiliary, auxiliary_words * sizeof(UWord));
    register_set(thread, OFFSET_OF(STACK_POINTER), (Addr)top);
}
