/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is known of the whole process. */
#include "base/base.h"

RuntimeKind runtime;
Tally process_tally;
ULong heap_live_bytes;
Long repeat_discount;
