/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The links. Each node has a small table of its own. Calls that follow each other then find their
 * links close together, where one large table would have nearly each call wait for memory. */
#include "calls/links.h"

#include "pub_tool_libcassert.h"

#define MAX_LINKS (1 << 21)
/* The rest is for the graph, which must be whole. */
#define MAX_LINKS_OF_THE_TREE (1 << 20)
/* A table is at most half full, and the outgrown ones stay. */
#define MAX_SLOTS (8 * MAX_LINKS)
/* The first two slots. */
#define EMPTY_TABLE 31

/* Only the part that is used takes memory. A mapping of its own would show in /proc/self/maps, and
 * so change the count of a program that reads that. */
Link links[MAX_LINKS], *links_end = links + 1;
LinkEnds link_ends[MAX_LINKS];
UInt link_slots[MAX_SLOTS + 2];
static UInt used_slots = 2;

static UInt table_of(const Node *node) { return node->table ?: EMPTY_TABLE; }
static UInt shift_of(UInt table) { return table & ((1 << TABLE_SHIFT_BITS) - 1); }
static UInt size_of(UInt table) { return 1 << (32 - shift_of(table)); }

/* The one with that link, or else the empty one where it belongs. */
static UInt *slot_in(UInt table, CallKey key) {
    for (UInt n = 0;; n++) {
        UInt hash = (key + n) * LINK_HASH_FACTOR;
        UInt *slot = &link_slots[(table >> TABLE_SHIFT_BITS) + (hash >> shift_of(table))];
        if (!*slot || link_at(*slot)->key == key) return slot;
    }
}

static void add_to_table(Node *node, const Link *link) {
    UInt old = table_of(node);
    if (!node->table || 2 * node->link_count == size_of(old)) {
        node->table = used_slots << TABLE_SHIFT_BITS | (shift_of(old) - (node->table != 0));
        used_slots += size_of(node->table);
        const UInt *slots = &link_slots[old >> TABLE_SHIFT_BITS];
        for (const UInt *slot = slots; slot < slots + size_of(old); slot++)
            if (*slot) *slot_in(node->table, link_at(*slot)->key) = *slot;
    }
    *slot_in(node->table, link->key) = link_offset(link);
    node->link_count++;
}

static void lead_to(Link *link, Node *node) {
    link_ends[link - links].to = node;
    link->onward = table_of(node);
}

void links_start(void) { lead_to(links, TREE_ROOT); }

static void place(Link *link, Bool is_sample) {
    if (!node_is_placed(link_from(link)) || node_is_placed(link_to(link))) return;
    UInt twin = *slot_in(link_from(link)->table, link->key ^ 1);
    Node *node = twin ? link_to(link_at(twin)) : NULL;
    if (!node || !node_is_placed(node))
        node = tree_new_child(link_from(link), link_callee(link), is_sample);
    if (node) lead_to(link, node);
}

void link_place(Link *link) { place(link, True); }

Link *link_between(Node *from, CallKey key) {
    UInt known = *slot_in(table_of(from), key);
    if (known) return link_at(known);
    if (node_is_placed(from) && links_end - links >= MAX_LINKS_OF_THE_TREE)
        return link_between(node_anywhere(from->callee), key);
    tl_assert2(links_end - links < MAX_LINKS, "The program has too many different calls.");
    Link *link = links_end++;
    link->key = key;
    link_ends[link - links].from = from;
    add_to_table(from, link);
    lead_to(link, node_anywhere(callee_of(key)));
    place(link, False);
    return link;
}

Link *link_after(Link *callers, CallKey key) {
    UInt known = *slot_in(callers->onward, key);
    if (known) return link_at(known);
    Link *link = link_between(link_to(callers), key);
    lead_to(callers, link_to(callers));
    return link;
}

Cost link_cost(const Link *link) {
    Cost cost = link_ends[link - links].other_cost;
    cost.instructions += link->instructions;
    return cost;
}

void link_add_cost(Link *link, Cost cost) {
    cost_add(&link_ends[link - links].other_cost, cost, 1);
}

void links_reset(void) {
    for (Link *link = links; link < links_end; link++) {
        link->calls = link->instructions = 0;
        link_ends[link - links].other_cost = (Cost){0};
    }
}
