/* How far a queue's commands are known to have come. The caller has the queue's lock; anyone may
 * read the atomic members. */
#pragma once

#include "queue/counts.h"

/* What the end of one command shows. */
enum proof {
	PROOF_FAILED,     /* it may have been cancelled while those before it still run */
	PROOF_ONE,        /* it has ended; on a queue that is in order, so have those before it */
	PROOF_AGAIN,      /* the same, but it may have been counted already */
	PROOF_ALL_BEFORE, /* a finish, a barrier, or a marker without a wait list */
};

struct progress {
	bool out_of_order;
	_Atomic uint64_t proven; /* every command up to here has ended */
	uint64_t ended;          /* at least this many have, in whatever order */
	_Atomic uint64_t passed; /* every command up to here has likely ended */
	uint64_t passed_bytes;
	uint64_t peak_bound; /* the depth has never been above this */
};

/* `mark` includes the command, and `now` is the queue's present mark. */
void progress_prove(struct progress *progress, struct mark mark, enum proof proof, struct mark now);

/* For a guess, which changes no bound. */
void progress_pass(struct progress *progress, struct mark mark);

/* No more than this many are pending. */
static inline uint64_t progress_bound(const struct progress *progress, uint64_t commands)
{
	return excess(commands, progress->ended);
}

static inline struct mark progress_passed(const struct progress *progress)
{
	return (struct mark){ PEEK(progress->passed), progress->passed_bytes };
}
