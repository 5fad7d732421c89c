#include "heap/extents.h"

#include "store/pool.h"
#include "store/table.h"

/* A treap: in order of address from left to right, and of a hash from the top down, which keeps it
 * shallow. Nothing recurses, since the hooks run on stacks of any size. */
struct node {
	struct node *left;
	struct node *right;
	struct extent extent;
};

static struct lock lock;
static struct node *root;
static struct pool nodes = { .item_bytes = sizeof(struct node) };

static uint64_t rank(const struct node *node)
{
	return table_hash(table_hash((uintptr_t)node->extent.start));
}

static bool insert(struct extent extent)
{
	struct node *node = pool_take(&nodes);
	struct node **link = &root;

	if (!node)
		return false;
	node->extent = extent;
	while (*link && rank(*link) > rank(node))
		link = extent.start < (*link)->extent.start ? &(*link)->left : &(*link)->right;

	struct node **left = &node->left;
	struct node **right = &node->right;

	for (struct node *rest = *link; rest;) {
		if (rest->extent.start < extent.start) {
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
	return true;
}

static void remove_at(struct node **link)
{
	struct node *left = (*link)->left;
	struct node *right = (*link)->right;

	pool_give(&nodes, *link);
	while (left && right) {
		if (rank(left) > rank(right)) {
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

/* The link to one that overlaps the range, or an empty link. */
static struct node **overlapping(struct extent range)
{
	struct node **link = &root;

	while (*link && (range.end <= (*link)->extent.start || range.start >= (*link)->extent.end))
		link = range.start < (*link)->extent.start ? &(*link)->left : &(*link)->right;
	return link;
}

bool extents_add(struct extent extent)
{
	lock_take(&lock);

	bool added = insert(extent);

	lock_drop(&lock);
	return added;
}

bool extents_cut(struct extent range,
                 bool (*on_cut)(struct extent whole, struct extent head, struct extent tail))
{
	bool good = true;

	lock_take(&lock);
	for (struct node **link; good && range.start < range.end && *(link = overlapping(range));) {
		struct extent whole = (*link)->extent;
		struct extent head = { whole.start,
			               range.start > whole.start ? range.start : whole.start };
		struct extent tail = { range.end < whole.end ? range.end : whole.end, whole.end };

		remove_at(link);
		good = (!extent_bytes(head) || insert(head)) &&
		       (!extent_bytes(tail) || insert(tail)) && on_cut(whole, head, tail);
	}
	lock_drop(&lock);
	return good;
}
