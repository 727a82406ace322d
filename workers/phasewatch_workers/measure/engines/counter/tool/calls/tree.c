/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The call tree. A recursive call joins the node of the call that is running, and a call without a
 * node is charged to its caller's, so the nodes always add up to the total. */
#include "calls/links.h"

/* The report keeps what has at least this part of a metric. */
#define SMALLEST_PART 50000

static ULong peak_bytes, peak_number;

/* A node that has not changed since the last peak still has the bytes that it had then. */
static void remember_peak(Node *node) {
    if (node->peak_number != peak_number) node->bytes_at_peak = node->live_bytes;
    node->peak_number = peak_number;
}

void calls_note_live(void *holder, Long bytes) {
    Node *node = holder;
    remember_peak(node);
    node->live_bytes += bytes;
    if (heap_live_bytes <= peak_bytes) return;
    peak_bytes = heap_live_bytes;
    peak_number++;
}

static Bool is_large(ULong part, ULong whole) { return part > whole / SMALLEST_PART; }

static void sum_up_nodes(Cost total) {
    TREE_ROOT->own = total;
    for (const Link *link = links + 1; link < links_end; link++) {
        if (!node_is_placed(link_to(link))) continue;
        link_to(link)->calls += link->calls;
        cost_add(&link_to(link)->own, link_cost(link), 1);
        cost_add(&link_from(link)->own, link_cost(link), -1);
    }
}

static void prune(Cost total) {
    for (Node *node = TREE_ROOT; node < tree_end; node++) {
        remember_peak(node);
        node->is_kept = False;
    }
    for (Node *node = tree_end - 1; node > TREE_ROOT; node--) {
        node->is_kept |= is_large(node->own.instructions, total.instructions)
                         || is_large(node->own.allocations, total.allocations)
                         || is_large(node->own.bytes, total.bytes)
                         || is_large(node->own.system_calls, total.system_calls)
                         || is_large(node->released, total.instructions)
                         || is_large(node->bytes_at_peak, peak_bytes);
        node->parent->is_kept |= node->is_kept;
        if (node->is_kept) continue;
        cost_add(&node->parent->own, node->own, 1);
        node->parent->bytes_at_peak += node->bytes_at_peak;
    }
    TREE_ROOT->is_kept = True;
}

void tree_report(Cost total) {
    sum_up_nodes(total);
    prune(total);
    for (const Node *node = TREE_ROOT; node < tree_end; node++) {
        if (!node->is_kept) continue;
        UInt callee = graph_number_in_report(node->callee);
        report_line("node %lu %lu %u %llu %llu %llu %llu %llu %llu", (UWord)(node - TREE_ROOT),
                    node->parent ? (UWord)(node->parent - TREE_ROOT) : 0, callee, node->calls,
                    node->own.instructions, node->own.allocations, node->own.bytes,
                    node->own.system_calls, node->bytes_at_peak);
        if (node->released)
            report_line("released %lu %llu", (UWord)(node - TREE_ROOT), node->released);
    }
}

void tree_reset(void) {
    for (Node *node = TREE_ROOT; node < tree_end; node++) {
        node->own = (Cost){0};
        node->calls = node->released = 0;
    }
    peak_bytes = heap_live_bytes;
    peak_number++;
}
