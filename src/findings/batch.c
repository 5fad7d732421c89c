#include "findings/batch.h"

#include <string.h>

#define SITES_PER_ROLE 4
#define NEGLIGIBLE_PART 100
#define KERNELS_NAMED 4
/* Enough to keep any device busy between two waits. */
#define LONGEST_INTERVAL 1000

bool batch_is_unexplained(const struct profile *profile, const struct profile_queue *queue)
{
	for (size_t i = 0; queue->batch.serial && i < profile->finding_count; i++)
		if (profile->findings[i].batch == queue->batch.serial)
			return false;
	return queue->batch.serial != 0;
}

struct profile_finding *batch_warning(struct inquiry *inquiry, const struct profile_queue *queue,
                                      uint64_t figure)
{
	struct profile_finding *finding = finding_add(inquiry, SEVERITY_WARNING);

	finding->queue = queue->id;
	finding->batch = queue->batch.serial;
	finding->figure = figure;
	finding->bytes = queue->batch.pending_bytes + queue->batch.pinned_host_bytes;
	return finding;
}

void batch_sites(struct inquiry *inquiry, struct profile_finding *finding,
                 const struct profile_queue *queue, const char *role)
{
	uint64_t largest = 0;
	size_t added = 0;

	for (size_t i = 0; i < queue->batch.site_count && added < SITES_PER_ROLE; i++) {
		const struct profile_site *site = &queue->batch.sites[i];

		if (strcmp(site->role, role) != 0 || site_rank(site) < largest / NEGLIGIBLE_PART)
			continue;
		finding_site(inquiry, finding, site);
		largest = max_u64(largest, site_rank(site));
		added++;
	}
}

static const struct profile_kernel *kernel_of(const struct inquiry *inquiry,
                                              const struct profile_queue *queue, size_t share)
{
	return &inquiry->profile->kernels[queue->batch.shares[share].kernel];
}

static void list_contents(struct inquiry *inquiry, struct profile_finding *finding,
                          const struct profile_queue *queue)
{
	const struct profile_batch *batch = &queue->batch;
	uint64_t others = batch->commands;
	const char *list = "";

	for (size_t i = 0; i < min_u64(batch->share_count, KERNELS_NAMED); i++) {
		list = finding_text(inquiry, "%s%s%s (%s)", list, i ? ", " : "",
		                    kernel_of(inquiry, queue, i)->name,
		                    COUNT(batch->shares[i].launches));
		others = excess(others, batch->shares[i].launches);
	}
	if (*list && others)
		list = finding_text(inquiry, "%s and %s other command%s", list, COUNT(others),
		                    plural(others));
	if (*list)
		finding_detail(inquiry, finding, "the batch", "%s", list);
}

static const char *join(struct inquiry *inquiry, const char *list, const char *separator,
                        const char *item)
{
	return list ? finding_text(inquiry, "%s%s%s", list, separator, item) : item;
}

/* A launch cannot hold a copy of something larger than itself. Nothing else rules a copy out. */
static void judge_copies(struct inquiry *inquiry, struct profile_finding *finding,
                         const struct profile_queue *queue, uint64_t unseen_bytes)
{
	const struct profile_kernel *kernel = kernel_of(inquiry, queue, 0);
	uint64_t cost = max_u64(kernel->bytes_per_launch, queue->bytes_per_command) + unseen_bytes +
	                scale(queue->mapped_bytes, 1, queue->batch.pending);
	const char *lists[2] = { NULL, NULL };

	if (kernel->buffers) {
		const char *size = SIZE(kernel->buffer_bytes);

		lists[cost < kernel->buffer_bytes] =
			kernel->buffers == 1 ? finding_text(inquiry, "its %s buffer", size)
					     : finding_text(inquiry, "its %s buffers (%s together)",
		                                            COUNT(kernel->buffers), size);
	}
	if (kernel->dynamic_local_bytes) {
		bool smaller = cost < kernel->local_bytes;

		lists[smaller] = join(
			inquiry, lists[smaller], " or ",
			finding_text(inquiry, "its %s of local memory", SIZE(kernel->local_bytes)));
	}
	if (lists[true])
		finding_detail(inquiry, finding, "not the cause",
		               "a launch of %s is too small to hold a copy of %s", kernel->name,
		               lists[true]);
	if (lists[false])
		finding_detail(inquiry, finding, "not ruled out",
		               "a launch of %s is large enough to hold a copy of %s; change that "
		               "size and see whether the cost follows",
		               kernel->name, lists[false]);
}

