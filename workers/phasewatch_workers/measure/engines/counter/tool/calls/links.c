/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The table of links. Each call asks it, for which Valgrind's own tables are too slow. */
#include "calls/links.h"

#include "pub_tool_libcassert.h"

#define MAX_LINKS (1 << 21)
/* The rest is for the graph, which must be whole. */
#define MAX_LINKS_OF_THE_TREE (1 << 20)

/* Only the part that is used takes memory. A mapping of its own would show in /proc/self/maps, and
 * so change the count of a program that reads that. */
static Link room[MAX_LINKS], *next_in_bucket[MAX_LINKS];
Link *link_buckets[1 << BUCKET_BITS], *links = room, *links_end = room;

/* What is found moves to the front, where frames.c looks first. */
static Link *find(const Node *from, UWord key) {
    Link **bucket = link_bucket(from, key);
    for (Link **place = bucket, *link; (link = *place); place = &next_in_bucket[link - room]) {
        if (!link_is(link, from, key)) continue;
        *place = next_in_bucket[link - room];
        next_in_bucket[link - room] = *bucket;
        return *bucket = link;
    }
    return NULL;
}

static void place(Link *link, Bool is_sample) {
    if (!node_is_placed(link->from) || node_is_placed(link->to)) return;
    const Link *twin = find(link->from, link->key ^ 1);
    if (twin && node_is_placed(twin->to)) link->to = twin->to;
    else link->to = tree_new_child(link->from, link_callee(link), is_sample) ?: link->to;
}

void link_place(Link *link) { place(link, True); }

Link *link_between(Node *from, UWord key) {
    Link *link = find(from, key), **bucket = link_bucket(from, key);
    if (link) return link;
    if (node_is_placed(from) && links_end - links >= MAX_LINKS_OF_THE_TREE)
        return link_between(&from->callee->anywhere, key);
    tl_assert2(links_end - links < MAX_LINKS, "The program has too many different calls.");
    link = links_end++;
    *link = (Link){from, key};
    next_in_bucket[link - room] = *bucket;
    link->to = &link_callee(link)->anywhere;
    *bucket = link;
    place(link, False);
    return link;
}
