/* The process keeps growing, and it is not the drivers' memory that does. */
#include "findings/rule.h"

/* Data that is loaded comes in a step or two. */
#define FEWEST_STEPS 3
#define FEWEST_THREADS 16
#define LINES_NAMED 4

/* Gives the bytes of all the program's lines. Owners come largest first. */
static uint64_t add_lines(struct inquiry *inquiry, struct profile_finding *finding)
{
	const struct profile *profile = inquiry->profile;
	uint64_t bytes = 0;

	for (size_t i = 0; i < profile->owner_count; i++) {
		const struct profile_owner *owner = &profile->owners[i];

		if (owner->cause != OWNER_HEAP)
			continue;
		bytes += owner->bytes;
		if (owner->site.id && finding->site_count < LINES_NAMED &&
		    32 * owner->bytes > finding->bytes)
			finding_site(inquiry, finding, &owner->site);
	}
	return bytes;
}

/* Sets the fix too. */
static const char *kind_of(struct inquiry *inquiry, struct profile_finding *finding)
{
	const struct profile *profile = inquiry->profile;
	const struct profile_outside *outside = &profile->outside;
	const struct profile_memory *memory = &profile->memory;
	bool in_use = 2 * add_lines(inquiry, finding) > outside->bytes;
	bool in_heap = outside->heap_bytes > (int64_t)(outside->bytes / 2);

	finding->fix =
		"run again with --heap (CLQMEM_HEAP=1), which names the lines that allocate it";
	if (in_use) {
		finding->fix =
			inquiry->profile->process.python
				? "drop the references to what these lines make, once you are done "
				  "with it"
				: "free what these lines allocate, once you are done with it";
		return "the program's own heap, in use";
	}
	if (outside->heap_bytes == PROFILE_UNKNOWN)
		return "malloc's heap or in mappings; clqmem cannot see which";
	if (in_heap && (profile->settings.heap ||
	                (!memory->freed_unknown && 2 * memory->freed_bytes > outside->bytes))) {
		finding->fix = "call malloc_trim(0) now and then, set MALLOC_ARENA_MAX=2, or reuse "
			       "blocks of one size";
		return "heap that was likely freed, and that malloc keeps";
	}
	if (in_heap)
		return memory->freed_unknown ? "malloc's heap, in use or else freed and kept"
		                             : "malloc's heap, in use";
	if (outside->threads >= FEWEST_THREADS) {
		finding->fix = "let threads end and join them, or use a pool";
		return finding_text(inquiry, "mappings, likely the stacks of %s more threads",
		                    COUNT(outside->threads));
	}
	if (profile->settings.heap)
		finding->fix = "compare /proc/PID/smaps at two moments; a driver may also take "
			       "memory out of clqmem's sight";
	return "mappings: large arrays, or another allocator's";
}

void rule_outside_opencl(struct inquiry *inquiry)
{
	const struct profile *profile = inquiry->profile;
	const struct profile_outside *outside = &profile->outside;

	/* An allocator's slack soon levels off. Leaked events keep host arrays alive. */
	if (outside->bytes <= profile->settings.warn_bytes || outside->steps < FEWEST_STEPS ||
	    3 * outside->late_bytes < outside->bytes ||
	    4 * outside->largest_step_bytes > 3 * outside->bytes ||
	    has_warning(profile, "event-leak"))
		return;

	struct profile_finding *finding = finding_add(inquiry, SEVERITY_NOTE);

	finding->subject = "process";
	finding->provisional = !profile->complete;
	finding->figure = finding->bytes = outside->bytes;
	finding->message = finding_text(inquiry,
	                                "the process has grown by %s that no OpenCL driver was "
	                                "seen to allocate, mostly in %s",
	                                SIZE(outside->bytes), kind_of(inquiry, finding));
	finding_detail(inquiry, finding, "over", "%s commands and %s, about %s a command",
	               COUNT(outside->commands), DURATION(outside->duration_ns),
	               SIZE(scale(outside->bytes, 1, outside->commands)));
}
