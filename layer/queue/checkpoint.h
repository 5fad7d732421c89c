/* Checkpoints: an event on one command in many, polled oldest first, tells how far the device has
 * come. A kept event can pin memory, so each is released by the call that proves it complete.
 * Only the program's threads use these, holding no lock unless it says so. Inside an event
 * callback they make no call. */
#pragma once

#include "queue/queue.h"

uint64_t checkpoint_first_stride(void);

/* Puts the next checkpoint a stride after `commands`. The caller has the queue's lock. */
void checkpoint_schedule(struct queue *queue, uint64_t commands);

bool checkpoint_claim_slowly(struct queue *queue, uint64_t commands);

/* Whether the command that follows `commands` is to be a checkpoint. */
static inline bool checkpoint_claim(struct queue *queue, uint64_t commands)
{
	return commands + 1 >= PEEK(queue->next_checkpoint) &&
	       checkpoint_claim_slowly(queue, commands);
}

/* Counts memory that commands keep alive, so that a few large ones get a checkpoint too. */
void checkpoint_note_bulk(struct queue *queue, uint64_t bytes);

/* Takes over one reference to `event`. */
void checkpoint_add(struct queue *queue, cl_event event, struct mark mark);

/* Asks the driver, unless that could flush what the program has not. */
void checkpoints_poll(struct queue *queue);

/* Releases those at or before `commands`, without asking. */
void checkpoints_release(struct queue *queue, uint64_t commands);

/* Whether one of the references to the program's event is ours. */
bool checkpoints_hold(struct queue *queue, cl_event event);
