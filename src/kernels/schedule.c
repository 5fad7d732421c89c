#include "kernels/schedule.h"

#include "base/sort.h"

static uint64_t duration_ns(const struct timed_command *command)
{
	return excess(command->end_ns, command->start_ns);
}

static struct schedule_lane *lane_for(struct schedule *schedule, uint64_t queue)
{
	struct schedule_lane *chosen = schedule->lanes;

	for (size_t i = 0; i < schedule->lane_count; i++) {
		struct schedule_lane *lane = &schedule->lanes[i];

		if (lane->last.queue == queue)
			return lane;
		if (lane->last.end_ns < chosen->last.end_ns)
			chosen = lane;
	}

	bool partial = queue <= schedule->highest_evicted;

	if (schedule->lane_count < SCHEDULE_LANES)
		chosen = &schedule->lanes[schedule->lane_count++];
	schedule->highest_evicted = max_u64(schedule->highest_evicted, chosen->last.queue);
	*chosen = (struct schedule_lane){ .last.queue = queue, .partial = partial };
	return chosen;
}

/* NULL once there is no room for more. */
static struct profile_pair *pair_for(struct schedule *schedule, uint64_t a, uint64_t b)
{
	struct profile_pair wanted = { .first_queue = min_u64(a, b),
		                       .second_queue = max_u64(a, b) };

	for (size_t i = 0; i < schedule->pair_count; i++)
		if (schedule->pairs[i].first_queue == wanted.first_queue &&
		    schedule->pairs[i].second_queue == wanted.second_queue)
			return &schedule->pairs[i];
	if (schedule->pair_count == TIMING_PAIRS_MAX)
		return NULL;
	schedule->pairs[schedule->pair_count] = wanted;
	return &schedule->pairs[schedule->pair_count++];
}

/* How many times over its groups fill the device. */
static uint64_t waves(const struct timed_command *command)
{
	return command->resident_groups ? command->groups / command->resident_groups : 0;
}

/* A driver may stamp a kernel as started while its groups still wait for a compute unit. A kernel
 * of one wave may leave room for a small one, and a transfer needs none. */
static bool crowds_out(const struct timed_command *first, const struct timed_command *second)
{
	return second->groups && waves(first) >= (waves(second) ? 1 : 2);
}

/* TURN_CAUSES where the two took no turns, or the second was simply enqueued later. */
static enum turn_cause cause_of_turn(const struct timed_command *first,
                                     const struct timed_command *second)
{
	uint64_t shorter_ns = min_u64(duration_ns(first), duration_ns(second));
	uint64_t shared_ns = excess(min_u64(first->end_ns, second->end_ns), second->start_ns);

	if (second->queued_ns >= first->end_ns)
		return second->after_wait ? TURN_HOST_WAIT : TURN_CAUSES;
	if (second->after_event && !shared_ns)
		return TURN_DEPENDENCY;
	if (crowds_out(first, second))
		return TURN_DEVICE_FULL;
	/* It must have been there for a good part of the first one's time. */
	if (shared_ns > shorter_ns / 4 || first->end_ns - second->queued_ns < shorter_ns / 2)
		return TURN_CAUSES;
	return waves(first) && second->groups ? TURN_DEVICE_FULL : TURN_UNKNOWN;
}

static void note_turn(struct schedule *schedule, const struct timed_command *first,
                      const struct timed_command *second)
{
	enum turn_cause cause = cause_of_turn(first, second);
	struct profile_pair *pair =
		cause == TURN_CAUSES ? NULL : pair_for(schedule, first->queue, second->queue);

	if (!pair)
		return;

	struct profile_turns *turns = &pair->turns[cause];
	uint64_t *costliest_ns = &schedule->costliest_ns[pair - schedule->pairs][cause];
	uint64_t lost_ns = min_u64(duration_ns(first), duration_ns(second));

	turns->count++;
	turns->lost_ns += lost_ns;
	if (lost_ns < *costliest_ns)
		return;
	*costliest_ns = lost_ns;
	turns->first = first->name;
	turns->second = second->name;
	turns->second_queue = second->queue;
	turns->groups = first->groups;
	turns->group_size = first->group_size;
	turns->local_bytes = first->local_bytes;
	turns->resident_groups = first->resident_groups;
}

static void note_overlap(struct schedule *schedule, const struct schedule_lane *other,
                         const struct timed_command *command, uint64_t from_ns)
{
	uint64_t shared_ns = excess(min_u64(command->end_ns, other->last.end_ns),
	                            max_u64(from_ns, other->since_ns));
	struct profile_pair *pair =
		shared_ns ? pair_for(schedule, other->last.queue, command->queue) : NULL;

	if (!pair)
		return;
	pair->overlap_ns += shared_ns;
	if (crowds_out(&other->last, command))
		pair->crowded_ns += shared_ns;
}

static void add_command(struct schedule *schedule, const struct timed_command *command)
{
	struct schedule_lane *lane = lane_for(schedule, command->queue);
	const struct schedule_lane *before = lane;
	uint64_t from_ns = max_u64(command->start_ns, lane->last.end_ns);
	bool late = command->start_ns < schedule->latest_start_ns;

	for (size_t i = 0; i < schedule->lane_count; i++) {
		const struct schedule_lane *other = &schedule->lanes[i];

		if (other == lane || other->last.device != command->device)
			continue;
		note_overlap(schedule, other, command, from_ns);
		if (other->last.end_ns > before->last.end_ns)
			before = other;
	}
	if (before != lane && !late)
		note_turn(schedule, &before->last, command);

	if (command->start_ns > lane->last.end_ns)
		lane->since_ns = command->start_ns;
	lane->busy_ns += excess(command->end_ns, from_ns);
	if (command->end_ns >= lane->last.end_ns)
		lane->last = *command;

	if (!schedule->commands++ || command->start_ns < schedule->first_start_ns)
		schedule->first_start_ns = command->start_ns;
	schedule->late_commands += late;
	schedule->latest_start_ns = max_u64(schedule->latest_start_ns, command->start_ns);
	schedule->latest_end_ns = max_u64(schedule->latest_end_ns, command->end_ns);
	spans_add(&schedule->spans, (struct profile_span){ command->queue, command->name,
	                                                   command->start_ns, command->end_ns, 1 });
}

static uint64_t earliness(const void *item)
{
	return UINT64_MAX - ((const struct timed_command *)item)->start_ns;
}

void schedule_add(struct schedule *schedule, struct timed_command *commands, size_t count,
                  size_t taken)
{
	sort_by_rank(commands, count, sizeof *commands, earliness);
	for (size_t i = 0; i < taken; i++)
		add_command(schedule, &commands[i]);
}

void schedule_report(struct schedule *schedule, struct profile *profile)
{
	struct profile_timing *timing = &profile->timing;

	timing->timed_commands = schedule->commands;
	timing->late_commands = schedule->late_commands;
	timing->duration_ns = excess(schedule->latest_end_ns, schedule->first_start_ns);
	timing->pairs = schedule->pairs;
	timing->pair_count = schedule->pair_count;
	timing->spans = schedule->spans.items;
	timing->span_count = schedule->spans.count;
	for (size_t q = 0; q < profile->queue_count; q++) {
		struct profile_queue *queue = &profile->queues[q];

		queue->busy_ns = PROFILE_UNKNOWN;
		for (size_t i = 0; !queue->folded && i < schedule->lane_count; i++)
			if (schedule->lanes[i].last.queue == queue->id &&
			    !schedule->lanes[i].partial)
				queue->busy_ns = (int64_t)schedule->lanes[i].busy_ns;
	}
}
