/* Time that is lost in many small steps: tiny blocking transfers, and storage that is made and
 * released again and again. */
#include "findings/piles.h"
#include "profile/causes.h"
#include "profile/schema.h"

#define FEWEST_TRANSFERS 1000
#define TINY_BYTES (4 * KIB)
#define FEWEST_CHURNED 32
/* How many times over a line must have made what it ever had at once. */
#define FEWEST_TURNS 8
#define LEAST_NS (5 * MILLISECOND_NS)
/* The calls are only where churn shows. The pages' faults, in the commands, cost as much again. */
#define NOTABLE_PART 50

static struct profile_finding *add_note(struct inquiry *inquiry, const struct profile_site *site,
                                        uint64_t count)
{
	struct profile_finding *finding = finding_add(inquiry, SEVERITY_NOTE);

	finding->provisional = finding->is_quiet = true;
	finding->figure = count;
	finding_site(inquiry, finding, site);
	return finding;
}

/* Only transfers with no other work between them could be one. */
void rule_small_transfers(struct inquiry *inquiry)
{
	for (size_t i = 0; i < inquiry->profile->transfer_count; i++) {
		const struct profile_transfer *line = &inquiry->profile->transfers[i];

		if (line->alone < FEWEST_TRANSFERS || 2 * line->alone <= line->count ||
		    line->alone_bytes > TINY_BYTES * line->alone || line->alone_ns < LEAST_NS)
			continue;

		struct profile_finding *finding = add_note(inquiry, &line->site, line->blocking);

		finding->bytes = line->bytes;
		finding->message = finding_text(
			inquiry, "%s blocking %ss of %s%s each held the host up for %s",
			COUNT(line->blocking), direction_words[line->direction],
			line->bytes % line->count ? "about " : "", SIZE(line->bytes / line->count),
			DURATION(line->blocked_ns));
		finding->fix =
			finding_text(inquiry, "move the %s in one %s, which would save up to %s",
		                     SIZE(line->bytes), direction_words[line->direction],
		                     DURATION(line->alone_ns - line->alone_ns / line->alone));
	}
}

static void judge_churn(struct inquiry *inquiry, const struct profile_pile *pile)
{
	if (pile->created < max_u64(FEWEST_CHURNED, FEWEST_TURNS * pile->peak_count) ||
	    4 * pile->repeats < 3 * pile->created ||
	    pile->handling_ns < max_u64(LEAST_NS, pile->handling_span_ns / NOTABLE_PART))
		return;

	struct profile_site site = pile->site;

	site.count = pile->created;
	site.bytes = pile->created_bytes;

	struct profile_finding *finding = add_note(inquiry, &site, pile->created);

	finding->bytes = pile->created_bytes;
	finding->message = finding_text(inquiry,
	                                "%s %ss of the same few sizes, %s in all, were made and "
	                                "released; those calls took about %s",
	                                COUNT(pile->created), owner_noun(pile->cause),
	                                SIZE(pile->created_bytes), DURATION(pile->handling_ns));
	finding->fix = "keep one of each size and use it again. That may raise the need, since "
		       "they then last longer";
}

void rule_allocation_churn(struct inquiry *inquiry)
{
	for (enum object_kind kind = OBJECT_BUFFER; kind < OBJECT_KINDS; kind++)
		for (size_t i = 0; pile_at(&inquiry->profile->objects[kind], i); i++)
			judge_churn(inquiry, pile_at(&inquiry->profile->objects[kind], i));
}
