/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The call tree. A recursive call joins the node of the call that is running, and a call without a
 * node is charged to its caller's, so the nodes always add up to the total. */
#include "calls.h"

/* Up to here every call gets a node. Beyond, only those that frames.c samples do. */
#define FREE_ENTRIES 30000
#define MAX_ENTRIES (1 << 19)
/* The report keeps what has at least this part of a metric. */
#define SMALLEST_PART 50000

Node *tree_root;
static Node *end;
static Pairs children;
static ULong peak_bytes, peak_number;

void tree_start(void) {
    /* Only the part that is used takes memory. A mapping of its own would show in /proc/self/maps,
     * and so change the count of a program that reads it. */
    static Node nodes[MAX_ENTRIES + 1];
    end = tree_root = nodes;
    *end++ = (Node){.callee = &outside};
}

Node *tree_child(Node *parent, Callee *callee, Bool is_sample) {
    Node *node = pairs_find(&children, parent, callee);
    if (node || children.used >= (is_sample ? MAX_ENTRIES : FREE_ENTRIES)) return node;
    for (node = parent; node && node->callee != callee;) node = node->parent;
    if (!node) *(node = end++) = (Node){.parent = parent, .callee = callee};
    pairs_add(&children, parent, callee, node);
    return node;
}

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

static void add(Cost *sum, Cost more) {
    sum->instructions += more.instructions;
    sum->allocations += more.allocations;
    sum->bytes += more.bytes;
}

static void prune(void) {
    Cost total = {0};
    for (Node *node = tree_root; node < end; node++) {
        remember_peak(node);
        add(&total, node->own);
        node->is_kept = False;
    }
    for (Node *node = end - 1; node > tree_root; node--) {
        node->is_kept |= is_large(node->own.instructions, total.instructions)
                         || is_large(node->own.allocations, total.allocations)
                         || is_large(node->own.bytes, total.bytes)
                         || is_large(node->bytes_at_peak, peak_bytes);
        node->parent->is_kept |= node->is_kept;
        if (node->is_kept) continue;
        add(&node->parent->own, node->own);
        node->parent->bytes_at_peak += node->bytes_at_peak;
    }
    tree_root->is_kept = True;
}

void tree_report(void) {
    prune();
    for (const Node *node = tree_root; node < end; node++) {
        if (!node->is_kept) continue;
        UInt callee = graph_number_in_report(node->callee);
        report_line("node %lu %lu %u %llu %llu %llu %llu %llu", (UWord)(node - tree_root),
                    node->parent ? (UWord)(node->parent - tree_root) : 0, callee, node->calls,
                    node->own.instructions, node->own.allocations, node->own.bytes,
                    node->bytes_at_peak);
    }
}

void tree_reset(void) {
    for (Node *node = tree_root; node < end; node++) {
        node->own = (Cost){0};
        node->calls = 0;
    }
    peak_bytes = heap_live_bytes;
    peak_number++;
}
