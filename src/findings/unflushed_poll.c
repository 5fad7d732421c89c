/* The program keeps asking after a command that the driver will not start without a flush. */
#include "findings/batch.h"

#define FEWEST_POLLS 10
#define PATIENCE_NS (250 * MILLISECOND_NS)

void rule_unflushed_poll(struct inquiry *inquiry, const struct profile_queue *queue)
{
	const struct profile_batch *batch = &queue->batch;

	if (batch->polls < FEWEST_POLLS || batch->polled_ns < PATIENCE_NS || batch->blocked)
		return;

	struct profile_finding *finding = batch_warning(inquiry, queue, batch->polled_ns);

	finding->message = finding_text(
		inquiry,
		"the program has polled a command of %s %s times in %s; it was never "
		"flushed, and does not advance",
		queue_title(inquiry, queue), COUNT(batch->polls), DURATION(batch->polled_ns));
	batch_sites(inquiry, finding, queue, ROLE_POLLED);
	batch_sites(inquiry, finding, queue, ROLE_ENQUEUED);
	finding->fix = in_language(
		inquiry, "call clFlush before you poll: clGetEventInfo need not start any work",
		"call queue.flush() before you poll: asking for a status need not start any work");
}
