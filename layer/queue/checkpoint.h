/* A queue's checkpoints: an event on one command in many, whose end tells how far the device has
 * come. On a queue that is out of order, each is a sample of the commands since the one before.
 * This file keeps the list and the schedule; command/learn.c asks the driver. The caller has the
 * queue's lock, but for the inline functions. */
#pragma once

#include "queue/counts.h"

struct checkpoint {
	struct checkpoint *older;
	struct checkpoint *newer;
	void *event;
	struct mark mark;
	struct amount weight; /* what it stands for */
	bool is_own;          /* the program does not have its event */
	bool is_lent;         /* a thread is asking after it, and no other may release it */
};

struct checkpoints {
	_Atomic uint64_t next_at;    /* a count of commands */
	_Atomic uint64_t bulk_bytes; /* pinned or in large blocks since the last one */
	_Atomic uint64_t count;
	_Atomic uint64_t newest_at;
	struct checkpoint *oldest;
	struct checkpoint *newest;
	struct checkpoint *rover;
	struct checkpoint *spent; /* passed, and in the list no more, but not yet released */
	_Atomic uint64_t spent_count;
	struct mark covered;       /* by the newest that there has been */
	struct amount outstanding; /* the sum of the weights */
	uint64_t longest_stride;
};

void checkpoints_start(struct checkpoints *all);

/* Puts the next one a stride after `commands`, which cost `each_bytes`. */
void checkpoints_schedule(struct checkpoints *all, uint64_t commands, uint64_t each_bytes);

/* Whether the command that follows `commands` is to be one. */
static inline bool checkpoint_is_due(const struct checkpoints *all, uint64_t commands)
{
	return commands + 1 >= PEEK(all->next_at);
}

static inline void checkpoints_hurry(struct checkpoints *all)
{
	POKE(all->next_at, 0);
}

/* Counts memory that commands keep alive, so that a few large ones get one too. Needs no lock. */
void checkpoints_note_bulk(struct checkpoints *all, uint64_t bytes);

/* `passed` is how far the queue has come. */
void checkpoints_append(struct checkpoints *all, struct checkpoint *added, struct mark passed);
void checkpoints_remove(struct checkpoints *all, struct checkpoint *removed);

/* Lends the oldest, or with `roving` each of the others in turn. NULL if another thread has it. */
struct checkpoint *checkpoints_lend(struct checkpoints *all, bool roving);
void checkpoints_take_back(struct checkpoint *lent);

/* Removes the oldest that is not lent, if it is at or before `commands`. */
struct checkpoint *checkpoints_take_passed(struct checkpoints *all, uint64_t commands);

/* For one that has been removed. The first gives false where there is no room, the second NULL. */
bool checkpoints_keep_spent(struct checkpoints *all, struct checkpoint *spent);
struct checkpoint *checkpoints_take_spent(struct checkpoints *all);

/* Out of order, by the sample: the mark up to which all have ended, and what is pending. */
struct mark checkpoints_passed(const struct checkpoints *all);
struct amount checkpoints_pending(const struct checkpoints *all, struct mark now,
                                  struct mark passed);
