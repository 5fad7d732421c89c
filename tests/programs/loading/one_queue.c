/* Lists the platforms, makes a queue on the first and waits on it once. Built with OPEN_LOADER, it
 * links no loader, and opens the one named by its argument. NO_QUEUE=1 stops it at the context. */
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#define MAX_PLATFORMS 8

#ifdef OPEN_LOADER
#define CL(name) ((__typeof__(name) *)dlsym(loader, #name))
#else
#define CL(name) name
#endif

int main(int argc, char **argv)
{
	void *loader = argc > 1 ? dlopen(argv[1], RTLD_NOW) : NULL;
	cl_platform_id platforms[MAX_PLATFORMS];
	cl_uint count;
	cl_device_id device;
	char name[256];

	if ((argc > 1 && !loader) ||
	    CL(clGetPlatformIDs)(MAX_PLATFORMS, platforms, &count) != CL_SUCCESS)
		return 3;
	for (cl_uint i = 0; i < count && i < MAX_PLATFORMS; i++)
		if (CL(clGetPlatformInfo)(platforms[i], CL_PLATFORM_NAME, sizeof name, name,
		                          NULL) == CL_SUCCESS)
			puts(name);
	if (CL(clGetDeviceIDs)(platforms[0], CL_DEVICE_TYPE_ALL, 1, &device, NULL) != CL_SUCCESS)
		return 4;

	cl_context context = CL(clCreateContext)(NULL, 1, &device, NULL, NULL, NULL);

	if (getenv("NO_QUEUE"))
		return 0;

	cl_command_queue queue = CL(clCreateCommandQueue)(context, device, 0, NULL);

	return queue && CL(clFinish)(queue) == CL_SUCCESS ? 0 : 5;
}
