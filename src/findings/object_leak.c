/* Buffers, kernels, queues, programs or contexts keep rising, or are left at exit. */
#include "base/sort.h"
#include "findings/piles.h"
#include "kernels/diagnosis.h"
#include "profile/causes.h"
#include "profile/schema.h"

#include <string.h>

#define LINES_NAMED 4

static const char *const release_calls[OBJECT_KINDS] = {
	[OBJECT_BUFFER] = "clReleaseMemObject",
	[OBJECT_KERNEL] = "clReleaseKernel",
	[OBJECT_QUEUE] = "clReleaseCommandQueue",
	[OBJECT_PROGRAM] = "clReleaseProgram",
	[OBJECT_CONTEXT] = "clReleaseContext",
	[OBJECT_SAMPLER] = "clReleaseSampler",
	[OBJECT_SVM] = "clSVMFree",
	[OBJECT_COMMAND_BUFFER] = "clReleaseCommandBufferKHR",
	[OBJECT_SEMAPHORE] = "clReleaseSemaphoreKHR",
};

/* The piles of one kind that have one verdict. */
struct group {
	enum object_kind kind;
	enum pile_verdict verdict;
	const struct profile_pile *piles[LINES_NAMED]; /* the first few */
	size_t pile_count;
	uint64_t count;
	uint64_t bytes;
	uint64_t device_bytes;
	uint64_t live;
	const char *noun;
};

/* Of some verdicts, and of a pile that has gone since, it is the peak that counts. */
static struct profile_site site_of(const struct group *group, const struct profile_pile *pile)
{
	struct profile_site site = pile->site;

	site.bytes = pile_bytes(pile);
	if ((group->verdict != PILE_LEAK && group->verdict != PILE_LARGE) ||
	    2 * site.count <= pile->peak_count) {
		site.count = pile->peak_count;
		site.bytes = pile_peak_bytes(pile);
	}
	return site;
}

/* What piles up because its contexts do is part of their finding. */
static enum pile_verdict verdict_of(const struct profile *profile, enum object_kind kind,
                                    const struct profile_pile *pile)
{
	const struct profile_pile *root = pile_root(profile, pile);

	return root && pile_judge(profile, OBJECT_CONTEXT, root) != PILE_SMALL
	               ? PILE_SMALL
	               : pile_judge(profile, kind, pile);
}

static struct group find_group(const struct profile *profile, enum object_kind kind)
{
	const struct profile_objects *objects = &profile->objects[kind];
	struct group group = { .kind = kind };

	for (size_t i = 0; pile_at(objects, i); i++) {
		const struct profile_pile *pile = pile_at(objects, i);
		enum pile_verdict verdict = verdict_of(profile, kind, pile);

		if (verdict > group.verdict)
			group = (struct group){ kind, verdict,
				                .noun = pile->cause == OWNER_IMAGE ||
				                                        pile->cause == OWNER_USM
				                                ? owner_noun(pile->cause)
				                                : object_kind_words[kind] };
		if (verdict != group.verdict)
			continue;
		if (group.pile_count < LINES_NAMED)
			group.piles[group.pile_count++] = pile;
		group.count += site_of(&group, pile).count;
		group.bytes += site_of(&group, pile).bytes;
		group.device_bytes += pile->device_bytes;
		group.live += pile->site.count;
	}
	return group;
}

static const char *message_of(struct inquiry *inquiry, const struct group *group)
{
	const struct profile_pile *first = group->piles[0];
	bool is_storage = group->kind == OBJECT_BUFFER || group->kind == OBJECT_SVM;
	const char *them =
		finding_text(inquiry, "%s %ss that %s %s%s", COUNT(group->count), group->noun,
	                     first->kept_count ? "hold or keep alive" : "hold",
	                     is_storage ? "" : "about ", SIZE(group->bytes));

	if (first->content_count)
		them = finding_text(inquiry, "%s with what was made in them", them);

	switch (group->verdict) {
	case PILE_LEAK:
		return finding_text(inquiry, "%s %s, and %s once newer ones have come", them,
		                    group->live < group->count   ? "piled up"
		                    : inquiry->profile->complete ? "are alive at exit"
		                                                 : "are alive at once",
		                    first->use_unseen ? "no command names them"
		                                      : "are not used again");
	case PILE_HOARDED:
		return finding_text(inquiry,
		                    "%s piled up for the whole run and were not used again; they "
		                    "were released only at the end",
		                    them);
	case PILE_LATE:
		return finding_text(inquiry,
		                    "up to %s are alive at once, long after their last use; %s "
		                    "released, but late and in bursts, as by a garbage collector",
		                    them, group->live ? "they are" : "all are");
	case PILE_CACHE:
		return finding_text(
			inquiry,
			"a cache of %ss only grows: %s, each from a new source or new options",
			group->noun, them);
	default:
		return finding_text(
			inquiry, "%s are alive at once, and have not been used again so far", them);
	}
}

/* A library may keep a context that the program has let go of. Stacks leave out pyopencl's frames,
 * so any of its kernels may be one that it caches. */
