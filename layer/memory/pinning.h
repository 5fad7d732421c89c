/* Storage that the program has released while commands may still use it. It is pinned on one queue
 * at a time, and moves on to the next that has a use pending. It ends when its last command is
 * known to have ended, or when the driver is seen to free it, whichever comes first. The program's
 * threads, holding no lock. */
#pragma once

#include "memory/uses.h"

struct released_storage {
	cl_mem handle;     /* about to get its last release */
	const void *block; /* in the driver's heap, where that is known */
	struct pin pin;
	struct uses *uses; /* they must stay until `end` */
	/* Runs once, on any thread. It may hold the lock of pins. */
	void (*end)(struct uses *uses);
};

void storage_release(const struct released_storage *storage);

/* Lets go of what the queue's progress no longer keeps. */
void storage_unpin(struct queue *queue);

/* Nothing will tell of a released queue's progress, so it lets go of all that no watch would. */
void storage_unpin_unwatched(struct queue *queue);
