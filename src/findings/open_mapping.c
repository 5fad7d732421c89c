/* Mappings pile up, or buffers are released while they are mapped. Buffers that are mapped once
 * and stay so are the usual way to get pinned host memory, and no fault. */
#include "findings/piles.h"

#define FEWEST 4

void rule_open_mapping(struct inquiry *inquiry)
{
	const struct profile *profile = inquiry->profile;
	const struct profile_mappings *mappings = &profile->mappings;
	uint64_t count_limit = pile_threshold(&profile->settings, OBJECT_BUFFER);
	uint64_t byte_limit = profile->settings.warn_bytes;
	bool stacked = mappings->open > profile->objects[OBJECT_BUFFER].live + count_limit ||
	               (mappings->repeated_bytes > byte_limit && mappings->open >= FEWEST);
	bool piles_up = stacked || piles_are_mapped(profile);
	bool many_released =
		mappings->released > max_u64(count_limit / 16, FEWEST) ||
		(mappings->released_bytes > byte_limit && mappings->released >= FEWEST);

	if (!piles_up && !mappings->released)
		return;

	struct profile_finding *finding =
		finding_add(inquiry, piles_up || many_released ? SEVERITY_WARNING : SEVERITY_NOTE);

	finding->queue = mappings->queue;
	finding->subject = "mappings";
	finding->figure = mappings->open + mappings->released;
	if (piles_up) {
		finding->bytes = mappings->open_bytes;
		finding->provisional = !stacked && !many_released;
		finding->message = finding_text(
			inquiry, "%s mappings, over %s, were made on queue %s and not unmapped",
			COUNT(mappings->open), SIZE(mappings->open_bytes), COUNT(mappings->queue));
	} else {
		finding->bytes = mappings->released_bytes;
		finding->message =
			finding_text(inquiry,
		                     "%s buffer%s of %s in all, mapped on queue %s, %s released "
		                     "while still mapped",
		                     COUNT(mappings->released), plural(mappings->released),
		                     SIZE(mappings->released_bytes), COUNT(mappings->queue),
		                     mappings->released == 1 ? "was" : "were");
	}
	for (size_t i = 0; i < mappings->site_count; i++)
		finding_site(inquiry, finding, &mappings->sites[i]);
	finding_detail(inquiry, finding, "why",
	               "a driver may keep a buffer's storage, and a host copy, until its last "
	               "mapping is closed");
	finding->fix = in_language(
		inquiry, "give each map its clEnqueueUnmapMemObject, before the buffer is released",
		"release each mapped array (array.base.release(), or drop the reference) before "
		"its buffer");
}
