/* Threads take turns to make and release an event, and then each holds one, all at once. */
#include "rig.h"

#include <pthread.h>

#define MOST_THREADS 8

static struct rig rig;
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t all;

static void *work(void *unused)
{
	pthread_mutex_lock(&turn);
	open_gate(session_user_event(&rig.session));
	pthread_mutex_unlock(&turn);
	pthread_barrier_wait(&all);

	cl_event event = session_user_event(&rig.session);

	pthread_barrier_wait(&all);
	open_gate(event);
	return unused;
}

static void hold(void)
{
	pthread_t threads[MOST_THREADS];
	size_t count = min_u64(parameter("threads", 1), MOST_THREADS);

	rig = rig_open();
	pthread_barrier_init(&all, NULL, (unsigned)count);
	for (size_t i = 0; i < count; i++)
		CHECK(pthread_create(&threads[i], NULL, work, NULL));
	for (size_t i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	rig_close(&rig);
}

int main(int argc, char **argv)
{
	return scenario_main(argc, argv, &(struct scenario){ "hold", hold }, 1);
}
