/* Commands pile up, or a wait hangs, behind a user event that is not set. */
#include "findings/batch.h"

#define HANG_NS (3 * SECOND_NS)

void rule_blocked_queue(struct inquiry *inquiry, const struct profile_queue *queue)
{
	const struct profile_settings *settings = &inquiry->profile->settings;
	const struct profile_batch *batch = &queue->batch;
	bool large = max_u64(batch->pending, queue->unflushed) > settings->warn_commands ||
	             batch->pending_bytes + queue->pinned_bytes > settings->warn_bytes;
	/* The event is the cause where most of the batch is behind it. */
	bool piles_up = batch->blocked > settings->warn_commands ||
	                (large && 2 * batch->blocked > max_u64(batch->pending, queue->unflushed));

	if (!batch->blocked || (!piles_up && batch->blocked_wait_ns < HANG_NS))
		return;

	struct profile_finding *finding = batch_warning(inquiry, queue, batch->blocked);

	finding->message = finding_text(
		inquiry,
		"%s holds %s of host memory, with %s command%s behind a user event that "
		"is not set",
		queue_title(inquiry, queue), batch_held(inquiry, queue), COUNT(batch->blocked),
		plural(batch->blocked));
	batch_sites(inquiry, finding, queue, ROLE_GATE);
	batch_sites(inquiry, finding, queue, ROLE_ENQUEUED);
	batch_sites(inquiry, finding, queue, ROLE_STUCK);

	size_t site_count = finding->site_count;

	batch_sites(inquiry, finding, queue, ROLE_CANCELLED);
	if (batch->blocked_wait_ns >= HANG_NS)
		finding_detail(inquiry, finding, "stuck", "a wait has lasted %s behind that event",
		               DURATION(batch->blocked_wait_ns));
	if (queue->pinned_bytes)
		finding_detail(inquiry, finding, "pinned", "they keep %s of released buffers alive",
		               SIZE(queue->pinned_bytes));
	finding->fix = finding_text(inquiry,
	                            "call %s on that event before you enqueue more or wait; no "
	                            "flush or wait can drain the queue until then",
	                            in_language(inquiry, "clSetUserEventStatus", "set_status()"));
	if (finding->site_count > site_count) {
		finding_detail(inquiry, finding, "before that",
		               "the program set an event to an error, and some drivers run no "
		               "callback for an event that fails");
		finding->fix = "if that failure is why the event is not set, set it on the failure "
			       "path too: do not count on a callback there";
	}
	/* Another thread may simply be slow to set the event. */
	finding->provisional = !piles_up;
	if (!piles_up)
		return;
	batch_costs(inquiry, finding, queue);
	batch_growth(inquiry, finding, queue);
	finding->fix = finding_text(inquiry, "%s. After that, wait %s", finding->fix,
	                            batch_interval(inquiry, queue));
}
