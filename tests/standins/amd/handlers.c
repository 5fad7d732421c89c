/* One thread calls the driver back when signals reach their values. AMD's driver completes its
 * commands, and runs the program's callbacks, on that thread. */
#include "device.h"
#include "runtime.h"

#include <unistd.h>

#define MOST_HANDLERS 65536
#define POLL_US 100

struct handler {
	hsa_signal_t signal;
	hsa_signal_condition_t condition;
	hsa_signal_value_t compared;
	hsa_amd_signal_handler call;
	void *argument;
};

/* Any thread appends, and only the calling thread removes. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_handlers = PTHREAD_COND_INITIALIZER;
static struct handler handlers[MOST_HANDLERS];
static size_t handler_count;

static size_t await_handlers(void)
{
	pthread_mutex_lock(&lock);
	while (handler_count == 0)
		pthread_cond_wait(&has_handlers, &lock);

	size_t count = handler_count;

	pthread_mutex_unlock(&lock);
	return count;
}

/* A handler that returns true stays for the next time. */
static bool call_if_due(const struct handler *handler)
{
	hsa_signal_value_t value = hsa_signal_load_relaxed(handler->signal);

	return !signal_meets(value, handler->condition, handler->compared) ||
	       handler->call(value, handler->argument);
}

static void *call_handlers(void *unused)
{
	for (;;) {
		size_t count = await_handlers();
		size_t kept = 0;

		for (size_t i = 0; i < count; i++)
			if (call_if_due(&handlers[i]))
				handlers[kept++] = handlers[i];
		pthread_mutex_lock(&lock);
		memmove(&handlers[kept], &handlers[count],
		        (handler_count - count) * sizeof handlers[0]);
		handler_count -= count - kept;
		pthread_mutex_unlock(&lock);
		if (kept == count)
			usleep(POLL_US);
	}
	return unused;
}

hsa_status_t hsa_amd_signal_async_handler(hsa_signal_t signal, hsa_signal_condition_t condition,
                                          hsa_signal_value_t compared, hsa_amd_signal_handler call,
                                          void *argument)
{
	static bool has_started;

	pthread_mutex_lock(&lock);
	if (handler_count == MOST_HANDLERS)
		device_fail("too many signal handlers");
	handlers[handler_count++] = (struct handler){ signal, condition, compared, call, argument };
	if (!has_started)
		device_start_thread(call_handlers, NULL);
	has_started = true;
	pthread_cond_signal(&has_handlers);
	pthread_mutex_unlock(&lock);
	return HSA_STATUS_SUCCESS;
}
