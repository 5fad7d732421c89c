#include "cli/views/tally.h"

#include "cli/base/compare.h"
#include "cli/base/message.h"

#include <stdlib.h>
#include <string.h>

static uint64_t hash_text(uint64_t hash, const char *text)
{
	return text ? hash_bytes(hash, text, strlen(text) + 1) : hash_bytes(hash, "", 1);
}

static uint64_t hash_number(uint64_t hash, uint64_t number)
{
	return hash_bytes(hash, &number, sizeof number);
}

static bool has_line(const struct profile_frame *frame)
{
	return frame->file && frame->line;
}

static uint64_t position(const struct profile_frame *frame)
{
	return has_line(frame) ? frame->line : frame->offset;
}

/* Two builds may lie in different folders, so a path counts by its last part. */
static uint64_t hash_function(uint64_t hash, const struct profile_frame *frame)
{
	const char *path = has_line(frame) ? frame->file : frame->module;

	return hash_text(hash_text(hash, path ? basename(path) : NULL), frame->function);
}

bool tally_same_frame(const struct profile_frame *one, const struct profile_frame *other)
{
	return position(one) == position(other) &&
	       hash_function(HASH_START, one) == hash_function(HASH_START, other);
}

static struct tally_item make_item(const struct profile_owner *owner, struct amount amount)
{
	const struct profile_site *site = &owner->site;
	uint64_t shape = hash_number(hash_number(HASH_START, owner->cause), owner->folded > 0);
	uint64_t positions = HASH_START;

	shape = hash_text(shape, owner->name);
	for (size_t i = 0; i < site->frame_count; i++) {
		shape = hash_function(shape, &site->frames[i]);
		positions = hash_number(positions, position(&site->frames[i]));
	}
	return (struct tally_item){ owner, amount, hash_number(shape, positions), shape };
}

uint64_t tally_key(const struct profile_owner *owner)
{
	return make_item(owner, (struct amount){ 0 }).key;
}

static int by_key(const void *one, const void *other)
{
	return compare_numbers(((const struct tally_item *)one)->key,
	                       ((const struct tally_item *)other)->key);
}

static int by_shape_and_lines(const void *one_item, const void *other_item)
{
	const struct tally_item *one = one_item;
	const struct tally_item *other = other_item;
	const struct profile_site *sites[] = { &one->owner->site, &other->owner->site };
	int order = compare_numbers(one->shape, other->shape);

	for (size_t i = 0; !order && i < min_u64(sites[0]->frame_count, sites[1]->frame_count); i++)
		order = compare_numbers(position(&sites[0]->frames[i]),
		                        position(&sites[1]->frames[i]));
	return order;
}

struct tally tally_make(struct arena *arena, const struct profile *profile,
                        const struct place *place, enum moment moment)
{
	size_t room = 0;
	size_t count = 0;

	for (size_t i = 0; place && i < profile->owner_count; i++)
		room += place_has(place, &profile->owners[i]);

	struct tally tally = { need_memory(arena_array(arena, room, sizeof *tally.items)), 0 };

	for (size_t i = 0; place && i < profile->owner_count; i++) {
		const struct profile_owner *owner = &profile->owners[i];
		struct amount amount = amount_of(owner, moment);

		if (amount.bytes && place_has(place, owner))
			tally.items[count++] = make_item(owner, amount);
	}
	qsort(tally.items, count, sizeof *tally.items, by_key);
	for (size_t i = 0; i < count; i++) {
		struct tally_item *last = tally.count ? &tally.items[tally.count - 1] : NULL;

		if (last && last->key == tally.items[i].key)
			last->amount = amount_sum(last->amount, tally.items[i].amount);
		else
			tally.items[tally.count++] = tally.items[i];
	}
	return tally;
}

/* Takes both items out of their tallies, by clearing their owners. */
static void join(struct tally_pairs *pairs, struct tally_item *before, struct tally_item *after)
{
	pairs->items[pairs->count++] =
		(struct tally_pair){ after->owner, before->amount, after->amount };
	before->owner = after->owner = NULL;
}

static void drop_joined(struct tally *tally)
{
	size_t count = 0;

	for (size_t i = 0; i < tally->count; i++)
		if (tally->items[i].owner)
			tally->items[count++] = tally->items[i];
	tally->count = count;
}

static void join_by_key(struct tally_pairs *pairs, struct tally *before, struct tally *after)
{
	for (size_t i = 0; i < before->count; i++) {
		struct tally_item *match = bsearch(&before->items[i], after->items, after->count,
		                                   sizeof *after->items, by_key);

		if (match)
			join(pairs, &before->items[i], match);
	}
	drop_joined(before);
	drop_joined(after);
}

static size_t count_shape(const struct tally *tally, size_t first, uint64_t shape)
{
	size_t end = first;

	while (end < tally->count && tally->items[end].shape == shape)
		end++;
	return end - first;
}

static void join_by_shape(struct tally_pairs *pairs, struct tally *before, struct tally *after)
{
	qsort(before->items, before->count, sizeof *before->items, by_shape_and_lines);
	qsort(after->items, after->count, sizeof *after->items, by_shape_and_lines);
	for (size_t old = 0, new = 0; old < before->count &&new < after->count;) {
		uint64_t shape = min_u64(before->items[old].shape, after->items[new].shape);
		size_t olds = count_shape(before, old, shape);
		size_t news = count_shape(after, new, shape);

		for (size_t i = 0; olds == news && i < olds; i++)
			join(pairs, &before->items[old + i], &after->items[new + i]);
		old += olds;
		new += news;
	}
	drop_joined(before);
	drop_joined(after);
}

struct tally_pairs tally_pair(struct arena *arena, struct tally before, struct tally after,
                              bool lines_move)
{
	struct tally_pairs pairs = {
		need_memory(arena_array(arena, before.count + after.count, sizeof *pairs.items)), 0
	};

	join_by_key(&pairs, &before, &after);
	if (lines_move)
		join_by_shape(&pairs, &before, &after);
	for (size_t i = 0; i < before.count; i++)
		pairs.items[pairs.count++] =
			(struct tally_pair){ .owner = before.items[i].owner,
			                     .before = before.items[i].amount };
	for (size_t i = 0; i < after.count; i++)
		pairs.items[pairs.count++] = (struct tally_pair){ .owner = after.items[i].owner,
			                                          .after = after.items[i].amount };
	return pairs;
}
