/* What loaders call, and what happens at a fork and at exit. */
#include "core/forked.h"
#include "core/log.h"
#include "core/settings.h"
#include "heap/hooks.h"
#include "heap/slots.h"
#include "hooks/hooks.h"
#include "monitor/monitor.h"
#include "monitor/record.h"
#include "os/clock.h"
#include "os/image.h"
#include "os/sandbox.h"
#include "os/sanitizer.h"
#include "stack/python.h"
#include "stack/site.h"
#include "stack/symbols.h"

#include <pthread.h>
#include <string.h>

#define EXPORT __attribute__((visibility("default")))
#define TABLE_ENTRIES (sizeof(struct _cl_icd_dispatch) / sizeof(void *))

/* From cl_layer.h, whose older versions lack the second protocol. */
#define LAYER_API_VERSION 0x4240
#define LAYER_NAME 0x4241
#define LAYER_API_VERSION_100 100

EXPORT cl_int clGetLayerInfo(cl_uint name, size_t room, void *value, size_t *size);
EXPORT cl_int clInitLayer(cl_uint entries, const struct _cl_icd_dispatch *below,
                          cl_uint *own_entries, const struct _cl_icd_dispatch **own);
EXPORT cl_int clInitLayerWithProperties(cl_uint entries, const struct _cl_icd_dispatch *below,
                                        cl_uint *own_entries, const struct _cl_icd_dispatch **own,
                                        const cl_ulong *properties);
EXPORT cl_int clDeinitLayer(void);

cl_int clGetLayerInfo(cl_uint name, size_t room, void *value, size_t *size)
{
	static const cl_uint version = LAYER_API_VERSION_100;
	static const char title[] = "clqmem " CLQMEM_VERSION;
	const void *answer = name == LAYER_NAME ? (const void *)title : &version;
	size_t bytes = name == LAYER_NAME ? sizeof title : sizeof version;

	if ((name != LAYER_API_VERSION && name != LAYER_NAME) || (value && room < bytes))
		return CL_INVALID_VALUE;
	if (value)
		memcpy(value, answer, bytes);
	if (size)
		*size = bytes;
	return CL_SUCCESS;
}

/* The child has the parent's figures, none of its threads, and maybe a lock that one of them held.
 * A child of a process that has made no context yet has none of that, and is profiled afresh. */
static void in_forked_child(void)
{
	if (layer_started() && layer_stop())
		forked_in_child();
}

static void before_fork(void)
{
	if (layer_measures())
		forked_prepare(site_capture()->id);
}

static bool has_what_we_call(void)
{
	return next.clGetPlatformIDs && next.clGetPlatformInfo && next.clGetDeviceInfo &&
	       next.clGetContextInfo && next.clGetCommandQueueInfo && next.clGetMemObjectInfo &&
	       next.clCreateKernel && next.clReleaseKernel && next.clGetKernelInfo &&
	       next.clGetKernelWorkGroupInfo && next.clGetEventInfo && next.clRetainEvent &&
	       next.clReleaseEvent && next.clReleaseMemObject && next.clFlush;
}

/* glibc's list of a thread's C++ destructors, which runs as the thread ends, and in exit before
 * any handler. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
int __cxa_thread_atexit_impl(void (*function)(void *), void *data, void *in_module);

static void before_exit_handlers(void *unused)
{
	(void)unused;
	monitor_before_exit();
}

static void set_up(void)
{
	sanitizer_bypass();
	next = loader_tables[0];
	clock_start();
	sandbox_start();
	log_start();
	settings_read();
	record_start();
	/* These wait for the dynamic linker, as the loader has just done. No later call may. */
	python_start();
	symbols_start();
	slots_start();
	__cxa_thread_atexit_impl(before_exit_handlers, NULL, &next);
	if (record_has_runner())
		heap_on_exit = monitor_finish_at_once;
	layer_switch = true;
	if (!has_what_we_call())
		layer_fail("the loader lacks calls of OpenCL 1.0");
	else if (!thread_start(heap_abandon) ||
	         pthread_atfork(before_fork, NULL, in_forked_child) != 0)
		layer_fail("the process has no thread keys or fork handlers left");
}

/* Calls on handles all go through the first loader's table, whichever loader they came from. So
 * whatever that table points into must stay, although the program may close it. */
static void pin_table(const struct _cl_icd_dispatch *table)
{
	struct image pinned = { 0 };
	void *entries[TABLE_ENTRIES];

	memcpy(entries, table, sizeof entries);
	for (size_t i = 0; i < TABLE_ENTRIES; i++)
		if (entries[i] && !image_holds(&pinned, entries[i]) &&
		    image_at(&pinned, entries[i]))
			image_pin(entries[i]);
}

cl_int clInitLayer(cl_uint entries, const struct _cl_icd_dispatch *below, cl_uint *own_entries,
                   const struct _cl_icd_dispatch **own)
{
	static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
	static struct _cl_icd_dispatch tables[LOADERS_MAX];
	static size_t loaders;

	if (!below || !own_entries || !own)
		return CL_INVALID_VALUE;
	pthread_mutex_lock(&mutex);

	size_t loader = loaders++;

	if (loader < LOADERS_MAX)
		memcpy(&loader_tables[loader], below,
		       min_u64(entries, TABLE_ENTRIES) * sizeof(void *));
	if (loader == 0)
		set_up();
	pthread_mutex_unlock(&mutex);
	*own_entries = entries;
	*own = below;
	if (loader >= LOADERS_MAX)
		layer_fail("the process has started more than 4 OpenCL loaders");
	if (!layer_on())
		return CL_SUCCESS;

	struct _cl_icd_dispatch *table = &tables[loader];

	pin_table(&loader_tables[loader]);
	image_pin(__builtin_return_address(0));
	*table = loader_tables[loader];
	hooks_for_platforms(table, loader);
	hooks_for_devices(table);
	hooks_for_lifetimes(table);
	hooks_for_queues(table);
	hooks_for_profiling(table);
	hooks_for_events(table);
	hooks_for_memory(table);
	hooks_for_programs(table);
	hooks_for_kernels(table);
	hooks_for_transfers(table);
	hooks_for_svm(table);
	hooks_for_interop(table);
	*own_entries = (cl_uint)min_u64(entries, TABLE_ENTRIES);
	*own = table;
	return CL_SUCCESS;
}

cl_int clInitLayerWithProperties(cl_uint entries, const struct _cl_icd_dispatch *below,
                                 cl_uint *own_entries, const struct _cl_icd_dispatch **own,
                                 const cl_ulong *properties)
{
	(void)properties;
	image_pin(__builtin_return_address(0));
	return clInitLayer(entries, below, own_entries, own);
}

/* The loader calls this from an exit handler, and the program's earlier handlers run after it. They
 * may still enqueue, so the report waits for the destructor, which comes after them all. */
cl_int clDeinitLayer(void)
{
	return CL_SUCCESS;
}

__attribute__((destructor)) static void at_unload(void)
{
	monitor_finish();
}
