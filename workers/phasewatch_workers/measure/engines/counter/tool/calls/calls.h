/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the files of this folder share. frames.c follows the calls, and the others keep the costs. */
#ifndef CALLS_H
#define CALLS_H

#include "counter.h"

typedef struct {
    ULong instructions, allocations, bytes;
} Cost;

typedef struct Edge Edge;
typedef struct Node Node;

/* All the code of one name: a function with its clones, or each compiled form of a script's. */
struct Callee {
    UInt depth; /* how often it is on the running stack */
    UInt number;
    Edge *last_edge;
    Cost own;
    const HChar *name, *bare, *file;
    UInt size_bytes; /* of its largest piece of machine code */
    UInt named_in_report;
};

struct Edge {
    Callee *caller, *callee;
    Node *last_parent, *last_node;
    ULong calls, outer_calls;
    Cost outer; /* less the process's count at its start, while a call runs */
};

struct Node {
    Cost own;
    ULong calls;
    Node *parent;
    Callee *callee;
    ULong live_bytes, bytes_at_peak, peak_number;
    Bool is_kept;
};

/* pairs.c */

typedef struct {
    const void *first, *second;
    void *value;
} Pair;

typedef struct {
    Pair *slots;
    SizeT capacity, used;
} Pairs;

void *pairs_find(const Pairs *pairs, const void *first, const void *second); /* or NULL */
void pairs_add(Pairs *pairs, const void *first, const void *second, void *value);

/* graph.c */

extern Callee outside;
Edge *graph_edge(Callee *caller, Callee *callee);
UInt graph_number_in_report(Callee *callee);
void graph_report(void);
void graph_reset(void);

/* tree.c */

extern Node *tree_root;
void tree_start(void);
/* NULL if there is none, and no room for one. A sample may take the room that others may not. */
Node *tree_child(Node *parent, Callee *callee, Bool is_sample);
void tree_report(void);
void tree_reset(void);

/* stretches.c */

void stretches_report(ULong least_instructions);
void stretches_reset(void);

#endif
