#include "command/charge.h"

#include "stack/site.h"

#define ONE_OFF_BYTES (8 * KIB)
#define COARSE_BYTES (512 * KIB)
#define REGULAR_WAITS 32
/* After a surprise, this many commands are measured; twice as many for each that a glance has met.
 */
#define WARY_COMMANDS UINT64_C(64)
#define MOST_SURPRISES 7

struct owner *charge_owner(bool with_event)
{
	return owner_of_line(&host_place, OWNER_COMMAND, with_event ? STATE_WITH_EVENT : STATE_LIVE,
	                     site_capture());
}

void charge_nobody(const struct heap_scope *scope, enum account_kind kind)
{
	for (unsigned i = 0; i < scope->count; i++)
		if (heap_follows(scope, &scope->blocks[i]))
			heap_charge(&scope->blocks[i],
			            charge_to(&heap_accounts[kind], scope->blocks[i].bytes));
	account_close(scope->spill);
}

/* The first launch of a kernel may compile or load it, and the first command of a queue or of a
 * type may set things up. A transfer that the driver copies is as large as it should be. */
static bool is_one_off(const struct command *command, const struct tally *tally, uint64_t bytes)
{
	const struct request *request = command->request;
	uint64_t copied_bytes = request->type == COMMAND_KERNEL ? 0 : request->host_bytes;

	/* So many blocks are likely a compiler's. If it is no first, the next are all followed. */
	if (command->scope.has_overflowed && !command->scope.spill_parent) {
		if (tally_count(tally))
			POKE(command->queue->costs.spills, true);
		return true;
	}
	return bytes > ONE_OFF_BYTES + copied_bytes &&
	       (!tally_count(tally) || !command->before.commands) &&
	       bytes > 2 * tally_mean_bytes(&command->queue->counts.tally);
}

static void count_one_off(struct command *command, struct tally *tally)
{
	struct queue *queue = command->queue;

	charge_nobody(&command->scope,
	              command->request->type == COMMAND_KERNEL ? ACCOUNT_COMPILE : ACCOUNT_DRIVER);
	tally_add(tally, command->thread, 0, false);
	lock_take(&queue->lock, RANK_QUEUE);
	if (queue->costs.latest_one_off <= PEEK(queue->progress.passed))
		queue->costs.one_offs = 0;
	queue->costs.one_offs++;
	tally_add(&queue->counts.tally, command->thread, 0, false);
	queue->costs.latest_one_off = tally_count(&queue->counts.tally);
	lock_drop(&queue->lock);
}

static void note_followed(struct queue *queue, uint64_t bytes)
{
	counter_add(&queue->costs.followed_bytes, bytes);
	counter_add(&queue->costs.next_follow, bytes);
	checkpoints_note_bulk(&queue->checkpoints, bytes);
}

static uint64_t charge_large_blocks(struct queue *queue, const struct heap_scope *scope,
                                    uint64_t most_bytes, bool with_event)
{
	struct owner *owner = NULL;
	uint64_t bytes = 0;

	for (unsigned i = 0; i < scope->count; i++) {
		const struct heap_block *block = &scope->blocks[i];

		if (block->bytes >= HEAP_LARGE_BYTES) {
			owner = owner ? owner : charge_owner(with_event);
			heap_charge(
				block,
				(struct charge){ queue->account, owner, { !bytes, block->bytes } });
			bytes += block->bytes;
		}
	}
	bytes = min_u64(excess(bytes, scope->regrown_bytes), most_bytes);
	if (bytes)
		note_followed(queue, bytes);
	return bytes;
}

static uint64_t charge_spill(struct queue *queue, const struct heap_scope *scope)
{
	uint64_t bytes = scope->spill ? PEEK(scope->spill->bytes) : 0;

	if (bytes)
		note_followed(queue, bytes);
	account_close(scope->spill);
	return bytes;
}

/* It widens as the queue holds more, so that the number of followed blocks grows only as the
 * logarithm of its memory. It is wide too where a program has long waited regularly, and little is
 * held. The caller has the lock. */
static uint64_t gap_for(struct queue *queue)
{
	uint64_t held_bytes = PEEK(queue->account->bytes);

	if (tally_bytes(&queue->counts.tally) > 16 * COARSE_BYTES &&
	    held_bytes < 3 * COARSE_BYTES && queue->waits.times.count >= REGULAR_WAITS) {
		POKE(queue->costs.coarse_bytes, COARSE_BYTES);
		return COARSE_BYTES;
	}
	/* Its commands' memory is gone long before they are, so the latest few are all there is. */
	if (queue->device->driver->frees_early && held_bytes < 8 * HEAP_SAMPLE_BYTES)
		return HEAP_SAMPLE_BYTES / 2;
	/* A queue's first few MiB would give too few samples to share out among lines. */
	if (tally_bytes(&queue->counts.tally) <= 16 * COARSE_BYTES &&
	    held_bytes >= 8 * HEAP_SAMPLE_BYTES)
		return HEAP_SAMPLE_BYTES / 4;
	/* What those stand for is then within the error of the rest. */
	if (held_bytes > 32 * COARSE_BYTES)
		POKE(queue->costs.coarse_bytes, 0);
	return min_u64(max_u64(HEAP_SAMPLE_BYTES, held_bytes / 1024), GIB);
}

