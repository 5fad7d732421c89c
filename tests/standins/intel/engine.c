#include "device.h"
#include "i915.h"

/* A submission blocks while this many are unfinished, as it does when the kernel's ring is full.
 * The number is a guess. */
#define RING_BATCHES 128

/* The driver repeats bit 47 of an address in the bits above. */
#define ADDRESS_MASK ((UINT64_C(1) << 48) - 1)

static const uint32_t *ring[RING_BATCHES];
static uint64_t submitted;
static uint64_t finished;
static pthread_cond_t has_work = PTHREAD_COND_INITIALIZER;
static pthread_cond_t has_progressed = PTHREAD_COND_INITIALIZER;

static void *run_batches(void *unused)
{
	uint64_t busy_until_ns = 0;

	pthread_mutex_lock(&i915_lock);
	for (;;) {
		while (finished == submitted) {
			pthread_cond_wait(&has_work, &i915_lock);
			busy_until_ns = 0;
		}
		batch_run(ring[finished % RING_BATCHES], &busy_until_ns);
		finished++;
		pthread_cond_broadcast(&has_progressed);
	}
	return unused;
}

int engine_submit(const struct drm_i915_gem_execbuffer2 *request)
{
	const struct drm_i915_gem_exec_object2 *used = (void *)(uintptr_t)request->buffers_ptr;
	const struct object *batch = objects_get(used[request->buffer_count - 1].handle);

	if (submitted == 0)
		device_start_thread(run_batches, NULL);
	while (submitted - finished == RING_BATCHES)
		pthread_cond_wait(&has_progressed, &i915_lock);
	ring[submitted++ % RING_BATCHES] =
		(const void *)(batch->memory + request->batch_start_offset);
	for (uint32_t i = 0; i < request->buffer_count; i++) {
		struct object *object = objects_get(used[i].handle);

		object->gpu_address = used[i].offset & ADDRESS_MASK;
		object->last_batch = submitted;
	}
	device_count_submission();
	pthread_cond_signal(&has_work);
	return 0;
}

bool engine_is_using(const struct object *object)
{
	return finished < object->last_batch;
}

void engine_wait_for(const struct object *object)
{
	for (uint64_t last_batch = object->last_batch; finished < last_batch;)
		pthread_cond_wait(&has_progressed, &i915_lock);
}
