#include "os/errand.h"

#include "os/clock.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#define PATIENCE_NS (500 * MILLISECOND_NS)
#define LOOK_NS (10 * MILLISECOND_NS)

struct errand {
	void (*function)(void *);
	void *data;
	atomic_bool done;
};

static _Atomic pid_t owner; /* the process that has the thread, which a forked child is not */
static pthread_t server;
static struct errand *_Atomic posted;
static atomic_uint bell;
static atomic_uint completed;
static atomic_bool stuck;

void errands_begin(void)
{
	server = pthread_self();
	owner = getpid();
}

void errands_serve(uint64_t ns)
{
	stuck = false;
	if (ns)
		clock_wait(&bell, 0, ns);
	bell = 0;

	struct errand *errand = atomic_exchange(&posted, NULL);

	if (!errand)
		return;
	errand->function(errand->data);
	errand->done = true;
	completed++;
	clock_wake(&completed);
}

void errands_end(void)
{
	owner = 0;
}

void errands_wake(void)
{
	bell = 1;
	clock_wake(&bell);
}

static bool swap_posted(struct errand *from, struct errand *to)
{
	return atomic_compare_exchange_strong(&posted, &from, to);
}

bool errand_run(void (*function)(void *), void *data)
{
	struct errand errand = { function, data, false };
	uint64_t deadline_ns = clock_now_ns() + PATIENCE_NS;
	bool handed_in = false;

	if (owner != getpid())
		return false;
	if (pthread_equal(server, pthread_self())) {
		function(data);
		return true;
	}
	for (unsigned seen = completed; !errand.done; seen = completed) {
		if (clock_now_ns() >= deadline_ns && (!handed_in || posted == &errand))
			stuck = true;
		/* One that has been taken up works on this stack, and must be waited for. */
		if ((stuck || !owner) && (!handed_in || swap_posted(&errand, NULL)))
			return false;
		if (!handed_in && swap_posted(NULL, &errand)) {
			handed_in = true;
			errands_wake();
		}
		clock_wait(&completed, seen, LOOK_NS);
	}
	return true;
}
