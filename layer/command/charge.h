/* Decides whose are the blocks that an enqueue left behind, and has some of them followed so that
 * the queue's account falls as the driver frees them. The thread of the command. */
#pragma once

#include "command/call.h"

/* Whether the small blocks of a command that brings the queue's count to about `bytes` are to stand
 * for those that went unfollowed. A checkpoint is avoided where possible, since our own event makes
 * its blocks last longer. */
static inline bool charge_follows(const struct queue *queue, uint64_t bytes, bool is_checkpoint)
{
	return bytes >= PEEK(queue->costs.next_follow) +
	                        (is_checkpoint ? 2 : 1) * HEAP_SAMPLE_BYTES &&
	       bytes >= PEEK(queue->costs.claimed_until);
}

/* These go around such a command. Without them, every thread that came meanwhile would have its own
 * followed too. The claim lapses, since the call may block for good. */
static inline void charge_claim(struct queue *queue, uint64_t bytes)
{
	POKE(queue->costs.claimed_until, bytes + HEAP_SAMPLE_BYTES);
}

static inline void charge_unclaim(struct queue *queue)
{
	POKE(queue->costs.claimed_until, 0);
}

/* Counts the command on its queue and in `tally`, given the `bytes` of the blocks that are left in
 * its scope. Gives the bytes that are really its own. */
uint64_t charge_command(struct command *command, struct tally *tally, struct prices *prices,
                        uint64_t bytes);

/* What a flush leaves behind lasts until its commands end, and so is part of their cost. */
void charge_flush(struct queue *queue, struct thread *thread, const struct heap_scope *scope,
                  uint64_t bytes);

/* The owner of the calling line's commands. */
struct owner *charge_owner(bool with_event);

/* For the blocks of a call that made no command. */
void charge_nobody(const struct heap_scope *scope, enum account_kind kind);
