/* Records in order of a key, which several may share. It is a treap: a hash of each node's address
 * keeps it shallow. Nothing recurses or allocates. A NULL root is an empty tree. The caller locks.
 */
#pragma once

#include "base/util.h"

struct tree_node {
	struct tree_node *left;
	struct tree_node *right;
	uint64_t key;
};

void tree_insert(struct tree_node **root, struct tree_node *node, uint64_t key);
void tree_remove(struct tree_node **root, struct tree_node *node);

/* The last node whose key is at most `key`, or NULL. */
struct tree_node *tree_at_most(struct tree_node *root, uint64_t key);
