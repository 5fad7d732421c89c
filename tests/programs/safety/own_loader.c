/* Plays the loader's part for the layer in $LAYER, to try protocols that the installed loader does
 * not speak. The driver's own dispatch table is the layer's target. */
#include "layer_protocol.h"
#include "rig.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define ENTRY_POINT(layer, name) ((__typeof__(name) *)dlsym(layer, #name))

/* A table of `entries` that ends at an unreadable page, so that reading past it is fatal. */
static const cl_icd_dispatch *fenced_table(cl_platform_id platform, cl_uint entries)
{
	cl_icd_dispatch table = **(cl_icd_dispatch **)platform;
	size_t page = (size_t)getpagesize();
	char *pages =
		mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (pages == MAP_FAILED || mprotect(pages + page, page, PROT_NONE) != 0)
		abort();
	table.clGetPlatformIDs = clGetPlatformIDs; /* the loader's own, which a driver leaves out */
	return memcpy(pages + page - entries * sizeof(void *), &table,
	              min_u64(entries, DISPATCH_ENTRIES) * sizeof(void *));
}

static void use(const cl_icd_dispatch *layer, cl_device_id device)
{
	cl_context context = layer->clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
	cl_command_queue queue = layer->clCreateCommandQueue(context, device, 0, NULL);

	for (int i = 0; i < 100; i++)
		CHECK(layer->clEnqueueMarkerWithWaitList(queue, 0, NULL, NULL));
	CHECK(layer->clFinish(queue));
	CHECK(layer->clReleaseCommandQueue(queue));
	CHECK(layer->clReleaseContext(context));
}

static void load(void)
{
	struct session session = session_open(NULL);
	cl_uint entries = (cl_uint)parameter("entries", DISPATCH_ENTRIES);
	const cl_icd_dispatch *target = fenced_table(session.platform, entries);
	void *layer = dlopen(getenv("LAYER"), RTLD_NOW);
	bool properties = parameter("properties", 0);
	const cl_icd_dispatch *dispatch;
	cl_layer_api_version version;
	cl_int status;

	if (!layer)
		abort();
	CHECK(ENTRY_POINT(layer, clGetLayerInfo)(CL_LAYER_API_VERSION, sizeof version, &version,
	                                         NULL));
	fact("version", version);
	if (properties)
		status = ENTRY_POINT(layer, clInitLayerWithProperties)(entries, target, &entries,
		                                                       &dispatch, NULL);
	else
		status = ENTRY_POINT(layer, clInitLayer)(entries, target, &entries, &dispatch);
	fact("status", status);
	if (status == CL_SUCCESS && entries >= DISPATCH_ENTRIES) {
		use(dispatch, session.device);
		if (properties)
			CHECK(ENTRY_POINT(layer, clDeinitLayer)());
	}
	dlclose(layer);
	sleep_ms((unsigned)parameter("linger_ms", 0));
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = { { "load", load } };

	return scenario_main(argc, argv, scenarios, ARRAY_LENGTH(scenarios));
}
