#include "heap/extents.h"

#include "store/pool.h"
#include "store/tree.h"

struct kept {
	struct tree_node node; /* by its start */
	struct extent extent;
	enum extent_kind kind;
};

static struct lock lock;
static struct tree_node *root;
static struct pool pool = { .item_bytes = sizeof(struct kept) };

static bool insert(struct extent extent, enum extent_kind kind)
{
	struct kept *kept = pool_take(&pool);

	if (kept) {
		kept->extent = extent;
		kept->kind = kind;
		tree_insert(&root, &kept->node, (uintptr_t)extent.start);
	}
	return kept != NULL;
}

static struct kept *last_overlapping(struct extent range)
{
	struct kept *kept = (struct kept *)tree_at_most(root, (uintptr_t)range.end - 1);

	return kept && range.start < range.end && kept->extent.end > range.start ? kept : NULL;
}

bool extents_add(struct extent extent, enum extent_kind kind)
{
	lock_take(&lock, RANK_EXTENTS);

	bool added = insert(extent, kind);

	lock_drop(&lock);
	return added;
}

bool extents_last(struct extent range, struct extent *part, enum extent_kind *kind)
{
	lock_take(&lock, RANK_EXTENTS);

	const struct kept *kept = last_overlapping(range);

	if (kept) {
		part->start = kept->extent.start > range.start ? kept->extent.start : range.start;
		part->end = kept->extent.end < range.end ? kept->extent.end : range.end;
		*kind = kept->kind;
	}
	lock_drop(&lock);
	return kept != NULL;
}

bool extents_cut(struct extent range,
                 bool (*on_cut)(struct extent whole, struct extent head, struct extent tail))
{
	bool good = true;

	lock_take(&lock, RANK_EXTENTS);
	for (struct kept *kept; good && (kept = last_overlapping(range));) {
		enum extent_kind kind = kept->kind;
		struct extent whole = kept->extent;
		struct extent head = { whole.start,
			               range.start > whole.start ? range.start : whole.start };
		struct extent tail = { range.end < whole.end ? range.end : whole.end, whole.end };

		tree_remove(&root, &kept->node);
		pool_give(&pool, kept);
		good = (!extent_bytes(head) || insert(head, kind)) &&
		       (!extent_bytes(tail) || insert(tail, kind)) && on_cut(whole, head, tail);
	}
	lock_drop(&lock);
	return good;
}
