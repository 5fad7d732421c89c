/* A program that is not linked to OpenCL, and follows its arguments in pairs:
 *   open PATH     load a library for itself      run N     call the Nth library's plugin_run
 *   global PATH   load one for later libraries   close N   unload the Nth library
 *   sleep MS */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MOST_LIBRARIES 16

static void *checked(void *result)
{
	if (!result) {
		fprintf(stderr, "plugin_host: %s\n", dlerror());
		exit(1);
	}
	return result;
}

int main(int argc, char **argv)
{
	static void *libraries[MOST_LIBRARIES];
	size_t count = 0;

	for (int i = 1; i + 1 < argc && count < MOST_LIBRARIES; i += 2) {
		size_t number = strtoul(argv[i + 1], NULL, 10);
		void *library = libraries[number % MOST_LIBRARIES];

		if (strcmp(argv[i], "open") == 0)
			libraries[count++] = checked(dlopen(argv[i + 1], RTLD_NOW));
		else if (strcmp(argv[i], "global") == 0)
			libraries[count++] = checked(dlopen(argv[i + 1], RTLD_NOW | RTLD_GLOBAL));
		else if (strcmp(argv[i], "run") == 0)
			((void (*)(void))checked(dlsym(library, "plugin_run")))();
		else if (strcmp(argv[i], "close") == 0)
			dlclose(library);
		else
			usleep((useconds_t)number * 1000);
	}
	return 0;
}
