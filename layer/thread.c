#include "thread.h"

#include "store/pool.h"

#include <pthread.h>

FAST_THREAD_LOCAL struct thread_slot this_thread;

static struct pool threads = { .item_bytes = sizeof(struct thread) };
static pthread_key_t end_key;

static void thread_end(void *thread)
{
	this_thread.thread = NULL;
	if (layer_on())
		pool_give(&threads, thread);
}

bool thread_start(void)
{
	return pthread_key_create(&end_key, thread_end) == 0;
}

struct thread *thread_create(void)
{
	static _Atomic uint64_t created;
	struct thread *thread = pool_take(&threads);

	if (!thread || pthread_setspecific(end_key, thread) != 0) {
		layer_out_of_memory();
		return NULL;
	}
	/* The same seeds in each run, so that a program's report does not vary by chance. */
	thread->random = counter_add(&created, 1) * UINT64_C(0x9e3779b97f4a7c15);
	if (!this_thread.callbacks)
		heap_claim_thread();
	this_thread.thread = thread;
	return thread;
}