static bool is_kept_by_library(const struct profile *profile, const struct profile_pile *contexts)
{
	for (enum object_kind kind = OBJECT_BUFFER; kind < OBJECT_KINDS; kind++)
		for (size_t i = 0; pile_at(&profile->objects[kind], i); i++) {
			const struct profile_pile *pile = pile_at(&profile->objects[kind], i);

			if ((pile->in_library ||
			     (profile->process.pyopencl && kind == OBJECT_KERNEL)) &&
			    pile_root(profile, pile) == contexts &&
			    2 * pile->peak_count >= contexts->peak_count)
				return true;
		}
	return false;
}

static const char *fix_of(struct inquiry *inquiry, const struct group *group)
{
	const char *call =
		group->piles[0]->cause == OWNER_USM ? "clMemFreeINTEL" : release_calls[group->kind];
	const char *release = in_language(inquiry, finding_text(inquiry, "call %s on each", call),
	                                  "drop the reference to each");

	if (group->kind == OBJECT_CONTEXT && is_kept_by_library(inquiry->profile, group->piles[0]))
		return finding_text(
			inquiry, "make one context and share it; or, after each, %s",
			in_language(inquiry,
		                    "close the library's object that has it, or clear the "
		                    "library's cache",
		                    "clear the cache that has it: pyopencl's own is cleared by "
		                    "pyopencl.tools.clear_first_arg_caches()"));
	if (group->piles[0]->in_library && !inquiry->profile->process.pyopencl)
		release = "have the library free each, by closing or deleting what this line gets "
			  "from it,";
	switch (group->verdict) {
	case PILE_LEAK:
		return finding_text(
			inquiry, "%s when you are done with it, or make one and reuse it", release);
	case PILE_HOARDED:
		return finding_text(inquiry,
		                    "if they are a pool, draw from it, and bound it by what each "
		                    "really costs (%s); if not, %s when you are done with it",
		                    SIZE(group->bytes / group->count), release);
	case PILE_LATE:
		return in_language(inquiry,
		                   "release each as soon as you are done with it; a collector "
		                   "cannot see their size",
		                   "call .release() on each when you are done with it, or break "
		                   "the reference cycle that holds it, or call gc.collect(); the "
		                   "collector cannot see their size");
	case PILE_CACHE:
		return "if the variants have no end, bound the cache, or pass what varies as an "
		       "argument";
	default:
		return finding_text(
			inquiry,
			"if they are no pool and will not be needed, %s when you are done with it",
			release);
	}
}

static void add_failure(struct inquiry *inquiry, struct profile_finding *finding,
                        const struct profile_pile *pile)
{
	for (size_t i = 0; i < inquiry->profile->refusal_count; i++) {
		const struct profile_refusal *refusal = &inquiry->profile->refusals[i];
		struct profile_site site = refusal->site;

		if (!pile_explains(pile, refusal))
			continue;
		site.role = "failed at";
		finding_site(inquiry, finding, &site);
		finding_detail(inquiry, finding, "out of memory", "%s (%s)",
		               shortage_text(inquiry, refusal), error_name(refusal->error));
		finding->provisional = false;
		return;
	}
}

/* A driver may never touch much of what it allocates for an object. */
static void add_resident(struct inquiry *inquiry, struct profile_finding *finding,
                         const struct group *group)
{
	const struct profile_process *process = &inquiry->profile->process;
	uint64_t grown_bytes = excess(process->peak_rss_bytes, process->first_rss_bytes);

	if (group->kind == OBJECT_BUFFER || group->kind == OBJECT_SVM || group->device_bytes ||
	    !grown_bytes || grown_bytes > group->bytes - group->bytes / 4)
		return;
	finding->bytes = group->piles[0]->content_count ? finding->bytes : grown_bytes;
	finding_detail(inquiry, finding, "resident",
	               "less than that: the whole process has grown by %s", SIZE(grown_bytes));
}

/* A test run is small, so what matters is how it would go on. */
static void add_rate(struct inquiry *inquiry, struct profile_finding *finding,
                     const struct group *group)
{
	const struct profile_pile *first = group->piles[0];
	struct profile_site site = site_of(group, first);
	uint64_t launches = excess(first->launches_at_peak, first->launches_at_first);

	if (group->verdict < PILE_HOARDED || first->amid_work < PILE_FEWEST ||
	    site.count < PILE_FEWEST || !launches || !first->growing_ns)
		return;

	/* The first one starts the span. */
	uint64_t grown_bytes = scale(site.bytes, site.count - 1, site.count);

	finding_detail(inquiry, finding, "rate",
	               "about %s in 1,000 kernel launches, or %s a minute at this run's pace",
	               SIZE(scale(grown_bytes, 1000, launches)),
	               SIZE(scale(grown_bytes, 60 * SECOND_NS, first->growing_ns)));
}

