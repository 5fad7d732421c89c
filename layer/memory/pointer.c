#include "memory/pointer.h"

#include "core/layer.h"
#include "store/pool.h"

struct pointer {
	struct tree_node node; /* by its start */
	struct pointer *next;  /* of the same buffer */
	struct buffer *buffer;
	uint64_t bytes;
	enum address_space space;
};

static struct pool pool = { .item_bytes = sizeof(struct pointer) };
static struct lock lock;
static struct tree_node *roots[ADDRESS_SPACES];
static _Atomic uint64_t count;

void pointer_add(struct pointer **list, enum address_space space, uint64_t start, uint64_t bytes,
                 struct buffer *buffer)
{
	lock_take(&lock, RANK_LIST);

	struct pointer *pointer = *list;

	while (pointer && (pointer->space != space || pointer->node.key != start))
		pointer = pointer->next;
	if (!pointer && (pointer = pool_take(&pool))) {
		*pointer = (struct pointer){
			.next = *list, .buffer = buffer, .bytes = bytes, .space = space
		};
		*list = pointer;
		tree_insert(&roots[space], &pointer->node, start);
		counter_add(&count, 1);
	}
	lock_drop(&lock);
	if (!pointer)
		layer_out_of_memory();
}

void pointers_remove(struct pointer **list)
{
	lock_take(&lock, RANK_LIST);
	for (struct pointer *pointer; (pointer = *list);) {
		*list = pointer->next;
		tree_remove(&roots[pointer->space], &pointer->node);
		counter_subtract(&count, 1);
		pool_give(&pool, pointer);
	}
	lock_drop(&lock);
}

struct buffer *pointer_find(enum address_space space, uint64_t address)
{
	if (!address || !PEEK(count) || !layer_on())
		return NULL;
	lock_take(&lock, RANK_LIST);

	const struct pointer *pointer = (struct pointer *)tree_at_most(roots[space], address);
	struct buffer *buffer =
		pointer && address - pointer->node.key < pointer->bytes ? pointer->buffer : NULL;

	lock_drop(&lock);
	return buffer;
}
