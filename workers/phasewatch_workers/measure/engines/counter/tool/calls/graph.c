/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The call graph: each function's own cost, and each pair of a caller and a callee. It is exact. */
#include "calls/links.h"

#include "pub_tool_wordfm.h"

Callee outside = {.anywhere.callee = &outside, .name = "(outside any function)"};
static WordFM *callees;
static UInt callee_count, report_number = 1;

static Word compare_names(UWord left, UWord right) {
    return VG_(strcmp)((const HChar *)left, (const HChar *)right);
}

static Callee *new_callee(Name name, const HChar *file) {
    Callee *callee = VG_(perm_malloc)(sizeof(Callee), CACHE_LINE_BYTES);
    *callee = (Callee){.number = ++callee_count, .name = printable_copy(name.full)};
    callee->anywhere.callee = callee;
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

/* A forked child uses few of its parent's functions, so each is named when it is first needed. */
UInt graph_number_in_report(Callee *callee) {
    if (callee->named_in_report != report_number) {
        callee->named_in_report = report_number;
        Cost own = callee->anywhere.own;
        report_line("callee %u %llu %llu %llu %llu %s", callee->number, own.instructions,
                    own.allocations, own.bytes, own.system_calls, callee->name);
        if (callee->bare) report_line("bare %u %s", callee->number, callee->bare);
        if (callee->file)
            report_line("file %u %u %s", callee->number, callee->size_bytes, callee->file);
        if (callee->source) report_line("source %u %s", callee->number, callee->source);
    }
    return callee->number;
}

static Bool is_unused(const Link *link) { return link->calls == 0 && link->cost.instructions == 0; }

/* An edge is the sum of the links between two functions. The tree's links must stay as they are. */
static void sum_up_edges(Cost total) {
    outside.anywhere.own = total;
    for (const Link *link = links, *end = links_end; link < end; link++) {
        if (is_unused(link)) continue;
        cost_add(&link_callee(link)->anywhere.own, link->cost, 1);
        cost_add(&link->from->callee->anywhere.own, link->cost, -1);
    }
    for (const Link *link = links, *end = links_end; link < end; link++) {
        if (is_unused(link) || !node_is_placed(link->from)) continue;
        Link *edge = link_between(&link->from->callee->anywhere, link->key);
        edge->calls += link->calls;
        cost_add(&edge->cost, link->cost, 1);
    }
}

void graph_report(Cost total) {
    sum_up_edges(total);
    graph_number_in_report(&outside);
    for (const Link *edge = links; edge < links_end; edge++) {
        if (is_unused(edge) || node_is_placed(edge->from)) continue;
        UInt caller = graph_number_in_report(edge->from->callee);
        UInt callee = graph_number_in_report(link_callee(edge));
        Bool is_outer = edge->key == link_key(link_callee(edge), False);
        Cost cost = is_outer ? edge->cost : (Cost){0};
        report_line("edge %u %u %llu %llu %llu %llu %llu %llu", caller, callee, edge->calls,
                    is_outer * edge->calls, cost.instructions, cost.allocations, cost.bytes,
                    cost.system_calls);
    }
}

void graph_reset(void) {
    report_number++;
    for (const Link *link = links; link < links_end; link++)
        link_callee(link)->anywhere.own = (Cost){0};
}
