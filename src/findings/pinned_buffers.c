/* Pending commands keep buffers alive that the program has released. */
#include "findings/batch.h"

void rule_pinned_buffers(struct inquiry *inquiry, const struct profile_queue *queue)
{
	const struct profile_batch *batch = &queue->batch;

	/* Buffers that are all released at once, as a program ends, take no more than they did. */
	if (queue->pinned_bytes <= inquiry->profile->settings.warn_bytes ||
	    batch->pinned_buffers < FEWEST_PINNED || !batch->pins_grow)
		return;

	struct profile_finding *finding = batch_warning(inquiry, queue, queue->pinned_bytes);

	finding->message =
		finding_text(inquiry, "%s keeps %s alive in %s buffers that the program %s",
	                     queue_title(inquiry, queue), SIZE(queue->pinned_bytes),
	                     COUNT(batch->pinned_buffers),
	                     2 * batch->awaited_buffers > batch->pinned_buffers
	                             ? "releases in their commands' callbacks"
	                             : "has released");
	batch_sites(inquiry, finding, queue, ROLE_MADE);
	batch_sites(inquiry, finding, queue, ROLE_ENQUEUED);
	finding_detail(inquiry, finding, "why",
	               "a buffer lasts until the commands that use it end, and %s are "
	               "pending",
	               batch_pending(inquiry, queue));
	if (batch->pinned_host_bytes < queue->pinned_bytes)
		finding_detail(inquiry, finding, "where",
		               "%s of it was seen in host memory; the rest is the device's, or out "
		               "of sight",
		               SIZE(batch->pinned_host_bytes));
	batch_growth(inquiry, finding, queue);
	finding->fix = finding_text(inquiry, "make the buffer once and reuse it, or wait %s",
	                            batch_interval(inquiry, queue));
}
