/* A stand-in for the i915 kernel driver, to be preloaded beneath Intel's OpenCL driver.
 *
 * node.c plays the render node, and takes `i915_lock` around each request. Every function here is
 * called with that lock, which guards all the state. Those that answer a request give 0 or an
 * errno value. */
#pragma once

#include <libdrm/i915_drm.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

extern pthread_mutex_t i915_lock;

/* hardware.c: what the GPU is said to be. */

int hardware_parameter(struct drm_i915_getparam *request);
int hardware_context_parameter(struct drm_i915_gem_context_param *request);
int hardware_query(struct drm_i915_query *request);
uint64_t hardware_ticks(void);

/* objects.c: GEM objects. One is either memory of the driver's own (a userptr), or a range of a
 * memory file. That file is the render node's descriptor, so the driver maps it as it does on
 * real hardware. */

struct object {
	char *memory; /* where the stand-in reads and writes it */
	uint64_t bytes;
	uint64_t gpu_address; /* 0 until a batch has used it */
	uint64_t last_batch;  /* the number of the last batch that used it, counting from 1 */
	uint64_t file_offset; /* 0 for a userptr */
	bool on_host;
	uint32_t next_spare;
};

/* Gives a new descriptor of the memory file, or -1. */
int objects_open_file(void);

int objects_create(struct drm_i915_gem_create_ext *request);
int objects_wrap(struct drm_i915_gem_userptr *request);
void objects_close(uint32_t handle);
struct object *objects_get(uint32_t handle);

/* The memory that the GPU has at an address, or NULL. */
void *objects_memory_at(uint64_t gpu_address);

/* engine.c: one thread that takes the batches of all contexts in order. These drop the lock while
 * they wait. */

int engine_submit(const struct drm_i915_gem_execbuffer2 *request);
bool engine_is_using(const struct object *object);
void engine_wait_for(const struct object *object);

/* batch.c: makes the writes of fences and times that a batch asks for, and takes each kernel's
 * time, with the lock dropped. `busy_until_ns` is as for device_run_kernel. */

void batch_run(const uint32_t *commands, uint64_t *busy_until_ns);
