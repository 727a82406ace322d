/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The table of links. Each call asks it, for which Valgrind's own tables are too slow. */
#include "calls/links.h"

#include "pub_tool_libcassert.h"

#define BUCKET_BITS 19
#define MAX_LINKS (1 << 21)
/* The rest is for the graph, which must be whole. */
#define MAX_LINKS_OF_THE_TREE (1 << 20)

/* Only the part that is used takes memory. A mapping of its own would show in /proc/self/maps, and
 * so change the count of a program that reads that. */
Link links[MAX_LINKS + 1], *links_end = links;
/* These hold the number of a link plus one. */
static UInt buckets[1 << BUCKET_BITS], next_in_bucket[MAX_LINKS];

static UInt *bucket_of(const Node *from, UWord key) {
    return &buckets[((UWord)from * 0x2545F491 + key) * 0x9E3779B97F4A7C15ULL >> (64 - BUCKET_BITS)];
}

Link *link_find(const Node *from, UWord key) {
    for (UInt i = *bucket_of(from, key); i; i = next_in_bucket[i - 1])
        if (link_is(&links[i - 1], from, key)) return &links[i - 1];
    return NULL;
}

static void place(Link *link, Bool is_sample) {
    if (!node_is_placed(link->from) || node_is_placed(link->to)) return;
    const Link *twin = link_find(link->from, link->key ^ 1);
    if (twin && node_is_placed(twin->to)) link->to = twin->to;
    else link->to = tree_new_child(link->from, link_callee(link), is_sample) ?: link->to;
}

void link_place(Link *link) { place(link, True); }

Link *link_between(Node *from, UWord key) {
    Link *link = link_find(from, key);
    if (link) return link;
    if (node_is_placed(from) && links_end - links >= MAX_LINKS_OF_THE_TREE)
        return link_between(&from->callee->anywhere, key);
    tl_assert2(links_end - links < MAX_LINKS, "The program has too many different calls.");
    link = links_end++;
    *link = (Link){from, key};
    link->to = &link_callee(link)->anywhere;
    UInt *bucket = bucket_of(from, key);
    next_in_bucket[link - links] = *bucket;
    *bucket = links_end - links;
    place(link, False);
    return link;
}
