/* What the rules about a queue's pile of commands have in common. */
#pragma once

#include "findings/rule.h"

/* A few large temporaries, released before their last command ends, are no pile. */
#define FEWEST_PINNED 4

bool batch_is_unexplained(const struct profile *profile, const struct profile_queue *queue);

/* Starts a warning that explains the queue's batch. */
struct profile_finding *batch_warning(struct inquiry *inquiry, const struct profile_queue *queue,
                                      uint64_t figure);

/* Adds the batch's largest sites of one role. */
void batch_sites(struct inquiry *inquiry, struct profile_finding *finding,
                 const struct profile_queue *queue, const char *role);

/* Adds what is in the batch, what each command costs and what that rules out. */
void batch_costs(struct inquiry *inquiry, struct profile_finding *finding,
                 const struct profile_queue *queue);

/* Adds how fast it grows, and when memory would run out. */
void batch_growth(struct inquiry *inquiry, struct profile_finding *finding,
                  const struct profile_queue *queue);

/* "44.4 MiB", or "an estimated 44.4 MiB". */
const char *batch_held(struct inquiry *inquiry, const struct profile_queue *queue);

/* "56,000", or "about 56,000". */
const char *batch_pending(struct inquiry *inquiry, const struct profile_queue *queue);

/* "every 700 commands to stay under 64.0 MiB (CLQMEM_LIMIT=64M does it for you)". */
const char *batch_interval(struct inquiry *inquiry, const struct profile_queue *queue);

/* A question to put before the fix if every launch has one work-item; else "". */
const char *batch_size_hint(struct inquiry *inquiry, const struct profile_queue *queue);

/* The rules. Each judges one batch that no earlier one has explained. */
void rule_blocked_queue(struct inquiry *inquiry, const struct profile_queue *queue);
void rule_pinned_buffers(struct inquiry *inquiry, const struct profile_queue *queue);
void rule_unflushed_batch(struct inquiry *inquiry, const struct profile_queue *queue);
void rule_backlog(struct inquiry *inquiry, const struct profile_queue *queue);
void rule_unflushed_poll(struct inquiry *inquiry, const struct profile_queue *queue);
