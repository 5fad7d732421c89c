/* A binary heap with the lightest item at its root. */
#include "base/top.h"

struct top top_start(struct arena *arena, size_t capacity)
{
	struct top_item *items = arena_array(arena, capacity, sizeof *items);

	return (struct top){ items, 0, items ? capacity : 0 };
}

/* Puts `added` in place of the root, which it gives. */
static struct top_item replace_root(struct top_item *items, size_t count, struct top_item added)
{
	struct top_item root = items[0];
	size_t at = 0;

	for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
		child += child + 1 < count && items[child + 1].weight < items[child].weight;
		if (items[child].weight >= added.weight)
			break;
		items[at] = items[child];
	}
	items[at] = added;
	return root;
}

void *top_offer(struct top *top, void *item, uint64_t weight)
{
	struct top_item added = { weight, item };
	size_t at = top->count;

	if (top->count == top->capacity)
		return top->count && weight > top->items[0].weight
		               ? replace_root(top->items, top->count, added).item
		               : item;
	for (; at && top->items[(at - 1) / 2].weight > weight; at = (at - 1) / 2)
		top->items[at] = top->items[(at - 1) / 2];
	top->items[at] = added;
	top->count++;
	return NULL;
}

void top_sort(struct top *top)
{
	size_t count = top->count;

	/* The weights may have changed. */
	for (top->count = 0; top->count < count;)
		top_offer(top, top->items[top->count].item, top->items[top->count].weight);
	for (size_t left = top->count; left > 1; left--)
		top->items[left - 1] = replace_root(top->items, left - 1, top->items[left - 1]);
}
