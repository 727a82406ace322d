/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The call graph: each function's own cost, and each pair of a caller and a callee. It is exact. */
#include "calls/links.h"

#include "pub_tool_libcassert.h"
#include "pub_tool_wordfm.h"

static Callee outside = {.name = "(outside any function)"};
static WordFM *callees;
static UInt callee_count, report_number = 1;

static Word compare_names(UWord left, UWord right) {
    return VG_(strcmp)((const HChar *)left, (const HChar *)right);
}

static Callee *new_callee(Name name, const HChar *file) {
    tl_assert2(callee_count + 1 < MAX_CALLEES, "The program has too many functions.");
    Callee *callee = VG_(perm_malloc)(sizeof(Callee), sizeof(Addr));
    *callee = (Callee){.number = ++callee_count, .name = printable_copy(name.full)};
    node_anywhere(callee)->callee = callee;
    callee->bare = VG_(strcmp)(name.bare, name.full) ? printable_copy(name.bare) : NULL;
    callee->file = file ? printable_copy(file) : NULL;
    callee->source = name.source;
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

CallKey calls_key_of(const Callee *callee) { return call_key(callee, False); }

void graph_start(void) { TREE_ROOT->callee = node_anywhere(&outside)->callee = &outside; }

/* A forked child uses few of its parent's functions, so each is named when it is first needed. */
UInt graph_number_in_report(Callee *callee) {
    if (callee->named_in_report != report_number) {
        callee->named_in_report = report_number;
        Cost own = node_anywhere(callee)->own;
        report_line("callee %u %llu %llu %llu %llu %s", callee->number, own.instructions,
                    own.allocations, own.bytes, own.system_calls, callee->name);
        if (callee->bare) report_line("bare %u %s", callee->number, callee->bare);
        if (callee->file)
            report_line("file %u %u %s", callee->number, callee->size_bytes, callee->file);
        if (callee->source) report_line("source %u %s", callee->number, callee->source);
    }
    return callee->number;
}

static Bool is_unused(const Link *link) { return !link->calls && !link_cost(link).instructions; }

/* An edge is the sum of the links between two functions. The tree's links must stay as they are. */
static void sum_up_edges(Cost total) {
    node_anywhere(&outside)->own = total;
    for (const Link *link = links + 1, *end = links_end; link < end; link++) {
        if (is_unused(link)) continue;
        cost_add(&node_anywhere(link_callee(link))->own, link_cost(link), 1);
        cost_add(&node_anywhere(link_from(link)->callee)->own, link_cost(link), -1);
    }
    for (const Link *link = links + 1, *end = links_end; link < end; link++) {
        if (is_unused(link) || !node_is_placed(link_from(link))) continue;
        Link *edge = link_between(node_anywhere(link_from(link)->callee), link->key);
        edge->calls += link->calls;
        link_add_cost(edge, link_cost(link));
    }
}

void graph_report(Cost total) {
    sum_up_edges(total);
    graph_number_in_report(&outside);
    for (const Link *edge = links + 1; edge < links_end; edge++) {
        if (node_is_placed(link_from(edge)) || is_unused(edge)) continue;
        UInt caller = graph_number_in_report(link_from(edge)->callee);
        UInt callee = graph_number_in_report(link_callee(edge));
        Bool is_outer = !link_is_inner(edge);
        Cost cost = is_outer ? link_cost(edge) : (Cost){0};
        report_line("edge %u %u %llu %llu %llu %llu %llu %llu", caller, callee, edge->calls,
                    is_outer * edge->calls, cost.instructions, cost.allocations, cost.bytes,
                    cost.system_calls);
    }
}

void graph_reset(void) {
    report_number++;
    for (UInt number = 0; number <= callee_count; number++)
        nodes[MAX_TREE_NODES + number].own = (Cost){0};
}
