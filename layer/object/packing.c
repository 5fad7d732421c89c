#include "object/packing.h"

#include "store/pool.h"

#define SERIAL_BITS 40
#define PITCH_BYTES 64
#define TILE_ROWS 8
#define TALLEST_TILE_ROWS 128
#define DEEPEST_TILE 16

/* Its free room is owned by the line of one live piece, its holder. */
struct block {
	struct piece *holder;
	struct owner *owner;
	uint64_t free_bytes;
	uint64_t serial;
};

/* Storage, or a gap. Those of one block are linked in order, and no two gaps touch. */
struct piece {
	struct tree_node node; /* of a gap */
	struct piece *before;
	struct piece *after;
	struct piece *next; /* of the same storage */
	struct seat *seat;
	struct block *block;   /* NULL for one that has blocks to itself */
	struct owner *padding; /* NULL for a gap */
	uint64_t bytes;
	uint64_t asked_bytes;
	bool is_padded;
};

static struct pool blocks_pool = { .item_bytes = sizeof(struct block) };
static struct pool pieces_pool = { .item_bytes = sizeof(struct piece) };

static uint64_t rounded(uint64_t value, uint64_t step)
{
	return (value + step - 1) / step * step;
}

/* A tile doubles until it covers the extent, or is as large as tiles get. */
static uint64_t tiled(uint64_t extent, uint64_t tile, uint64_t largest_tile)
{
	while (tile < extent && tile < largest_tile)
		tile *= 2;
	return rounded(max_u64(extent, 1), tile);
}

uint64_t packing_image_bytes(uint64_t row_bytes, uint64_t height, uint64_t depth, uint64_t layers)
{
	return rounded(row_bytes, PITCH_BYTES) *
	       tiled(height, TILE_ROWS, depth ? TILE_ROWS : TALLEST_TILE_ROWS) *
	       tiled(depth, 1, DEEPEST_TILE) * max_u64(layers, 1);
}

static uint64_t block_bytes(const struct seat *seat)
{
	return seat->device->driver->card->block_bytes;
}

/* The highest key that is at most a size's is the smallest gap that fits it, in the oldest block.
 */
static uint64_t key_of(const struct seat *seat, uint64_t bytes, uint64_t serial)
{
	return ((block_bytes(seat) - bytes + 1) << SERIAL_BITS) - 1 - serial;
}

static void list_gap(struct piece *gap)
{
	tree_insert(&gap->seat->gaps, &gap->node,
	            key_of(gap->seat, gap->bytes, gap->block->serial));
}

/* Room beside a piece of over half a block is that piece's rounding, since no second one fits. */
static void own_room(struct block *block, struct piece *holder, uint64_t free_bytes)
{
	struct owner *owner = !holder                   ? NULL
	                      : holder == block->holder ? block->owner
	                      : 2 * holder->bytes > block_bytes(holder->seat)
	                              ? holder->padding
	                              : overhead_owner(holder->seat, OWNER_HOLES,
	                                               holder->padding->key.site, NULL);
	uint64_t count = owner && owner->key.cause == OWNER_HOLES;

	if (owner == block->owner) {
		overhead_change(owner, (struct amount){ 0, free_bytes - block->free_bytes });
	} else {
		if (block->owner)
			overhead_change(block->owner,
			                (struct amount){
						-(uint64_t)(block->owner->key.cause == OWNER_HOLES),
						-block->free_bytes });
		if (owner)
			overhead_change(owner, (struct amount){ count, free_bytes });
	}
	*block = (struct block){ holder, owner, free_bytes, block->serial };
}

static struct piece *take_gap(struct seat *seat, uint64_t bytes)
{
	static uint64_t blocks_made;
	struct piece *gap = (struct piece *)tree_at_most(seat->gaps, key_of(seat, bytes, 0));

	if (gap) {
		tree_remove(&seat->gaps, &gap->node);
		return gap;
	}

	struct block *block = pool_take(&blocks_pool);

	gap = block ? pool_take(&pieces_pool) : NULL;
	if (gap) {
		block->serial = blocks_made++;
		*gap = (struct piece){ .seat = seat, .block = block, .bytes = block_bytes(seat) };
	}
	return gap;
}

static bool split(struct piece *piece, uint64_t bytes)
{
	struct piece *rest = piece->bytes > bytes ? pool_take(&pieces_pool) : NULL;

	if (!rest)
		return piece->bytes == bytes;
	*rest = (struct piece){ .before = piece,
		                .after = piece->after,
		                .seat = piece->seat,
		                .block = piece->block,
		                .bytes = piece->bytes - bytes };
	if (rest->after)
		rest->after->before = rest;
	piece->after = rest;
	list_gap(rest);
	return true;
}

void packing_place(struct piece **pieces, struct seat *seat, uint64_t bytes, uint64_t laid_bytes,
                   bool is_alone, const struct site *site)
{
	const struct card_model *card = seat->device->driver->card;
	bool is_packed = !is_alone && laid_bytes < card->block_bytes;
	uint64_t taken_bytes =
		rounded(laid_bytes, is_packed ? card->grain_bytes : card->block_bytes);
	struct piece *piece = is_packed ? take_gap(seat, taken_bytes) : pool_take(&pieces_pool);

	if (!piece || (is_packed && !split(piece, taken_bytes))) {
		layer_out_of_memory();
		return;
	}
	piece->bytes = taken_bytes;
	piece->asked_bytes = bytes;
	piece->padding = overhead_owner(seat, OWNER_PADDING, site, NULL);
	piece->next = *pieces;
	*pieces = piece;

	struct block *block = piece->block;
	uint64_t lost_bytes =
		(2 * taken_bytes > card->block_bytes ? rounded(taken_bytes, card->block_bytes)
	                                             : taken_bytes) -
		bytes;

	piece->is_padded = lost_bytes != 0;
	if (lost_bytes > piece->padding->unit_lost_bytes) {
		piece->padding->unit_bytes = bytes;
		piece->padding->unit_lost_bytes = lost_bytes;
	}
	if (block)
		own_room(block, block->holder ? block->holder : piece,
		         (block->holder ? block->free_bytes : card->block_bytes) - taken_bytes);
	overhead_change(piece->padding, (struct amount){ piece->is_padded, taken_bytes - bytes });
}

/* Takes in a neighbour, if that is a gap. */
static void absorb(struct piece *gap, struct piece *other)
{
	if (!other || other->padding)
		return;
	tree_remove(&gap->seat->gaps, &other->node);
	gap->bytes += other->bytes;
	if (other->before)
		other->before->after = other->after;
	if (other->after)
		other->after->before = other->before;
	pool_give(&pieces_pool, other);
}

static void free_in_block(struct piece *piece)
{
	struct block *block = piece->block;
	uint64_t free_bytes = block->free_bytes + piece->bytes;

	piece->padding = NULL;
	absorb(piece, piece->before);
	absorb(piece, piece->after);
	own_room(block,
	         block->holder != piece ? block->holder
	         : piece->before        ? piece->before
	                                : piece->after,
	         free_bytes);
	if (block->holder) {
		list_gap(piece);
	} else {
		pool_give(&blocks_pool, block);
		pool_give(&pieces_pool, piece);
	}
}

void packing_free(struct piece *pieces)
{
	for (struct piece *piece; (piece = pieces);) {
		pieces = piece->next;
		overhead_change(piece->padding,
		                (struct amount){ -(uint64_t)piece->is_padded,
		                                 piece->asked_bytes - piece->bytes });
		if (piece->block)
			free_in_block(piece);
		else
			pool_give(&pieces_pool, piece);
	}
}
