#include "store/tree.h"

#include "store/table.h"

static uint64_t height(const struct tree_node *node)
{
	return table_hash(table_hash((uintptr_t)node));
}

static bool precedes(const struct tree_node *a, const struct tree_node *b)
{
	return a->key != b->key ? a->key < b->key : (uintptr_t)a < (uintptr_t)b;
}

void tree_insert(struct tree_node **root, struct tree_node *node, uint64_t key)
{
	struct tree_node **link = root;
	struct tree_node **left = &node->left;
	struct tree_node **right = &node->right;

	node->key = key;
	while (*link && height(*link) > height(node))
		link = precedes(node, *link) ? &(*link)->left : &(*link)->right;
	for (struct tree_node *rest = *link; rest;) {
		if (precedes(rest, node)) {
			*left = rest;
			left = &rest->right;
			rest = rest->right;
		} else {
			*right = rest;
			right = &rest->left;
			rest = rest->left;
		}
	}
	*left = *right = NULL;
	*link = node;
}

void tree_remove(struct tree_node **root, struct tree_node *node)
{
	struct tree_node **link = root;
	struct tree_node *left = node->left;
	struct tree_node *right = node->right;

	while (*link != node)
		link = precedes(node, *link) ? &(*link)->left : &(*link)->right;
	while (left && right) {
		if (height(left) > height(right)) {
			*link = left;
			link = &left->right;
			left = left->right;
		} else {
			*link = right;
			link = &right->left;
			right = right->left;
		}
	}
	*link = left ? left : right;
}

struct tree_node *tree_at_most(struct tree_node *root, uint64_t key)
{
	struct tree_node *found = NULL;

	for (; root; root = root->key <= key ? root->right : root->left)
		if (root->key <= key)
			found = root;
	return found;
}
