/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The nodes of the call tree. */
#include "calls/links.h"

/* Up to here every call gets a node. Beyond, only those that frames.c samples do. */
#define FREE_NODES 20000

Node nodes[MAX_TREE_NODES + MAX_CALLEES], *tree_end = nodes + 1;

Node *tree_new_child(Node *parent, Callee *callee, Bool is_sample) {
    if (tree_end - nodes >= (is_sample ? MAX_TREE_NODES : FREE_NODES)) return NULL;
    for (Node *node = parent; node; node = node->parent)
        if (node->callee == callee) return node;
    *tree_end = (Node){callee, parent};
    return tree_end++;
}
