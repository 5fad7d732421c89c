/* Usage: workers THREADS [race]
 * Threads take the platforms in turn, and each works in a context of its own. With `race` they run
 * one after another, in an order that ThreadSanitizer cannot see, and all write one variable. It
 * needs only the loader, so that a test can build it with any compiler. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#define THREADS_MAX 8
#define ROUNDS 100

static cl_device_id devices[THREADS_MAX];
static int races;
static atomic_long turn;
static volatile long unguarded;

static void check(cl_int status)
{
	if (status != CL_SUCCESS)
		abort();
}

static void use(cl_device_id device)
{
	static const char contents[65536];
	cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
	cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);

	for (int i = 0; i < ROUNDS; i++) {
		cl_mem buffer = clCreateBuffer(context, 0, sizeof contents, NULL, NULL);

		check(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, sizeof contents, contents, 0,
		                           NULL, NULL));
		check(clReleaseMemObject(buffer));
		check(clFinish(queue));
		usleep(1000); /* so that reviews happen meanwhile */
	}
	check(clReleaseCommandQueue(queue));
	check(clReleaseContext(context));
}

static void *work(void *device)
{
	long index = (cl_device_id *)device - devices;

	while (races && atomic_load_explicit(&turn, memory_order_relaxed) != index)
		usleep(1000);
	if (races && index == 0)
		unguarded = index;
	use(devices[index]);
	if (races && index != 0)
		unguarded = index;
	atomic_fetch_add_explicit(&turn, 1, memory_order_relaxed);
	return NULL;
}

int main(int argc, char **argv)
{
	long count = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
	cl_platform_id platforms[THREADS_MAX];
	pthread_t threads[THREADS_MAX];
	cl_uint platform_count;

	if (count < 1 || count > THREADS_MAX)
		return 2;
	races = argc > 2;
	check(clGetPlatformIDs(THREADS_MAX, platforms, &platform_count));
	for (long i = 0; i < count; i++)
		check(clGetDeviceIDs(platforms[i % platform_count], CL_DEVICE_TYPE_ALL, 1,
		                     &devices[i], NULL));
	for (long i = 1; i < count; i++)
		check(pthread_create(&threads[i], NULL, work, &devices[i]));
	work(devices);
	for (long i = 1; i < count; i++)
		check(pthread_join(threads[i], NULL));
	return 0;
}
