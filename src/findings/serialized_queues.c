/* Two queues of one device had work for it together, and ran one after the other. */
#include "findings/rule.h"

#include <inttypes.h>

#define MOST_NOTES 4
#define LEAST_BUSY_NS MILLISECOND_NS
/* A finding is never taken back, so a run that goes on must show much more. */
#define LEAST_BUSY_SO_FAR_NS (5 * SECOND_NS)

static const struct profile_queue *find_queue(const struct profile *profile, uint64_t id)
{
	for (size_t i = 0; i < profile->queue_count; i++)
		if (profile->queues[i].id == id && profile->queues[i].busy_ns > 0)
			return &profile->queues[i];
	return NULL;
}

/* A loop that waits for both queues after each round takes one turn there, whatever else keeps
 * them apart. So waits count for less. */
static uint64_t weight(const struct profile_pair *pair, enum turn_cause cause)
{
	return pair->turns[cause].lost_ns / (cause == TURN_HOST_WAIT ? 3 : 1);
}

static enum turn_cause likeliest(const struct profile_pair *pair)
{
	enum turn_cause best = TURN_DEPENDENCY;

	for (enum turn_cause cause = best; cause < TURN_CAUSES; cause++)
		if (weight(pair, cause) > weight(pair, best))
			best = cause;
	return best;
}

static const char *explain(struct inquiry *inquiry, struct profile_finding *finding,
                           enum turn_cause cause, const struct profile_turns *turns)
{
	const char *first = turns->first ? turns->first : "a command";
	const char *second =
		finding_text(inquiry, "%s on queue %" PRIu64,
	                     turns->second ? turns->second : "a command", turns->second_queue);

	switch (cause) {
	case TURN_DEPENDENCY:
		finding->fix =
			"drop the event from the wait list if the data allow it, or give each "
			"queue a part of the data to take through every step";
		return finding_text(inquiry,
		                    "an event dependency: %s waits for another queue's event, and "
		                    "starts after %s",
		                    second, first);
	case TURN_HOST_WAIT:
		finding->fix =
			"enqueue on both queues and flush them before you wait for either; a "
			"blocking read or write is a wait too";
		return finding_text(inquiry,
		                    "a host wait: %s is enqueued only after the program has waited "
		                    "for %s",
		                    second, first);
	case TURN_DEVICE_FULL:
		finding->fix =
			"nothing is lost while the device is full. To run side by side, each "
			"kernel needs fewer groups, or groups that take less";
		return finding_text(
			inquiry,
			"%s fills the device: it has %s groups of %s%s, and at most %s run at once",
			first, COUNT(turns->groups), COUNT(turns->group_size),
			turns->local_bytes ? finding_text(inquiry, " with %s of local memory each",
		                                          SIZE(turns->local_bytes))
					   : "",
			COUNT(turns->resident_groups));
	default:
		finding->fix =
			"flush each queue after its enqueue, and give each buffers of its own; "
			"some drivers run one command at a time even so";
		return finding_text(
			inquiry,
			"cannot be told: %s was enqueued while %s ran, with no event of "
			"another queue to wait for",
			second, first);
	}
}

static bool check(struct inquiry *inquiry, const struct profile_pair *pair)
{
	const struct profile_queue *first = find_queue(inquiry->profile, pair->first_queue);
	const struct profile_queue *second = find_queue(inquiry->profile, pair->second_queue);
	enum turn_cause cause = likeliest(pair);
	const struct profile_turns *turns = &pair->turns[cause];

	if (!first || !second || !turns->count)
		return false;

	uint64_t possible_ns = min_u64((uint64_t)first->busy_ns, (uint64_t)second->busy_ns);
	uint64_t least_ns = inquiry->profile->complete ? LEAST_BUSY_NS : LEAST_BUSY_SO_FAR_NS;
	uint64_t together_ns = excess(pair->overlap_ns, pair->crowded_ns);

	/* One wait between two queues is one stage of a program following another. */
	if (possible_ns < least_ns || together_ns > possible_ns / 4 ||
	    (cause == TURN_HOST_WAIT && turns->lost_ns < possible_ns / 4))
		return false;

	struct profile_finding *finding = finding_add(inquiry, SEVERITY_NOTE);

	finding->queue = second->id;
	finding->subject =
		finding_text(inquiry, "queues %" PRIu64 " and %" PRIu64, first->id, second->id);
	finding->figure = possible_ns;
	finding->message = finding_text(
		inquiry,
		"%s and %s took turns: they were busy for %s and %s, and side by side for %s",
		queue_title(inquiry, first), queue_title(inquiry, second),
		DURATION((uint64_t)first->busy_ns), DURATION((uint64_t)second->busy_ns),
		together_ns ? DURATION(together_ns) : "none of it");
	finding_detail(inquiry, finding, "likely cause", "%s (%s time%s)",
	               explain(inquiry, finding, cause, turns), COUNT(turns->count),
	               plural(turns->count));
	if (pair->crowded_ns)
		finding_detail(inquiry, finding, "not counted",
		               "%s in which both had a kernel started, and one filled the device",
		               DURATION(pair->crowded_ns));
	return true;
}

void rule_serialized_queues(struct inquiry *inquiry)
{
	const struct profile_timing *timing = &inquiry->profile->timing;
	size_t notes = 0;

	if (timing->untimed_commands + timing->late_commands > timing->timed_commands / 4)
		return;
	for (size_t i = 0; i < timing->pair_count && notes < MOST_NOTES; i++)
		notes += check(inquiry, &timing->pairs[i]);
}
