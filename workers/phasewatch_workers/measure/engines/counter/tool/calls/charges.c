/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The allocations and system calls of the running calls. Few calls have any, so a call does nothing
 * about them when it begins or ends. They pass from callee to caller when the next one comes. */
#include "calls/links.h"

static SizeT charged_depth;

static void pass_down_to(Call *bottom, SizeT depth) {
    for (; charged_depth > depth; charged_depth--) {
        Call *call = bottom + charged_depth;
        link_add_cost(call->charged_link, call->charges);
        cost_add(&call[-1].charges, call->charges, 1);
        call->is_charged = False;
    }
}

void charges_add(Call *bottom, Call *top, Cost cost) {
    Call *call = top;
    while (call > bottom && !call->is_charged) call--;
    pass_down_to(bottom, call - bottom);
    while (call++ < top) {
        call->is_charged = True;
        call->charged_link = link_at(call->link_offset);
        call->charges = (Cost){0};
    }
    charged_depth = top - bottom;
    cost_add(&top->charges, cost, 1);
}

void charges_close(Call *bottom) { pass_down_to(bottom, 0); }
