/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The speed-ups, which replace parts of Valgrind's core. The tool may be built without them. */
#ifndef SHORTCUTS_H
#define SHORTCUTS_H

#include "base/base.h"

void shortcuts_prepare_thread(ThreadId thread) __attribute__((weak));

#endif
