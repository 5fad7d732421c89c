#include "findings/group.h"

#include "base/sort.h"
#include "findings/batch.h"

#include <string.h>

#define SITES_MAX 64

static void add_site(struct profile_batch *batch, const struct profile_site *added)
{
	struct profile_site *site = batch->sites;
	const struct profile_site *end = batch->sites + batch->site_count;

	while (site < end && (site->id != added->id || strcmp(site->role, added->role) != 0))
		site++;
	if (site < end) {
		site->count += added->count;
		site->bytes += added->bytes;
	} else if (batch->site_count < SITES_MAX) {
		batch->sites[batch->site_count++] = *added;
	} else {
		sort_by_rank(batch->sites, SITES_MAX, sizeof *site, site_rank);
		if (site_rank(added) > site_rank(--site))
			*site = *added;
	}
}

static uint64_t pinned_of(const struct profile_queue *queue)
{
	return queue->batch.pinned_buffers >= FEWEST_PINNED ? queue->pinned_bytes : 0;
}

static void add_queue(struct profile_queue *group, const struct profile_queue *queue)
{
	struct profile_batch *sum = &group->batch;
	const struct profile_batch *batch = &queue->batch;

	group->folded += max_u64(queue->folded, 1);
	group->depth += queue->depth;
	group->unflushed += queue->unflushed;
	group->mapped_bytes += queue->mapped_bytes;
	group->bytes_incomplete |= queue->bytes_incomplete;
	if (queue->depth_basis > group->depth_basis)
		group->depth_basis = queue->depth_basis;
	if (queue->bytes_basis == BYTES_ESTIMATE)
		group->bytes_basis = BYTES_ESTIMATE;
	if (pinned_of(queue)) {
		group->pinned_bytes += queue->pinned_bytes;
		sum->pinned_buffers += batch->pinned_buffers;
		sum->awaited_buffers += batch->awaited_buffers;
		sum->pins_grow |= batch->pins_grow;
		sum->pinned_host_bytes += batch->pinned_host_bytes;
	}
	sum->commands += batch->commands;
	sum->pending += batch->pending;
	sum->pending_bytes += batch->pending_bytes;
	sum->unexplained_bytes += batch->unexplained_bytes;
	sum->blocked += batch->blocked;
	for (size_t i = 0; i < batch->share_count; i++)
		sum->shares[batch->shares[i].kernel].launches += batch->shares[i].launches;
	for (size_t i = 0; i < batch->site_count; i++)
		add_site(sum, &batch->sites[i]);
}

static uint64_t share_rank(const void *item)
{
	return ((const struct profile_share *)item)->launches;
}

/* Until now they were indexed by kernel. */
static void sort_shares(struct profile_batch *batch, size_t kernel_count)
{
	for (size_t i = 0; batch->shares && i < kernel_count; i++)
		if (batch->shares[i].launches)
			batch->shares[batch->share_count++] =
				(struct profile_share){ i, batch->shares[i].launches };
	sort_by_rank(batch->shares, batch->share_count, sizeof *batch->shares, share_rank);
}

bool batches_group(struct inquiry *inquiry, struct profile_queue *group)
{
	const struct profile *profile = inquiry->profile;
	struct profile_batch *sum = &group->batch;
	uint64_t heaviest_bytes = 0;

	*group = (struct profile_queue){ 0 };
	sum->shares = arena_array(inquiry->arena, profile->kernel_count + 1, sizeof *sum->shares);
	sum->sites = arena_array(inquiry->arena, SITES_MAX, sizeof *sum->sites);
	for (size_t i = 0; sum->shares && sum->sites && i < profile->queue_count; i++) {
		const struct profile_queue *queue = &profile->queues[i];
		uint64_t bytes = queue->batch.pending_bytes + pinned_of(queue);

		if (!bytes || !batch_is_unexplained(profile, queue))
			continue;
		add_queue(group, queue);
		if (bytes > heaviest_bytes) {
			heaviest_bytes = bytes;
			group->id = queue->id;
			sum->serial = queue->batch.serial;
		}
	}
	if (group->folded < 2 ||
	    sum->pending_bytes + group->pinned_bytes <= profile->settings.warn_bytes)
		return false;
	group->peak_depth = group->depth;
	group->bytes_per_command = scale(sum->pending_bytes, 1, sum->pending);
	sort_shares(sum, profile->kernel_count);
	sort_by_rank(sum->sites, sum->site_count, sizeof *sum->sites, site_rank);
	return true;
}
