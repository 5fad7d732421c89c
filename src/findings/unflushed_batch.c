/* Commands pass the threshold with no flush or wait. */
#include "findings/batch.h"

static void check(struct inquiry *inquiry, const struct profile_queue *queue)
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

	if (batch->pending == queue->unflushed)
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
	if (keeps_up)
		finding_detail(inquiry, finding, "elsewhere",
		               "this driver keeps up without a flush; others will not, and would "
		               "hold all %s commands",
		               COUNT(queue->unflushed));
	else
		batch_growth(inquiry, finding, queue);
	finding->fix =
		finding_text(inquiry, "%swait with clFinish %s", batch_size_hint(inquiry, queue),
	                     batch_interval(inquiry, queue));
}

void rule_unflushed_batch(struct inquiry *inquiry)
{
	batch_each(inquiry, check);
}
