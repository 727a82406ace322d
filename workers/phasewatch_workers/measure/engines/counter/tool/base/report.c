/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writing the report, whose lines report.py describes. The file is open only while it is
 * written, so the program cannot close it or be handed it. */
#include "base/base.h"

#include "pub_tool_libcassert.h"
#include "pub_tool_libcfile.h"
#include "pub_tool_libcprint.h"
#include "pub_tool_libcproc.h"
#include "pub_tool_vki.h"

#define MAX_LINE_BYTES 8192

static HChar pending[16 * MAX_LINE_BYTES];
static UInt pending_bytes;

void report_discard(void) { pending_bytes = 0; }

void report_append(const HChar *suffix, const void *data, UInt size_bytes) {
    HChar path[VKI_PATH_MAX];
    VG_(snprintf)(path, sizeof path, "%s.%d.%s", options.report_prefix, VG_(getpid)(), suffix);
    Int descriptor = VG_(fd_open)(path, VKI_O_WRONLY | VKI_O_CREAT | VKI_O_APPEND, 0644);
    /* Going on would leave a report that looks whole and lacks a process. */
    if (descriptor < 0 || VG_(write)(descriptor, data, size_bytes) != (Int)size_bytes) {
        VG_(fmsg)("the counter cannot write its report to %s\n", path);
        VG_(exit)(1);
    }
    VG_(close)(descriptor);
}

void report_flush(void) {
    report_append("counts", pending, pending_bytes);
    report_discard();
}

void report_line(const HChar *format, ...) {
    if (pending_bytes + MAX_LINE_BYTES > sizeof pending) report_flush();
    HChar *line = pending + pending_bytes;
    va_list arguments;
    va_start(arguments, format);
    VG_(vsnprintf)(line, MAX_LINE_BYTES, format, arguments);
    va_end(arguments);
    pending_bytes += VG_(strlen)(line);
    pending[pending_bytes++] = '\n';
}

HChar *printable_copy(const HChar *text) {
    HChar *copy = VG_(strdup)("counter.text", text);
    for (HChar *at = copy; *at; at++)
        if ((UChar)*at < ' ') *at = '?';
    return copy;
}
