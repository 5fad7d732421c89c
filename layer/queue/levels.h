/* How deep a queue is and how much it holds, from what has been counted and proven. Any thread. */
#pragma once

#include "queue/queue.h"

struct levels {
	uint64_t commands;
	uint64_t unflushed;
	uint64_t depth;
	uint64_t pending; /* the likely depth */
	uint64_t blocked;
	uint64_t held_bytes;
	uint64_t pending_bytes;
	uint64_t estimated_bytes; /* the part of those two that is an estimate */
	uint64_t pinned_bytes;
	uint64_t mapped_bytes; /* from the node of a device that has memory of its own */
	enum depth_basis basis;
};

/* The caller has the lock. */
struct levels queue_levels(const struct queue *queue);

/* Says that the driver has just been asked how far it is. The caller has the lock. */
void queue_note_poll(struct queue *queue);

/* The caller has the lock. */
void queue_raise_peaks(struct queue *queue, const struct levels *levels);

/* Takes the peaks, and has the monitor review the queue if it has grown by `step`. */
struct levels queue_observe(struct queue *queue, enum alarm_step step);

void queue_note_flush(struct queue *queue, struct mark mark);

enum proof {
	PROOF_NONE,       /* the command failed, so those before it may still run */
	PROOF_ONE,        /* of one command; on a queue that is in order, of those before it too */
	PROOF_ALL_BEFORE, /* a finish, a barrier, or a marker without a wait list */
	PROOF_AGAIN,      /* of one command, which may be counted already */
};

/* Says that the command at `mark`, which includes it, has ended. The caller has the lock. */
void queue_prove(struct queue *queue, struct mark mark, enum proof proof);

/* Counts a sampled command towards the batch's sites. */
void queue_note_site(struct queue *queue, struct site *site, uint64_t weight);

/* Adds to the largest of `QUEUE_SITES` sites; a new one may take the place of the smallest. */
void queue_sites_add(struct queue_site *sites, struct site *site, uint64_t count, uint64_t bytes);
