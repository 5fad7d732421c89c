/* The queue is flushed, yet the host runs far ahead of the device. */
#include "findings/batch.h"

void rule_backlog(struct inquiry *inquiry, const struct profile_queue *queue)
{
	const struct profile_settings *settings = &inquiry->profile->settings;
	const struct profile_batch *batch = &queue->batch;

	if (batch->pending <= settings->warn_commands &&
	    batch->pending_bytes <= settings->warn_bytes)
		return;

	struct profile_finding *finding = batch_warning(inquiry, queue, batch->pending);

	finding->message = finding_text(
		inquiry,
		"%s holds %s of host memory in %s commands that the device has yet to finish",
		queue_title(inquiry, queue), batch_held(inquiry, queue),
		batch_pending(inquiry, queue));
	batch_sites(inquiry, finding, queue, ROLE_ENQUEUED);
	batch_costs(inquiry, finding, queue);
	batch_growth(inquiry, finding, queue);
	finding->fix = finding_text(
		inquiry, "%sa flush alone does not slow the host: wait on an older event %s",
		batch_size_hint(inquiry, queue), batch_interval(inquiry, queue));
}