static void report(struct inquiry *inquiry, const struct group *group)
{
	const struct profile_pile *first = group->piles[0];
	struct profile_finding *finding = finding_add(
		inquiry, group->verdict >= PILE_LATE ? SEVERITY_WARNING : SEVERITY_NOTE);

	finding->subject = object_kind_words[group->kind];
	finding->provisional = !inquiry->profile->complete;
	finding->figure = group->count;
	finding->bytes = group->bytes;
	finding->message = message_of(inquiry, group);
	finding->fix = fix_of(inquiry, group);
	for (size_t i = 0; i < group->pile_count; i++) {
		struct profile_site site = site_of(group, group->piles[i]);

		finding_site(inquiry, finding, &site);
	}
	if (2 * first->retained.count > first->site.count) {
		finding_site(inquiry, finding, &first->retained);
		finding->fix = finding_text(inquiry, "%s. Each retain needs a release of its own",
		                            finding->fix);
	}
	for (size_t i = 0; i < first->kept_count; i++) {
		finding_site(inquiry, finding, &first->kept[i]);
		if (!i)
			finding_detail(inquiry, finding, "why",
			               "a released %s lasts as long as any %s needs it",
			               first->kept[0].what,
			               group->kind == OBJECT_BUFFER &&
			                               strcmp(first->kept[0].what, "context") != 0
			                       ? "sub-buffer or image"
			                       : group->noun);
	}
	for (size_t i = 0; i < first->content_count; i++)
		finding_site(inquiry, finding, &first->contents[i]);
	add_rate(inquiry, finding, group);
	add_resident(inquiry, finding, group);
	if (group->device_bytes)
		finding_detail(inquiry, finding, "where", "%s of it is on the device",
		               SIZE(group->device_bytes));
	if (group->kind == OBJECT_CONTEXT && inquiry->profile->device_count &&
	    inquiry->profile->devices[0].own_memory && !group->device_bytes)
		finding_detail(inquiry, finding, "not seen",
		               "what a context takes on the device, which can be hundreds of MiB");
	add_failure(inquiry, finding, first);
}

static void report_leftovers(struct inquiry *inquiry, const struct group *groups,
                             const bool *passed_over)
{
	const struct profile *profile = inquiry->profile;
	struct profile_site largest[LINES_NAMED] = { 0 };
	const char *list = NULL;
	uint64_t total = 0;
	uint64_t total_bytes = 0;

	for (enum object_kind kind = 0; kind < OBJECT_KINDS; kind++) {
		const struct profile_objects *objects = &profile->objects[kind];
		bool reported = groups[kind].verdict != PILE_SMALL;
		uint64_t live = excess(objects->live, reported ? groups[kind].live : 0);
		uint64_t bytes = 0;
		uint64_t reported_bytes = 0;

		if (!live || passed_over[kind])
			continue;
		for (size_t i = 0; i < objects->pile_count && kind != OBJECT_EVENT; i++) {
			struct profile_site site = objects->piles[i].site;

			bool follows = groups[OBJECT_CONTEXT].verdict != PILE_SMALL &&
			               pile_root(profile, &objects->piles[i]);

			if (follows || (reported && pile_judge(profile, kind, &objects->piles[i]) ==
			                                    groups[kind].verdict)) {
				reported_bytes += site.bytes;
				live = excess(live, follows ? site.count : 0);
				continue;
			}
			bytes += site.bytes;
			site.what = object_kind_words[kind];
			largest[LINES_NAMED - 1] = site;
			sort_by_rank(largest, LINES_NAMED, sizeof site, site_rank);
		}
		if (!live)
			continue;
		/* Not every pile is listed. */
		bytes = max_u64(bytes, excess(objects->live_bytes, reported_bytes));
		list = finding_text(inquiry, "%s%s%s %s%s%s", list ? list : "", list ? ", " : "",
		                    COUNT(live), object_kind_words[kind], plural(live),
		                    bytes ? finding_text(inquiry, " (%s)", SIZE(bytes)) : "");
		total += live;
		total_bytes += bytes;
	}
	if (!list)
		return;

	struct profile_finding *finding = finding_add(inquiry, SEVERITY_NOTE);

	finding->subject = "exit";
	finding->figure = total;
	finding->bytes = total_bytes;
	finding->message = finding_text(inquiry, "not released at exit: %s", list);
	for (size_t i = 0;
	     i < LINES_NAMED - 1 && largest[i].id && 32 * largest[i].bytes >= largest[0].bytes; i++)
		finding_site(inquiry, finding, &largest[i]);
	finding->fix =
		"they end with the process; release them if this code runs many times in one";
}

void rule_object_leak(struct inquiry *inquiry)
{
	const struct profile *profile = inquiry->profile;
	struct group groups[OBJECT_KINDS] = { 0 };
	bool passed_over[OBJECT_KINDS] = { [OBJECT_EVENT] = has_warning(profile, "event-leak"),
		                           [OBJECT_BUFFER] = piles_are_mapped(profile) };

	for (enum object_kind kind = OBJECT_BUFFER; kind < OBJECT_KINDS; kind++) {
		if (!passed_over[kind])
			groups[kind] = find_group(profile, kind);
		if (groups[kind].verdict != PILE_SMALL)
			report(inquiry, &groups[kind]);
	}
	if (profile->complete)
		report_leftovers(inquiry, groups, passed_over);
}
