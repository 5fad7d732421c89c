/* Commands pass the threshold with no flush or wait. */
#include "findings/batch.h"

/* No driver that keeps a record of a command does with less. */
#define CHEAP_BYTES 128
/* Less could be a compilation, or another process's turn on the core. */
#define THROTTLED_NS (50 * MILLISECOND_NS)
#define THROTTLED_BYTES (4 * MIB)

/* Whether the batch stays small because the driver blocks the host. On a busy machine any enqueue
 * can be slow, so time alone does not show that. */
static bool is_throttled(const struct profile_queue *queue)
{
	return queue->enqueue_blocked_ns >= THROTTLED_NS &&
	       (queue->throttles || queue->bytes_per_command < CHEAP_BYTES) &&
	       queue->batch.pending_bytes < THROTTLED_BYTES &&
	       4 * queue->enqueue_blocked_depth > queue->peak_depth && !queue->batch.blocked;
}

void rule_unflushed_batch(struct inquiry *inquiry, const struct profile_queue *queue)
{
	const struct profile_settings *settings = &inquiry->profile->settings;
	const struct profile_batch *batch = &queue->batch;
	bool mostly_unflushed = 2 * queue->unflushed > batch->pending;
	bool large = max_u64(queue->unflushed, batch->pending) > settings->warn_commands ||
	             batch->pending_bytes > settings->warn_bytes;

	if (queue->unflushed <= settings->warn_commands && !(large && mostly_unflushed))
		return;

	struct profile_finding *finding = batch_warning(inquiry, queue, queue->unflushed);
	const char *title = queue_title(inquiry, queue);
	bool keeps_up = batch->pending < queue->unflushed / 8;

	if (is_throttled(queue))
		finding->message = finding_text(
			inquiry,
			"%s was given %s commands with no flush or wait; this driver keeps %s for "
			"them, and has blocked the host in the enqueue for at least %s%s",
			title, COUNT(queue->unflushed),
			batch->pending_bytes ? batch_held(inquiry, queue) : "nothing",
			DURATION(queue->enqueue_blocked_ns),
			queue->depth_basis == DEPTH_SAMPLED
				? finding_text(inquiry, ", at a depth of about %s",
		                               COUNT(queue->enqueue_blocked_depth))
				: "");
	else if (batch->pending == queue->unflushed)
		finding->message = finding_text(
			inquiry,
			"%s holds %s of host memory in %s commands that were never flushed", title,
			batch_held(inquiry, queue), COUNT(queue->unflushed));
	else
		finding->message = finding_text(
			inquiry,
			"%s was given %s commands with no flush or wait; %s are pending, "
			"and hold %s of host memory",
			title, COUNT(queue->unflushed), batch_pending(inquiry, queue),
			batch_held(inquiry, queue));
	batch_sites(inquiry, finding, queue, ROLE_ENQUEUED);
	batch_costs(inquiry, finding, queue);
	if (is_throttled(queue))
		finding_detail(
			inquiry, finding, "elsewhere",
			"other drivers do not block the host, and would hold all %s commands",
			COUNT(queue->unflushed));
	else if (keeps_up)
		finding_detail(inquiry, finding, "elsewhere",
		               "this driver keeps up without a flush; others will not, and would "
		               "hold all %s commands",
		               COUNT(queue->unflushed));
	else
		batch_growth(inquiry, finding, queue);
	finding->fix = finding_text(inquiry, "%swait with %s %s", batch_size_hint(inquiry, queue),
	                            in_language(inquiry, "clFinish", "queue.finish()"),
	                            batch_interval(inquiry, queue));
}
