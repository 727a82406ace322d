/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the files of this folder share. frames.c follows the calls, and adds each one's cost to one
 * link. The graph and the tree are worked out from the links only for the report. */
#ifndef LINKS_H
#define LINKS_H

#include "calls/calls.h"

#define CACHE_LINE_BYTES 64
#define RARELY(condition) __builtin_expect(!!(condition), 0)

typedef struct {
    ULong instructions, allocations, bytes, system_calls;
} Cost;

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
    ULong released; /* how long the threads that it woke had waited */
    Bool is_kept;
} Node;

#define RECENT_LINKS 15

/* All the code of one name: a function with its clones, or each compiled form of a script's. */
struct Callee {
    UInt depth; /* how often it is on the running stack */
    UInt recent_links[RECENT_LINKS]; /* to it; they fill the cache line */
    UInt number;
    Node anywhere; /* stands for its calls that have no node in the tree */
    const HChar *name, *bare, *file, *source;
    UInt size_bytes; /* of its largest piece of machine code */
    UInt named_in_report;
};

static inline Bool node_is_placed(const Node *node) { return node != &node->callee->anywhere; }

/* links.c */

/* The calls of one function from one node. It fills a cache line, the only one that a call needs. */
typedef struct Link {
    Node *from;
    UWord key; /* the callee's address, plus 1 for calls made while it was running already */
    Node *to;
    ULong calls;
    Cost cost; /* with callees */
} __attribute__((aligned(CACHE_LINE_BYTES))) Link;

extern Link links[], *links_end;

static inline UWord link_key(const Callee *callee, Bool is_inner) { return (UWord)callee + is_inner; }
static inline Callee *link_callee(const Link *link) { return (Callee *)(link->key & ~1UL); }

static inline Bool link_is(const Link *link, const Node *from, UWord key) {
    return link->from == from && link->key == key;
}

Link *link_find(const Node *from, UWord key); /* or NULL */
Link *link_between(Node *from, UWord key);    /* new, if need be */

/* The same as link_find. Most of a call's cost is in waiting for memory, so this first tries the
 * callee's recent links, and then the one that was made after the last call's. */
static inline Link *link_find_quickly(const Node *from, Callee *callee, Bool is_inner, Link *last) {
    UWord key = link_key(callee, is_inner), hash = (UInt)((UWord)from * 0x9E3779B1U);
    UInt *recent = &callee->recent_links[hash * RECENT_LINKS >> 32];
    Link *link = &links[*recent];
    if (RARELY(!link_is(link, from, key))) {
        link = link_is(last + 1, from, key) ? last + 1 : link_find(from, key);
        if (link) *recent = link - links;
    }
    return link;
}

/* Gives it a node in the tree, even though only samples still get one. */
void link_place(Link *link);

/* graph.c */

extern Callee outside;
UInt graph_number_in_report(Callee *callee);
void graph_report(Cost total);
void graph_reset(void);

/* nodes.c */

extern Node *const tree_root;
extern Node *tree_end;
/* NULL if there is no room. A sample may take the room that others may not. */
Node *tree_new_child(Node *parent, Callee *callee, Bool is_sample);

/* tree.c */

void tree_report(Cost total);
void tree_reset(void);

/* stretches.c */

void stretches_report(ULong least_instructions);
void stretches_reset(void);

#endif
