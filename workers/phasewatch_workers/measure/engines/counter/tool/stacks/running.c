/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The running stack, and the stack pointers at which something ends. */
#include "stacks/stacks.h"

Stack *running, *visited;
Addr stack_watermark = BOTTOM_SP;
Addr frames_watermark = BOTTOM_SP;
Addr calls_watermark = BOTTOM_SP;
Bool stack_hides_calls;
