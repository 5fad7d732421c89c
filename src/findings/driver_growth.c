/* Handles balance and queues drain, yet the driver's memory keeps rising. */
#include "findings/rule.h"

/* A cache or an arena comes in a few large steps; a leak in many small ones. */
#define FEWEST_STEPS 5

void rule_driver_growth(struct inquiry *inquiry)
{
	const struct profile *profile = inquiry->profile;
	const struct profile_growth *growth = &profile->growth;
	const struct profile_queue *busiest = NULL;

	if (growth->driver_bytes <= profile->settings.warn_bytes || growth->steps < FEWEST_STEPS ||
	    2 * growth->largest_step_bytes > growth->driver_bytes || profile->mappings.released ||
	    profile->events.finished > profile->settings.warn_commands)
		return;
	for (size_t i = 0; i < profile->queue_count; i++)
		if (!busiest || profile->queues[i].commands > busiest->commands)
			busiest = &profile->queues[i];
	if (!busiest)
		return;

	/* NVIDIA's driver takes a host copy of a buffer whose sub-buffers are used in turn. */
	bool may_be_copies = growth->driver_bytes <= profile->memory.device_bytes;
	struct profile_finding *finding =
		finding_add(inquiry, may_be_copies ? SEVERITY_NOTE : SEVERITY_WARNING);

	finding->subject = "driver";
	finding->queue = busiest->id;
	finding->figure = finding->bytes = growth->driver_bytes;
	finding->message = finding_text(
		inquiry,
		"the driver's own memory has grown by about %s, while the program's handles "
		"balance and its queues drain",
		SIZE(growth->driver_bytes));
	for (size_t i = 0; i < min_u64(profile->site_count, 3); i++)
		finding_site(inquiry, finding, &profile->sites[i]);
	finding_detail(inquiry, finding, "driver", "%s, on %s; the busiest is %s",
	               busiest->platform, busiest->device, queue_title(inquiry, busiest));
	finding_detail(inquiry, finding, "evidence",
	               "over %s commands and %s%s; resident memory rose by %s",
	               COUNT(growth->commands), DURATION(growth->duration_ns),
	               growth->commands
	                       ? finding_text(inquiry, ", about %s a command",
	                                      SIZE(growth->driver_bytes / growth->commands))
	                       : "",
	               SIZE(growth->rss_bytes));
	finding->fix = "no object or command of the program's was seen to hold it: try another "
		       "version of the driver, and send its vendor the record (CLQMEM_OUTPUT=FILE)";
	if (may_be_copies)
		finding->fix =
			finding_text(inquiry,
		                     "it may be host copies of the %s of buffers on the device; if "
		                     "so, it stops there",
		                     SIZE(profile->memory.device_bytes));
}
