#include "core/thread.h"

#include "store/pool.h"

#include <pthread.h>
#include <string.h>

/* A short program may make all its slow calls between two samples. */
#define FIRST_CALLS_TIMED 256

FAST_THREAD_LOCAL struct thread_slot this_thread;

static struct lock lock;
static struct thread *_Atomic newest;
static struct thread *spare;
static pthread_key_t end_key;
static void (*at_end)(void);

static void thread_end(void *record)
{
	struct thread *thread = record;

	this_thread.thread = NULL;
	at_end();
	POKE(thread->call_ns, 0);
	if (!layer_on())
		return;
	lock_take(&lock, RANK_LIST);
	thread->spare = spare;
	spare = thread;
	lock_drop(&lock);
}

static struct thread *take_record(void)
{
	size_t kept_bytes = offsetof(struct thread, calls_to_time);

	lock_take(&lock, RANK_LIST);

	struct thread *thread = spare;

	if (thread) {
		spare = thread->spare;
		memset((char *)thread + kept_bytes, 0, offsetof(struct thread, room) - kept_bytes);
	} else if ((thread = lasting_take(sizeof *thread))) {
		thread->older = newest;
		newest = thread;
	}
	lock_drop(&lock);
	return thread;
}

struct thread *threads_newest(void)
{
	return newest;
}

bool threads_have_called(void)
{
	bool any = false;

	for (struct thread *thread = newest; thread; thread = thread->older)
		any |= PEEK(thread->has_called) && atomic_exchange(&thread->has_called, false);
	return any;
}

bool thread_start(void (*on_end)(void))
{
	at_end = on_end;
	return pthread_key_create(&end_key, thread_end) == 0;
}

struct thread *thread_create(void)
{
	static _Atomic uint64_t created;
	struct thread *thread = take_record();

	if (!thread || pthread_setspecific(end_key, thread) != 0) {
		layer_out_of_memory();
		return NULL;
	}
	/* The same seeds in each run, so that a program's report does not vary by chance. */
	thread->number = (uint32_t)counter_add(&created, 1);
	thread->random = thread->number * UINT64_C(0x9e3779b97f4a7c15);
	thread->calls_to_time = FIRST_CALLS_TIMED;
	thread->latest_repeat = thread->repeats;
	POKE(thread->has_called, true);
	this_thread.thread = thread;
	return thread;
}
