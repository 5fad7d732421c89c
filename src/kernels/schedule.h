/* What the times of finished commands add up to: how busy each queue was, how far queues
 * overlapped, and why they took turns. Its size and its cost per command are fixed. A zeroed
 * schedule is empty, and a plain copy is a whole one. One thread at a time may use it. */
#pragma once

#include "kernels/spans.h"
#include "profile/profile.h"

#define SCHEDULE_LANES 64

/* Times are the timeline's. */
struct timed_command {
	uint64_t queue;
	const void *device; /* only compared */
	const char *name;   /* must last */
	uint64_t queued_ns;
	uint64_t start_ns;
	uint64_t end_ns;
	uint64_t groups; /* these four are 0 for all but a launch */
	uint32_t group_size;
	uint32_t local_bytes;
	uint32_t resident_groups;
	bool after_event; /* it waits for an event of another queue */
	bool after_wait;  /* the host has waited since this queue's previous command */
};

struct schedule_lane {
	struct timed_command last; /* the one that ended latest */
	uint64_t since_ns;         /* the queue was busy from then until that end */
	uint64_t busy_ns;
	bool partial; /* an earlier lane of this queue may have been given up */
};

struct schedule {
	struct schedule_lane lanes[SCHEDULE_LANES];
	size_t lane_count;
	uint64_t highest_evicted;
	struct profile_pair pairs[TIMING_PAIRS_MAX];
	uint64_t costliest_ns[TIMING_PAIRS_MAX][TURN_CAUSES];
	size_t pair_count;
	uint64_t commands;
	uint64_t late_commands;
	uint64_t first_start_ns;
	uint64_t latest_start_ns;
	uint64_t latest_end_ns;
	struct spans spans;
};

/* Sorts `commands` by their start, and adds the first `taken`. One that started before a command of
 * an earlier call counts as late: some of its overlap may be missed. */
void schedule_add(struct schedule *schedule, struct timed_command *commands, size_t count,
                  size_t taken);

/* Fills in the profile's timing and its queues' busy times. They point into `schedule`. */
void schedule_report(struct schedule *schedule, struct profile *profile);
