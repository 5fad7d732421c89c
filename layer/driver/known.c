#include "driver/known.h"

#include <stdlib.h>
#include <string.h>

#define FORCE_HOST_MEMORY_INTEL (1 << 20)

const char *const known_compilers[] = {
	"LLVM", "clang", "ptxjit", "nvvm", "gpucomp", "libigc", "libigdfcl", "comgr", NULL,
};

/* Measured on an H100 and an H200 with driver 580; tests/bench/card.py repeats that. */
static const struct card_model nvidia_card = {
	.block_bytes = 2 * MIB,
	.grain_bytes = 512,
	.free_frame_bytes = KIB,
	.capability = 90,
	.context_bytes = 254 * MIB,
	.queue_bytes = 552 * KIB,
};

/* The first row that fits counts, and the last fits all. */
static const struct driver drivers[] = {
	{ "Portable Computing Language", .submission = SUBMISSION_EAGER, .release_flushes = true,
	  .bears_destructor = true, .fakes_private_size = true, .keeps_last_command = true,
	  .shows_touches = true },
	{ "NVIDIA CUDA", .submission = SUBMISSION_EAGER, .release_flushes = true, .throttles = true,
	  .resources = RESOURCES_NVIDIA_LOG, .pads_local_size = true, .cuts_empty_list = true,
	  .places_at_first_use = true, .device_flags = HOST_FLAGS, .has_nvidia_queries = true,
	  .releases_events_slowly = true, .card = &nvidia_card },
	{ "Intel(R) OpenCL", CL_DEVICE_TYPE_CPU, .submission = SUBMISSION_EAGER,
	  .release_flushes = true, .bears_destructor = true, .shows_touches = true },
	/* A status query flushes, and a destructor makes a release wait for the device. */
	{ "Intel(R) OpenCL", CL_DEVICE_TYPE_GPU, .release_flushes = true, .frees_early = true,
	  .uses_gem = true, .throttles = true, .resources = RESOURCES_INTEL_QUERY,
	  .device_flags = CL_MEM_ALLOC_HOST_PTR, .host_flags = FORCE_HOST_MEMORY_INTEL },
	{ "AMD Accelerated", .query_submits = true, .host_flags = CL_MEM_USE_HOST_PTR },
	/* Its launches keep a buffer's storage, but not the object with the destructor. */
	{ "rusticl", .versions = { 22, 23 }, .submission = SUBMISSION_ON_FLUSH,
	  .release_flushes = true, .may_profile_any_queue = true, .finish_may_not_wait = true },
	{ "rusticl", .submission = SUBMISSION_ON_FLUSH, .release_flushes = true,
	  .may_profile_any_queue = true },
	{ "Oclgrind", .submission = SUBMISSION_ON_FLUSH, .bears_destructor = true,
	  .may_profile_any_queue = true },
	{ "clvk", .release_flushes = true },
	{ .platform = "" },
};

const struct driver *known_driver(const char *platform, cl_device_type type, const char *version)
{
	const struct driver *driver = drivers;
	long major = strtol(version, NULL, 10);

	while (!strstr(platform, driver->platform) || (driver->types && !(type & driver->types)) ||
	       (driver->versions[1] &&
	        (major < driver->versions[0] || major > driver->versions[1])))
		driver++;
	return driver;
}
