/* Finished events pile up: by count, or by the memory that each one keeps alive. */
#include "base/sort.h"
#include "findings/piles.h"

#define FEWEST 16

/* Live events are only to blame for what they can account for. */
static uint64_t kept_command_bytes(const struct profile *profile)
{
	uint64_t dearest = 0;

	for (size_t i = 0; i < profile->queue_count; i++)
		dearest = max_u64(dearest, profile->queues[i].bytes_per_command);
	return min_u64(profile->events.command_bytes, scale(profile->events.finished, dearest, 1));
}

/* A pile's own bytes are those of its transfers; the rest is shared out by count. */
static void add_sites(struct inquiry *inquiry, struct profile_finding *finding,
                      uint64_t array_bytes)
{
	const struct profile_objects *objects = &inquiry->profile->objects[OBJECT_EVENT];
	uint64_t transferred_bytes = 0;

	for (size_t i = 0; i < objects->pile_count; i++)
		transferred_bytes += objects->piles[i].site.bytes;
	for (size_t i = 0; i < objects->pile_count; i++) {
		struct profile_site site = objects->piles[i].site;

		site.bytes = scale(array_bytes, site.bytes, transferred_bytes) +
		             scale(finding->bytes - array_bytes, site.count, objects->live);
		/* Events that are merely in flight at other sites are not the leak. */
		if (32 * site.count >= objects->live || 32 * site.bytes > finding->bytes)
			finding_site(inquiry, finding, &site);
	}
	sort_by_rank(finding->sites, finding->site_count, sizeof *finding->sites, site_rank);
}

/* Gives whether most of the largest pile was retained. */
static bool add_retain(struct inquiry *inquiry, struct profile_finding *finding)
{
	const struct profile_objects *objects = &inquiry->profile->objects[OBJECT_EVENT];

	for (size_t i = 0; finding->site_count && i < objects->pile_count; i++) {
		const struct profile_pile *pile = &objects->piles[i];

		if (pile->site.id == finding->sites[0].id &&
		    2 * pile->retained.count > pile->site.count) {
			finding_site(inquiry, finding, &pile->retained);
			return true;
		}
	}
	return false;
}

void rule_event_leak(struct inquiry *inquiry)
{
	const struct profile *profile = inquiry->profile;
	const struct profile_events *events = &profile->events;
	const struct profile_objects *objects = &profile->objects[OBJECT_EVENT];
	uint64_t byte_limit = profile->settings.warn_bytes;
	uint64_t command_bytes = kept_command_bytes(profile);
	uint64_t range_bytes = scale(events->host_range_bytes, events->finished, objects->live);
	bool keeps_arrays = range_bytes > byte_limit && events->host_ranges >= FEWEST &&
	                    2 * events->host_growth_bytes > range_bytes;
	bool keeps_buffers = events->buffer_bytes > byte_limit && !profile->mappings.released;

	if (events->finished <= pile_threshold(&profile->settings, OBJECT_EVENT) &&
	    (events->finished < FEWEST ||
	     !(command_bytes > byte_limit || keeps_arrays || keeps_buffers)))
		return;

	struct profile_finding *finding = finding_add(inquiry, SEVERITY_WARNING);

	finding->subject = "events";
	finding->queue = events->queue;
	finding->figure = events->finished;
	finding->bytes = command_bytes + (keeps_arrays ? range_bytes : 0) +
	                 (keeps_buffers ? events->buffer_bytes : 0);
	finding->message = finding_text(
		inquiry,
		"%s%s finished events%s have not been released, and keep about %s of host memory",
		events->finished < objects->live ? "at least " : "", COUNT(events->finished),
		events->queue
			? finding_text(inquiry, ", the latest on queue %s,", COUNT(events->queue))
			: "",
		SIZE(finding->bytes));
	add_sites(inquiry, finding, keeps_arrays ? range_bytes : 0);
	if (keeps_arrays)
		finding_detail(
			inquiry, finding, "host arrays",
			"their transfers used %s separate arrays of %s in all, and the process "
			"grew by %s meanwhile: a binding such as pyopencl keeps an array as "
			"long as its event",
			COUNT(events->host_ranges), SIZE(events->host_range_bytes),
			SIZE(events->host_growth_bytes));
	if (keeps_buffers)
		finding_detail(
			inquiry, finding, "buffers",
			"%s of released buffers is still there, with no pending command to "
			"explain it: some drivers keep a command's buffers as long as its event",
			SIZE(events->buffer_bytes));
	if (add_retain(inquiry, finding))
		finding->fix = in_language(inquiry,
		                           "each was retained, and so needs two calls of "
		                           "clReleaseEvent; or leave out the retain",
		                           "each has a reference too many: pass retain=False to "
		                           "from_int_ptr where you are handed an event to own");
	else
		finding->fix =
			in_language(inquiry,
		                    "call clReleaseEvent on each once you have used it, or pass "
		                    "NULL where you need none",
		                    "drop the reference to each event once you have used it; a "
		                    "list of them, or an array's .events, keeps them all");
}
