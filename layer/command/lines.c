#include "command/lines.h"

#include "core/settings.h"
#include "stack/site.h"

/* The stacks of the first commands are all taken, and then ever fewer. */
#define EXACT_COMMANDS 4096
#define SAMPLES_PER_COMMANDS 2048
#define FIRST_HINT 32
#define SPARSE_PERIOD 256
#define DENSE_PERIOD 16
/* After this many samples in a row from one line, there is little left to learn. */
#define MONOTONY 512

/* The gaps vary, or a loop would always be sampled on the same line. */
static void choose_next(struct thread *thread, const struct queue *queue)
{
	static _Atomic uint64_t sampled;
	uint64_t seen = counter_add(&sampled, max_u64(thread->commands_weight, 1));
	uint64_t behind =
		excess(tally_count(&queue->counts.tally),
	               min_u64(PEEK(queue->progress.passed), PEEK(queue->counts.flushed)));
	uint64_t longest =
		behind > settings.profile.warn_commands / 8 ? DENSE_PERIOD : SPARSE_PERIOD;

	/* A program may be over within a few ticks, and a trend needs samples. */
	if (seen >= FIRST_HINT && seen <= EXACT_COMMANDS && !(seen & (seen - 1)))
		review_hint();
	seen *= seen >= EXACT_COMMANDS && thread->samples_alike >= MONOTONY ? 8 : 1;
	thread->commands_weight =
		seen < EXACT_COMMANDS ? 1 : min_u64(seen / SAMPLES_PER_COMMANDS, longest);
	thread->commands_to_skip = thread_random(thread, 2 * thread->commands_weight - 1);
}

void lines_sample(struct thread *thread, struct queue *queue, struct site *site, uint64_t bytes)
{
	uint64_t weight = max_u64(thread->commands_weight, 1);

	batch_count_site(&queue->batch, site, weight);
	lock_take(&owners_lock, RANK_OWNERS);
	if (!site->commands)
		site->commands = owner_find(&(struct owner_key){
			.place = &counted_place, .site = site, .cause = OWNER_COMMAND });
	owner_count_sample(site->commands, 1, weight, bytes);
	lock_drop(&owners_lock);
	thread->samples_alike = site == thread->latest_site ? thread->samples_alike + 1 : 0;
	thread->latest_site = site;
	choose_next(thread, queue);
}
