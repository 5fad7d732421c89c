#include "queue/checkpoint.h"

#include "core/settings.h"
#include "store/table.h"

#define STRIDE 64
#define MOST_SPENT 64
/* Past this many, the stride lengthens, so that their memory grows only as the root of depth. */
#define CHECKPOINTS_PER_STRIDE 8192

static uint64_t spacing_bytes(void)
{
	uint64_t limit_bytes = settings.profile.limit_bytes;

	return min_u64(settings.profile.warn_bytes, limit_bytes ? limit_bytes : UINT64_MAX) / 16;
}

static uint64_t half_stride(void)
{
	return min_u64(STRIDE / 2, settings.profile.warn_commands / 32 + 1);
}

void checkpoints_start(struct checkpoints *all)
{
	POKE(all->next_at, half_stride());
	all->longest_stride = 2 * half_stride();
}

/* The stride varies, or a loop of two kernels would always be sampled on the same one. It is never
 * longer than its nominal length, in which the error of a depth is stated. */
void checkpoints_schedule(struct checkpoints *all, uint64_t commands, uint64_t each_bytes)
{
	uint64_t stride = 2 * half_stride() * (1 + PEEK(all->count) / CHECKPOINTS_PER_STRIDE);

	if (stride * each_bytes > spacing_bytes())
		stride = spacing_bytes() / each_bytes + 1;
	all->longest_stride = max_u64(all->longest_stride, stride);
	POKE(all->bulk_bytes, 0);
	POKE(all->next_at, commands + stride - ((table_hash(commands) >> 32) * (stride / 4) >> 32));
}

/* Of two at the same moment one may be lost, which only puts the checkpoint off by one more. */
inline void checkpoints_note_bulk(struct checkpoints *all, uint64_t bytes)
{
	bytes += PEEK(all->bulk_bytes);
	POKE(all->bulk_bytes, bytes);
	if (bytes >= spacing_bytes())
		checkpoints_hurry(all);
}

void checkpoints_append(struct checkpoints *all, struct checkpoint *added, struct mark passed)
{
	added->weight = mark_since(added->mark, mark_later(all->covered, passed));
	added->older = all->newest;
	*(added->older ? &added->older->newer : &all->oldest) = added;
	all->newest = added;
	POKE(all->newest_at, added->mark.commands);
	all->covered = mark_later(all->covered, added->mark);
	all->outstanding.count += added->weight.count;
	all->outstanding.bytes += added->weight.bytes;
	POKE(all->count, PEEK(all->count) + 1);
}

void checkpoints_remove(struct checkpoints *all, struct checkpoint *removed)
{
	*(removed->older ? &removed->older->newer : &all->oldest) = removed->newer;
	*(removed->newer ? &removed->newer->older : &all->newest) = removed->older;
	if (all->rover == removed)
		all->rover = removed->newer;
	all->outstanding.count -= removed->weight.count;
	all->outstanding.bytes -= removed->weight.bytes;
	POKE(all->count, PEEK(all->count) - 1);
	INVARIANT(all->oldest || (!PEEK(all->count) && !all->outstanding.count));
}

struct checkpoint *checkpoints_lend(struct checkpoints *all, bool roving)
{
	struct checkpoint *lent = all->oldest;

	if (roving && lent) {
		lent = all->rover ? all->rover : lent->newer;
		all->rover = lent ? lent->newer : NULL;
	}
	if (!lent || lent->is_lent)
		return NULL;
	lent->is_lent = true;
	return lent;
}

void checkpoints_take_back(struct checkpoint *lent)
{
	INVARIANT(lent->is_lent);
	lent->is_lent = false;
}

struct checkpoint *checkpoints_take_passed(struct checkpoints *all, uint64_t commands)
{
	struct checkpoint *taken = all->oldest;

	while (taken && taken->is_lent)
		taken = taken->newer;
	if (!taken || taken->mark.commands > commands)
		return NULL;
	checkpoints_remove(all, taken);
	return taken;
}

bool checkpoints_keep_spent(struct checkpoints *all, struct checkpoint *spent)
{
	if (PEEK(all->spent_count) == MOST_SPENT)
		return false;
	spent->older = all->spent;
	all->spent = spent;
	POKE(all->spent_count, PEEK(all->spent_count) + 1);
	return true;
}

struct checkpoint *checkpoints_take_spent(struct checkpoints *all)
{
	struct checkpoint *taken = all->spent;

	if (taken) {
		all->spent = taken->older;
		POKE(all->spent_count, PEEK(all->spent_count) - 1);
	}
	return taken;
}

struct mark checkpoints_passed(const struct checkpoints *all)
{
	const struct checkpoint *oldest = all->oldest;

	return oldest ? (struct mark){ oldest->mark.commands - oldest->weight.count,
		                       oldest->mark.bytes - oldest->weight.bytes }
	              : all->covered;
}

struct amount checkpoints_pending(const struct checkpoints *all, struct mark now,
                                  struct mark passed)
{
	struct amount since = mark_since(now, mark_later(all->covered, passed));

	return (struct amount){ since.count + all->outstanding.count,
		                since.bytes + all->outstanding.bytes };
}
