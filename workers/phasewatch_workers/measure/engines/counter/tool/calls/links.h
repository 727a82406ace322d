/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the files of this folder share. frames.c follows the calls, and adds each one's cost to one
 * link. The graph and the tree are worked out from the links only for the report. */
#ifndef LINKS_H
#define LINKS_H

#include "calls/calls.h"

static inline void cost_add(Cost *sum, Cost more, Long times) {
    sum->instructions += times * more.instructions;
    sum->allocations += times * more.allocations;
    sum->bytes += times * more.bytes;
    sum->system_calls += times * more.system_calls;
}

typedef struct Node {
    Callee *callee;
    struct Node *parent; /* NULL for the root, and for a node that is not in the tree */
    ULong live_bytes, bytes_at_peak, peak_number;
    Cost own;
    ULong calls;
    UInt table, link_count; /* of the links from here */
    ULong released; /* how long the threads that it woke had waited */
    Bool is_kept;
} Node;

/* All the code of one name: a function with its clones, or each compiled form of a script's. */
struct Callee {
    UInt number;
    const HChar *name, *bare, *file, *source;
    UInt size_bytes; /* of its largest piece of machine code */
    UInt named_in_report;
};

/* nodes.c */

#define MAX_TREE_NODES (1 << 18)
#define MAX_CALLEES (1 << 20)

/* Those of the tree, and then one for each callee, which stands for its calls without a node. */
extern Node nodes[MAX_TREE_NODES + MAX_CALLEES], *tree_end;
#define TREE_ROOT nodes

static inline Node *node_anywhere(const Callee *callee) {
    return &nodes[MAX_TREE_NODES + callee->number];
}

static inline Callee *callee_of(CallKey key) { return nodes[MAX_TREE_NODES + key / 2].callee; }
static inline Bool node_is_placed(const Node *node) { return node < nodes + MAX_TREE_NODES; }

/* NULL if there is no room. A sample may take the room that others may not. */
Node *tree_new_child(Node *parent, Callee *callee, Bool is_sample);

/* links.c */

/* The rest of a link. */
typedef struct {
    Node *from, *to;
    Cost other_cost;
} LinkEnds;

extern Link *links_end;
extern LinkEnds link_ends[];

static inline CallKey call_key(const Callee *callee, Bool is_inner) {
    return 2 * callee->number + is_inner;
}

static inline Link *link_at(UInt offset) { return (Link *)((UChar *)links + offset); }
static inline UInt link_offset(const Link *link) { return (link - links) * sizeof(Link); }
static inline Bool link_is_inner(const Link *link) { return link->key & 1; }
static inline Callee *link_callee(const Link *link) { return callee_of(link->key); }
static inline Node *link_from(const Link *link) { return link_ends[link - links].from; }
static inline Node *link_to(const Link *link) { return link_ends[link - links].to; }

void links_start(void);
/* These two make a new one, if need be. */
Link *link_between(Node *from, CallKey key);
Link *link_after(Link *callers, CallKey key);
Cost link_cost(const Link *link); /* with callees */
void link_add_cost(Link *link, Cost cost);
void links_reset(void);

/* Gives it a node in the tree, even though only samples still get one. */
void link_place(Link *link);

/* charges.c */

void charges_add(Call *bottom, Call *top, Cost cost);
void charges_close(Call *bottom); /* before those of another stack are added */

/* graph.c */

void graph_start(void);
UInt graph_number_in_report(Callee *callee);
void graph_report(Cost total);
void graph_reset(void);

/* tree.c */

void tree_report(Cost total);
void tree_reset(void);

/* stretches.c */

void stretches_report(ULong least_instructions);
void stretches_reset(void);

#endif
