/* Learning how far a queue has come: from proofs, and by asking after its checkpoints. A kept event
 * can pin memory, so each checkpoint is released by the call that proves it complete, unless its
 * driver is known to keep nothing for it. The program's threads, holding no lock. Inside an event
 * callback these make no call to the driver. */
#pragma once

#include "queue/queue.h"

/* The command at `mark`, which includes it, has ended. */
void learn_proof(struct queue *queue, struct mark mark, enum proof proof);

/* The same by its status, which may be an error. */
void learn_status(struct queue *queue, struct mark mark, cl_int status, enum proof proof);

/* Whether the command that follows `commands` is to be a checkpoint, which one thread is told. */
bool learn_claim_checkpoint(struct queue *queue, uint64_t commands);

/* Takes over one reference to `event`. `is_own` says that the program has none. */
void learn_add_checkpoint(struct queue *queue, cl_event event, struct mark mark, bool is_own);

/* Asks the driver, unless that could flush what the program has not. */
void learn_by_polling(struct queue *queue);

/* Lets go of all of the queue's checkpoints, without asking. */
void learn_no_more(struct queue *queue);