static void charge_small_blocks(struct queue *queue, struct thread *thread,
                                const struct heap_scope *scope, bool with_event)
{
	uint64_t small_bytes = heap_small_bytes(scope);

	if (!small_bytes)
		return;
	lock_take(&queue->lock, RANK_QUEUE);

	uint64_t gap_bytes = gap_for(queue);
	uint64_t bytes = tally_bytes(&queue->counts.tally);
	uint64_t carried_bytes = excess(bytes, PEEK(queue->costs.followed_bytes));

	counter_add(&queue->costs.followed_bytes, carried_bytes);
	POKE(queue->costs.next_follow,
	     excess(bytes + gap_bytes / 2 + thread_random(thread, gap_bytes), HEAP_SAMPLE_BYTES));
	lock_drop(&queue->lock);

	struct charge charge = { queue->account,
		                 charge_owner(with_event),
		                 { scale(carried_bytes, 1, small_bytes), 0 } };

	for (unsigned i = 0; i < scope->count; i++) {
		const struct heap_block *block = &scope->blocks[i];

		if (block->bytes >= HEAP_LARGE_BYTES)
			continue;
		charge.amount.bytes = scale(carried_bytes, block->bytes, small_bytes);
		heap_charge(block, charge);
		charge.amount.count = 0;
	}
}

/* What is mapped to set things up is left out, as it is of the heap. */
static void charge_mappings(struct queue *queue, bool sets_up)
{
	uint64_t bytes = PEEK(queue->node_account->bytes);

	lock_take(&queue->lock, RANK_QUEUE);
	if (sets_up)
		queue->costs.first_mapped_bytes = excess(bytes, queue->costs.peak_mapped_bytes);
	else
		queue->costs.peak_mapped_bytes =
			max_u64(queue->costs.peak_mapped_bytes,
		                excess(bytes, queue->costs.first_mapped_bytes));
	lock_drop(&queue->lock);
	checkpoints_hurry(&queue->checkpoints);
}

void charge_flush(struct queue *queue, struct thread *thread, const struct heap_scope *scope,
                  uint64_t bytes)
{
	bool is_first = !PEEK(queue->counts.flushed);

	if (scope->has_mapped)
		charge_mappings(queue, is_first);
	if (!bytes)
		return;
	/* A driver that runs its commands in the flush, or that sets up at the first. */
	if (scope->has_overflowed || (is_first && bytes > ONE_OFF_BYTES) ||
	    PEEK(queue->progress.passed) >= tally_count(&queue->counts.tally)) {
		charge_nobody(scope, ACCOUNT_DRIVER);
		return;
	}
	charge_large_blocks(queue, scope, bytes, false);
	sum_add(&queue->counts.tally.bytes, bytes, tally_claim(&queue->counts.tally, thread));
	if (scope->follow_small)
		charge_small_blocks(queue, thread, scope, false);
}

/* Gives the bytes of its small blocks, which were `listed_bytes` if they were listed. */
static uint64_t price_of(const struct command *command, struct tally *tally, struct prices *prices,
                         uint64_t listed_bytes)
{
	const struct heap_scope *scope = &command->scope;
	struct thread *thread = command->thread;
	uint64_t asked_bytes = scope->asked_bytes;
	uint64_t bytes = listed_bytes;
	uint64_t found_bytes = 0;
	bool is_expected = true;

	if (command->request->blocking)
		return bytes;
	/* An event that the program did not ask for is our doing. */
	if (command->own_event && PEEK(tally->has_latest)) {
		if (price_find(prices, asked_bytes, &found_bytes))
			return found_bytes;
		counter_add(&tally->guesses, 1);
		return min_u64(scope->is_glance ? found_bytes : bytes,
		               PEEK(tally->latest_small_bytes));
	}
	counter_set(&tally->guesses, 0);
	if (scope->is_glance)
		is_expected = price_find(prices, asked_bytes, &bytes);
	else if (!command->own_event)
		is_expected = price_learn(prices, asked_bytes, bytes);
	if (!is_expected) {
		thread->commands_to_glance = 0;
		thread->surprises += scope->is_glance && thread->surprises < MOST_SURPRISES;
		thread->commands_to_measure =
			max_u64(thread->commands_to_measure,
		                WARY_COMMANDS << (scope->is_glance ? thread->surprises : 0));
	}
	counter_set(&tally->latest_small_bytes, bytes);
	if (!PEEK(tally->has_latest))
		POKE(tally->has_latest, true);
	return bytes;
}

uint64_t charge_command(struct command *command, struct tally *tally, struct prices *prices,
                        uint64_t bytes)
{
	static _Atomic uint64_t first_commands;
	struct queue *queue = command->queue;
	/* A blocking command is never pending when its call returns. */
	bool measured = !command->request->blocking;
	bool is_first = !tally_count(tally);

	if (command->scope.has_mapped)
		charge_mappings(queue, is_first || !command->before.commands);
	if (!command->scope.spill && is_one_off(command, tally, bytes)) {
		count_one_off(command, tally);
		bytes = 0;
	} else {
		uint64_t large_bytes =
			bytes + command->scope.regrown_bytes >= HEAP_LARGE_BYTES
				? charge_large_blocks(queue, &command->scope, bytes,
		                                      command->request->event != NULL)
				: 0;
		uint64_t small_bytes = price_of(command, tally, prices, bytes - large_bytes);

		bytes = large_bytes + small_bytes + charge_spill(queue, &command->scope);
		if (command->is_checkpoint || is_first)
			counter_set(&queue->counts.tally.latest_small_bytes, small_bytes);
		tally_add(tally, command->thread, bytes, measured);
		tally_add(&queue->counts.tally, command->thread, bytes, measured);
		if (command->scope.follow_small)
			charge_small_blocks(queue, command->thread, &command->scope,
			                    command->request->event != NULL);
	}
	/* Estimates need a sample from after the one-off costs, while the queue is still shallow.
	 */
	if (is_first && counter_add(&first_commands, 1) <= 4)
		review_request();
	return bytes;
}
