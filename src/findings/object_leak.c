/* Live buffers, kernels, queues, programs or contexts keep rising, or are left at exit. */
#include "findings/piles.h"
#include "profile/schema.h"

#include <string.h>

static const char *const release_calls[OBJECT_KINDS] = {
	[OBJECT_BUFFER] = "clReleaseMemObject",
	[OBJECT_KERNEL] = "clReleaseKernel",
	[OBJECT_QUEUE] = "clReleaseCommandQueue",
	[OBJECT_PROGRAM] = "clReleaseProgram",
	[OBJECT_CONTEXT] = "clReleaseContext",
	[OBJECT_SAMPLER] = "clReleaseSampler",
	[OBJECT_SVM] = "clSVMFree",
};

static void report(struct inquiry *inquiry, enum object_kind kind, enum pile_verdict verdict)
{
	const struct profile *profile = inquiry->profile;
	const struct profile_objects *objects = &profile->objects[kind];
	bool leak = verdict == PILE_LEAK;
	struct profile_finding *finding =
		finding_add(inquiry, leak ? SEVERITY_WARNING : SEVERITY_NOTE);

	finding->subject = object_kind_words[kind];
	finding->provisional = leak && !profile->complete;
	finding->figure = objects->live;
	finding->bytes = objects->live_bytes;
	for (size_t i = 0; i < objects->pile_count; i++)
		if (pile_judge(profile, kind, &objects->piles[i]) == verdict)
			finding_site(inquiry, finding, &objects->piles[i].site);
	finding->message = finding_text(
		inquiry, "%s %ss%s are alive %s%s", COUNT(objects->live), object_kind_words[kind],
		objects->live_bytes
			? finding_text(inquiry, " of %s%s in all",
	                               kind == OBJECT_BUFFER || kind == OBJECT_SVM ? "" : "about ",
	                               SIZE(objects->live_bytes))
			: "",
		profile->complete ? "at exit" : "at once",
		leak ? ", and those made here are not used again" : "");
	finding->fix = finding_text(inquiry,
	                            leak ? "call %s on each when you are done with it, or make one "
	                                   "and reuse it"
	                                 : "nothing, if they are a pool; if not, call %s on each "
	                                   "when you are done with it",
	                            release_calls[kind]);
}

static void report_leftovers(struct inquiry *inquiry, const bool *reported)
{
	const struct profile *profile = inquiry->profile;
	const char *list = NULL;
	uint64_t total = 0;

	for (enum object_kind kind = 0; kind < OBJECT_KINDS; kind++) {
		uint64_t live = profile->objects[kind].live;

		if (!live || reported[kind])
			continue;
		list = finding_text(inquiry, "%s%s%s %s%s", list ? list : "", list ? ", " : "",
		                    COUNT(live), object_kind_words[kind], plural(live));
		total += live;
	}
	if (!list)
		return;

	struct profile_finding *finding = finding_add(inquiry, SEVERITY_NOTE);

	finding->subject = "exit";
	finding->figure = total;
	finding->message = finding_text(inquiry, "not released at exit: %s", list);
	finding->fix = "none needed: they end with the process";
}

static bool has_event_leak(const struct profile *profile)
{
	for (size_t i = 0; i < profile->finding_count; i++)
		if (strcmp(profile->findings[i].kind, "event-leak") == 0)
			return true;
	return false;
}

void rule_object_leak(struct inquiry *inquiry)
{
	const struct profile *profile = inquiry->profile;
	bool reported[OBJECT_KINDS] = { [OBJECT_EVENT] = has_event_leak(profile),
		                        [OBJECT_BUFFER] = piles_are_mapped(profile) };

	for (enum object_kind kind = OBJECT_BUFFER; kind < OBJECT_KINDS; kind++) {
		const struct profile_objects *objects = &profile->objects[kind];
		enum pile_verdict worst = PILE_SMALL;

		for (size_t i = 0; !reported[kind] && i < objects->pile_count; i++) {
			enum pile_verdict verdict = pile_judge(profile, kind, &objects->piles[i]);

			worst = verdict > worst ? verdict : worst;
		}
		if (worst != PILE_SMALL) {
			report(inquiry, kind, worst);
			reported[kind] = true;
		}
	}
	if (profile->complete)
		report_leftovers(inquiry, reported);
}
