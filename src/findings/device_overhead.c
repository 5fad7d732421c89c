/* A card's driver takes much more than the buffers asked for, for a reason that the program can
 * change. */
#include "findings/rule.h"
#include "profile/schema.h"

#define NOTABLE_PART 10
#define LINES_NAMED 3
/* NVIDIA's, which is the only driver with a model. */
#define BLOCK_BYTES (2 * MIB)
#define GRAIN_BYTES 512

struct overhead {
	const struct profile_owner *largest[LINES_NAMED];
	uint64_t count;
	uint64_t bytes;
};

/* Holes may open only after the peak. */
static uint64_t bytes_of(const struct profile_owner *owner, bool at_peak)
{
	return !owner ? 0 : at_peak ? owner->peak_bytes : owner->bytes;
}

static struct overhead sum_up(const struct profile *profile, size_t device, enum cause cause,
                              bool at_peak)
{
	struct overhead sum = { 0 };

	for (size_t i = 0; i < profile->owner_count; i++) {
		const struct profile_owner *owner = &profile->owners[i];

		if (owner->place != PLACE_DEVICE || owner->device_index != device ||
		    owner->cause != cause)
			continue;
		sum.count += at_peak ? owner->peak_count : owner->count;
		sum.bytes += bytes_of(owner, at_peak);
		for (size_t k = 0; k < LINES_NAMED; k++) {
			const struct profile_owner *other = sum.largest[k];

			if (bytes_of(owner, at_peak) > bytes_of(other, at_peak)) {
				sum.largest[k] = owner;
				owner = other;
			}
		}
	}
	return sum;
}

static void explain_stack(struct inquiry *inquiry, struct profile_finding *finding,
                          const struct overhead *sum)
{
	const struct profile_owner *owner = sum->largest[0];

	finding->message = finding_text(
		inquiry, "kernel %s has a %s stack frame, so the driver reserves %s MiB",
		owner->name ? owner->name : "unknown", SIZE(owner->unit_bytes),
		COUNT(finding->sites[0].bytes / MIB));
	finding_detail(inquiry, finding, "why",
	               "it reserves the largest frame for every thread that the card can hold, "
	               "however small the launch, until the context is released");
	finding->fix = "make the kernel's private arrays smaller, or move them to a buffer; a "
		       "frame of up to 1 KiB costs nothing";
}

static void explain_padding(struct inquiry *inquiry, struct profile_finding *finding,
                            const struct overhead *sum)
{
	uint64_t bytes = sum->largest[0]->unit_bytes;
	uint64_t step = bytes > BLOCK_BYTES       ? BLOCK_BYTES
	                : bytes > BLOCK_BYTES / 2 ? BLOCK_BYTES / 2
	                                          : GRAIN_BYTES;

	finding->message =
		finding_text(inquiry, "the driver rounds %s allocation%s up by %s in all",
	                     COUNT(sum->count), plural(sum->count), SIZE(sum->bytes));
	finding_detail(inquiry, finding, "the worst", "one of %s bytes takes %s", COUNT(bytes),
	               SIZE(bytes + sum->largest[0]->unit_lost_bytes));
	if (bytes + sum->largest[0]->unit_lost_bytes > bytes - bytes % step + step || bytes < step)
		finding->fix = "keep the data in fewer, larger allocations; a buffer that is a "
			       "multiple of 2 MiB is not rounded up";
	else
		finding->fix = finding_text(inquiry,
		                            "a size of %s bytes would not be rounded up; or keep "
		                            "the data in fewer, larger buffers",
		                            COUNT(bytes - bytes % step));
}

static void explain_holes(struct inquiry *inquiry, struct profile_finding *finding,
                          const struct overhead *sum)
{
	finding->message = finding_text(inquiry,
	                                "small buffers keep about %s of the driver's 2 MiB blocks "
	                                "from being freed, and %s in those is empty",
	                                COUNT(sum->count), SIZE(sum->bytes));
	finding->fix = "make the buffers that last before those that do not, or take them as "
		       "sub-buffers of one; only buffers that fit the gaps can use them";
}

static void explain_contexts(struct inquiry *inquiry, struct profile_finding *finding,
                             const struct overhead *sum)
{
	finding->message =
		finding_text(inquiry, "%s contexts take about %s of the device, %s each",
	                     COUNT(sum->count), SIZE(sum->bytes), SIZE(sum->bytes / sum->count));
	finding->fix = finding_text(inquiry, "make one context and share it, which saves about %s",
	                            SIZE(sum->bytes - sum->bytes / sum->count));
}

static const struct {
	enum cause cause;
	uint64_t fewest; /* one context, or one block that is filling, is not the program's to
	                    change */
	void (*explain)(struct inquiry *inquiry, struct profile_finding *finding,
	                const struct overhead *sum);
} parts[] = {
	{ OWNER_STACK, 1, explain_stack },
	{ OWNER_PADDING, 2, explain_padding },
	{ OWNER_HOLES, 4, explain_holes },
	{ OWNER_CONTEXT, 2, explain_contexts },
};

static void judge(struct inquiry *inquiry, size_t device, size_t part)
{
	const struct profile *profile = inquiry->profile;
	enum cause cause = parts[part].cause;
	bool at_peak = sum_up(profile, device, cause, true).bytes >=
	               sum_up(profile, device, cause, false).bytes;
	struct overhead sum = sum_up(profile, device, cause, at_peak);

	if (sum.count < parts[part].fewest ||
	    NOTABLE_PART * sum.bytes <= profile->devices[device].peak_bytes)
		return;

	struct profile_finding *finding = finding_add(inquiry, SEVERITY_NOTE);

	finding->subject = finding_text(inquiry, "%s on device %zu", cause_words[cause], device);
	finding->provisional = finding->is_quiet = true;
	finding->figure = finding->bytes = sum.bytes;
	for (size_t i = 0; i < LINES_NAMED && sum.largest[i]; i++) {
		struct profile_site site = sum.largest[i]->site;

		site.count = at_peak ? sum.largest[i]->peak_count : sum.largest[i]->count;
		site.bytes = bytes_of(sum.largest[i], at_peak);
		site.sampled = false;
		finding_site(inquiry, finding, &site);
	}
	if (finding->site_count)
		parts[part].explain(inquiry, finding, &sum);
}

void rule_device_overhead(struct inquiry *inquiry)
{
	for (size_t device = 0; device < inquiry->profile->device_count; device++)
		for (size_t part = 0;
		     inquiry->profile->devices[device].own_memory && part < ARRAY_LENGTH(parts);
		     part++)
			judge(inquiry, device, part);
}
