/* A copy of a queue's figures, for the monitor, and for rows that stand for many queues. */
#pragma once

#include "queue/queue.h"

struct queue_summary {
	uint64_t id;
	uint64_t folded; /* how many queues it stands for, where more than one; else 0 */
	const struct device *device;
	const struct site *site;
	char name[QUEUE_NAME_BYTES];
	bool out_of_order;
	bool released;
	struct levels levels; /* of many: their sum */
	struct peaks peaks;   /* of many: the highest, like all the other peaks */
	struct wait_times waits;
	struct queue_limit limit;
	uint64_t measured_commands;
	uint64_t measured_bytes;
	uint64_t estimated_bytes; /* for each command */
	uint64_t flushes;
	uint64_t unproven_events; /* no more of the program's events are of pending commands */
	uint64_t blocked_ns;
	uint64_t stride;
	uint64_t peak_bound;
	uint64_t peak_unflushed;
	uint64_t peak_pinned_bytes;
	uint64_t peak_mapped_bytes;

	/* Of one queue's batch. */
	uint64_t batch_serial;
	uint64_t batch_commands;
	uint64_t growth_bytes_per_s;
	uint64_t stuck_since_ns;
	struct queue_polls polls; /* zeros once there has been a flush */
};

/* Any thread. It takes the queue's lock. */
void queue_summarize(struct queue *queue, struct queue_summary *summary);

/* `into` may be all zeros. */
void summary_merge(struct queue_summary *into, const struct queue_summary *from);