void batch_costs(struct inquiry *inquiry, struct profile_finding *finding,
                 const struct profile_queue *queue)
{
	const struct profile_batch *batch = &queue->batch;
	bool unexplained = batch->unexplained_bytes > max_u64(batch->pending_bytes, 16 * MIB);
	uint64_t unseen_bytes =
		unexplained ? scale(batch->unexplained_bytes, 1, batch->pending) : 0;

	list_contents(inquiry, finding, queue);
	if (queue->bytes_basis == BYTES_ESTIMATE)
		finding_detail(inquiry, finding, "each costs",
		               "about %s, an estimate from growth against depth",
		               SIZE(queue->bytes_per_command));
	else if (queue->bytes_per_command)
		finding_detail(inquiry, finding, "each costs", "%s in the driver",
		               SIZE(queue->bytes_per_command));
	else
		finding_detail(inquiry, finding, "each costs",
		               "nothing that the driver was seen to allocate");
	if (queue->mapped_bytes >= MIB)
		finding_detail(inquiry, finding, "besides",
		               "the driver has taken %s from the device for this queue's commands",
		               SIZE(queue->mapped_bytes));
	if (unexplained)
		finding_detail(
			inquiry, finding, "unattributed",
			"the process grew by %s more meanwhile: the program's own memory, or "
			"about %s a command that the driver took out of sight",
			SIZE(batch->unexplained_bytes), SIZE(unseen_bytes));
	if (batch->share_count && queue->bytes_per_command && !queue->bytes_incomplete)
		judge_copies(inquiry, finding, queue, unseen_bytes);
}

void batch_growth(struct inquiry *inquiry, struct profile_finding *finding,
                  const struct profile_queue *queue)
{
	const struct profile_process *process = &inquiry->profile->process;
	uint64_t rate = queue->batch.growth_bytes_per_s;
	uint64_t taken = queue->batch.taken_bytes_per_s;
	const char *outlook = "";

	if (!rate)
		return;
	if (taken < rate / NEGLIGIBLE_PART * 5)
		outlook = " allocated, next to none of which adds to the resident size so far";
	else if (process->available_bytes >= 0)
		outlook = finding_text(
			inquiry, "%s; at that rate the %s left in %s would last about %s",
			taken < rate - rate / 10
				? finding_text(inquiry, " allocated, and %s/s resident",
		                               SIZE(taken))
				: "",
			SIZE((uint64_t)process->available_bytes), process->available_in,
			DURATION(scale((uint64_t)process->available_bytes, SECOND_NS, taken)));
	finding_detail(inquiry, finding, DETAIL_GROWTH, "%s/s%s", SIZE(rate), outlook);
}

const char *batch_held(struct inquiry *inquiry, const struct profile_queue *queue)
{
	return finding_text(inquiry, "%s%s",
	                    queue->bytes_basis == BYTES_ESTIMATE ? "an estimated "
	                    : queue->bytes_incomplete            ? "at least "
	                                                         : "",
	                    SIZE(queue->batch.pending_bytes));
}

const char *batch_pending(struct inquiry *inquiry, const struct profile_queue *queue)
{
	if (queue->depth_basis == DEPTH_UPPER_BOUND)
		return finding_text(inquiry, "up to %s", COUNT(queue->depth));

	bool exact = queue->depth_basis == DEPTH_EXACT && queue->batch.pending == queue->peak_depth;

	return finding_text(inquiry, "%s%s", exact ? "" : "about ", COUNT(queue->batch.pending));
}

const char *batch_interval(struct inquiry *inquiry, const struct profile_queue *queue)
{
	const struct profile_settings *settings = &inquiry->profile->settings;
	uint64_t each_bytes =
		queue->bytes_per_command + scale(queue->pinned_bytes, 1, queue->batch.pending);
	uint64_t commands = min_u64(LONGEST_INTERVAL, settings->warn_commands);
	uint64_t queues = max_u64(queue->folded, 1);
	uint64_t unit = 1;

	commands = max_u64(
		1, min_u64(commands, settings->warn_bytes / queues / max_u64(each_bytes, 1)));
	while (commands / unit >= 10)
		unit *= 10;
	commands -= commands % unit;

	const char *every = commands == 1
	                            ? "after every command"
	                            : finding_text(inquiry, "every %s commands", COUNT(commands));
	/* Rounded up, so that the promise holds. */
	uint64_t bound_bytes = (commands * each_bytes / MIB + 1) * MIB;

	if (!each_bytes)
		return every;
	if (queues > 1)
		return finding_text(inquiry, "%s on each queue, to stay within %s in all", every,
		                    SIZE((commands * each_bytes * queues / MIB + 1) * MIB));
	if (2 * bound_bytes > settings->warn_bytes)
		bound_bytes = max_u64(settings->warn_bytes, commands * each_bytes);
	return finding_text(inquiry, "%s to stay within %s%s", every, SIZE(bound_bytes),
	                    settings->limit_bytes
	                            ? ""
	                            : finding_text(inquiry, " (CLQMEM_LIMIT=%s does it for you)",
	                                           SETTING(bound_bytes)));
}

const char *batch_size_hint(struct inquiry *inquiry, const struct profile_queue *queue)
{
	uint64_t launches = 0;

	for (size_t i = 0; i < queue->batch.share_count; i++)
		if (kernel_of(inquiry, queue, i)->max_work_items == 1)
			launches += queue->batch.shares[i].launches;
	if (!launches || launches < queue->batch.commands)
		return "";
	return "every launch has a global size of 1: is the batch size what you meant? If so, ";
}
