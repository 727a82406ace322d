/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The call graph: each function's own cost, and each pair of a caller and a callee. It is exact. */
#include "calls.h"

#include "pub_tool_wordfm.h"

Callee outside = {.name = "(outside any function)"};
static WordFM *callees;
static Pairs edges;
static UInt report_number = 1;

static Word compare_names(UWord left, UWord right) {
    return VG_(strcmp)((const HChar *)left, (const HChar *)right);
}

static Callee *new_callee(Name name, const HChar *file) {
    Callee *callee = VG_(perm_malloc)(sizeof(Callee), sizeof(ULong));
    *callee = (Callee){.number = VG_(sizeFM)(callees) + 1, .name = printable_copy(name.full)};
    callee->bare = VG_(strcmp)(name.bare, name.full) ? printable_copy(name.bare) : NULL;
    callee->file = file ? printable_copy(file) : NULL;
    VG_(addToFM)(callees, (UWord)callee->name, (UWord)callee);
    return callee;
}

Callee *calls_callee_named(Name name, const HChar *file, UInt size_bytes) {
    if (!callees) callees = VG_(newFM)(VG_(malloc), "counter.callees", VG_(free), compare_names);
    UWord known;
    Bool is_known = VG_(lookupFM)(callees, NULL, &known, (UWord)name.full);
    Callee *callee = is_known ? (Callee *)known : new_callee(name, file);
    callee->size_bytes = VG_MAX(callee->size_bytes, size_bytes);
    return callee;
}

Edge *graph_edge(Callee *caller, Callee *callee) {
    Edge *edge = pairs_find(&edges, caller, callee);
    if (edge) return edge;
    edge = VG_(perm_malloc)(sizeof(Edge), sizeof(ULong));
    *edge = (Edge){caller, callee};
    pairs_add(&edges, caller, callee, edge);
    return edge;
}

/* A forked child uses few of its parent's functions, so each is named when it is first needed. */
UInt graph_number_in_report(Callee *callee) {
    if (callee->named_in_report != report_number) {
        callee->named_in_report = report_number;
        Cost own = callee->own;
        report_line("callee %u %llu %llu %llu %s", callee->number, own.instructions,
                    own.allocations, own.bytes, callee->name);
        if (callee->bare) report_line("bare %u %s", callee->number, callee->bare);
        if (callee->file)
            report_line("file %u %u %s", callee->number, callee->size_bytes, callee->file);
    }
    return callee->number;
}

void graph_report(void) {
    graph_number_in_report(&outside);
    for (const Pair *pair = edges.slots; pair < edges.slots + edges.capacity; pair++) {
        const Edge *edge = pair->value;
        if (!edge || (edge->calls == 0 && edge->outer.instructions == 0)) continue;
        UInt caller = graph_number_in_report(edge->caller);
        UInt callee = graph_number_in_report(edge->callee);
        report_line("edge %u %u %llu %llu %llu %llu %llu", caller, callee, edge->calls,
                    edge->outer_calls, edge->outer.instructions, edge->outer.allocations,
                    edge->outer.bytes);
    }
}

void graph_reset(void) {
    report_number++;
    outside.own = (Cost){0};
    for (const Pair *pair = edges.slots; pair < edges.slots + edges.capacity; pair++) {
        Edge *edge = pair->value;
        if (!edge) continue;
        edge->calls = edge->outer_calls = 0;
        edge->outer = edge->callee->own = (Cost){0};
    }
}
