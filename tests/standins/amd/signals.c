/* A signal is a value that threads can sleep on. Its handle is its address. */
#include "device.h"
#include "runtime.h"

#include <limits.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define MOST_SIGNALS (1 << 20)

/* The driver may write a value through its address, which wakes nobody. */
#define LONGEST_SLEEP_NS 50000000

struct signal {
	_Atomic hsa_signal_value_t value;
	_Atomic uint32_t changes; /* the futex word, which cannot be the 64-bit value itself */
	_Atomic uint32_t sleepers;
	bool is_doorbell;
	uint64_t start_ns;
	uint64_t end_ns;
	struct signal *next_spare;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct signal signals[MOST_SIGNALS];
static size_t signals_made;
static struct signal *spare;

static struct signal *signal_of(hsa_signal_t handle)
{
	return (struct signal *)(uintptr_t)handle.handle;
}

static void wake(struct signal *signal)
{
	signal->changes++;
	if (signal->sleepers)
		syscall(SYS_futex, &signal->changes, FUTEX_WAKE_PRIVATE, INT_MAX);
}

hsa_status_t hsa_signal_create(hsa_signal_value_t value, uint32_t consumer_count,
                               const hsa_agent_t *consumers, hsa_signal_t *handle)
{
	pthread_mutex_lock(&lock);
	if (!spare && signals_made == MOST_SIGNALS)
		device_fail("too many signals");

	struct signal *signal = spare ? spare : &signals[signals_made++];

	spare = signal->next_spare;
	pthread_mutex_unlock(&lock);
	signal->value = value;
	signal->is_doorbell = false;
	handle->handle = (uintptr_t)signal;
	return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_signal_create(hsa_signal_value_t value, uint32_t consumer_count,
                                   const hsa_agent_t *consumers, uint64_t attributes,
                                   hsa_signal_t *handle)
{
	return hsa_signal_create(value, consumer_count, consumers, handle);
}

hsa_status_t hsa_signal_destroy(hsa_signal_t handle)
{
	if (!handle.handle)
		return HSA_STATUS_ERROR_INVALID_ARGUMENT;
	pthread_mutex_lock(&lock);
	signal_of(handle)->next_spare = spare;
	spare = signal_of(handle);
	pthread_mutex_unlock(&lock);
	return HSA_STATUS_SUCCESS;
}

void signal_make_doorbell(hsa_signal_t handle)
{
	signal_of(handle)->is_doorbell = true;
}

hsa_status_t hsa_amd_signal_value_pointer(hsa_signal_t handle, volatile hsa_signal_value_t **value)
{
	*value = (volatile hsa_signal_value_t *)&signal_of(handle)->value;
	return HSA_STATUS_SUCCESS;
}

hsa_signal_value_t hsa_signal_load_relaxed(hsa_signal_t handle)
{
	return signal_of(handle)->value;
}

void hsa_signal_silent_store_relaxed(hsa_signal_t handle, hsa_signal_value_t value)
{
	signal_of(handle)->value = value;
}

void hsa_signal_store_screlease(hsa_signal_t handle, hsa_signal_value_t value)
{
	struct signal *signal = signal_of(handle);

	if (signal->is_doorbell)
		device_count_submission();
	signal->value = value;
	wake(signal);
}

void hsa_signal_store_relaxed(hsa_signal_t handle, hsa_signal_value_t value)
{
	hsa_signal_store_screlease(handle, value);
}

void hsa_signal_add_relaxed(hsa_signal_t handle, hsa_signal_value_t value)
{
	signal_of(handle)->value += value;
	wake(signal_of(handle));
}

void hsa_signal_subtract_relaxed(hsa_signal_t handle, hsa_signal_value_t value)
{
	hsa_signal_add_relaxed(handle, -value);
}

bool signal_meets(hsa_signal_value_t value, hsa_signal_condition_t condition,
                  hsa_signal_value_t compared)
{
	switch (condition) {
	case HSA_SIGNAL_CONDITION_EQ:
		return value == compared;
	case HSA_SIGNAL_CONDITION_NE:
		return value != compared;
	case HSA_SIGNAL_CONDITION_LT:
		return value < compared;
	default:
		return value >= compared;
	}
}

/* It sleeps even where it is asked to spin, since the device is a thread that needs a core. */
hsa_signal_value_t hsa_signal_wait_scacquire(hsa_signal_t handle, hsa_signal_condition_t condition,
                                             hsa_signal_value_t compared, uint64_t timeout_ns,
                                             hsa_wait_state_t how)
{
	struct signal *signal = signal_of(handle);
	uint64_t start_ns = device_now_ns();

	for (;;) {
		uint32_t changes = signal->changes;
		hsa_signal_value_t value = signal->value;
		uint64_t spent_ns = device_now_ns() - start_ns;

		if (signal_meets(value, condition, compared) || spent_ns >= timeout_ns)
			return value;

		uint64_t left_ns = timeout_ns - spent_ns;
		struct timespec sleep = { .tv_nsec = LONGEST_SLEEP_NS };

		if (left_ns < LONGEST_SLEEP_NS)
			sleep.tv_nsec = (long)left_ns;
		signal->sleepers++;
		syscall(SYS_futex, &signal->changes, FUTEX_WAIT_PRIVATE, changes, &sleep);
		signal->sleepers--;
	}
}

void signal_await_completion(hsa_signal_t handle)
{
	if (handle.handle)
		hsa_signal_wait_scacquire(handle, HSA_SIGNAL_CONDITION_LT, 1, UINT64_MAX,
		                          HSA_WAIT_STATE_BLOCKED);
}

void signal_complete(hsa_signal_t handle, uint64_t start_ns)
{
	if (!handle.handle)
		return;
	signal_of(handle)->start_ns = start_ns;
	signal_of(handle)->end_ns = device_now_ns();
	hsa_signal_subtract_relaxed(handle, 1);
}

hsa_status_t hsa_amd_profiling_get_dispatch_time(hsa_agent_t agent, hsa_signal_t handle,
                                                 hsa_amd_profiling_dispatch_time_t *time)
{
	time->start = signal_of(handle)->start_ns;
	time->end = signal_of(handle)->end_ns;
	return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_profiling_get_async_copy_time(hsa_signal_t handle,
                                                   hsa_amd_profiling_async_copy_time_t *time)
{
	time->start = signal_of(handle)->start_ns;
	time->end = signal_of(handle)->end_ns;
	return HSA_STATUS_SUCCESS;
}
