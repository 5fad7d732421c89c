/* Storage that the program has released while commands may still use it. It is pinned on one queue
 * at a time, and moves on to the next that has a use pending. It ends when its last command is
 * known to have ended, or when the driver is seen to free it, whichever comes first. The program's
 * threads, holding no lock. */
#pragma once

#include "memory/storage.h"

/* Its last reference has gone. `handle` is its own and about to get its last release, or is NULL.
 */
void pinning_release(struct storage *storage, cl_mem handle);

/* Lets go of what the queue's progress no longer keeps. */
void pinning_unpin(struct queue *queue);

/* Nothing will tell of a released queue's progress, so it lets go of all that no watch would. */
void pinning_unpin_unwatched(struct queue *queue);
