/* Usage: beside_dlopen PLUGIN early|late
 * Works while another thread is inside dlopen, where the plug-in waits for that work to end.
 * Before the plug-in comes only the loader's start, or with `late` a first round of work.
 * At the end the plug-in allocates a block. */
#include "rig.h"

#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>

#define LAUNCHES 1000
#define BLOCK_BYTES (8 * MIB)

static sem_t entered;
static sem_t may_leave;

void host_register(void);

void host_register(void)
{
	sem_post(&entered);
	sem_wait(&may_leave);
}

static void *load(void *path)
{
	void *plugin = dlopen(path, RTLD_LAZY);

	if (!plugin)
		abort();
	return dlsym(plugin, "plugin_allocate");
}

static void work(void)
{
	/* rig_open would call dlsym. */
	struct rig rig = { .session = session_open(NULL) };
	cl_event gate = session_user_event(&rig.session);

	rig.kernel = spin_kernel(&rig.session, 0, &rig.buffer);
	for (int i = 0; i < LAUNCHES; i++)
		rig_launch(&rig, gate, NULL);
	open_gate(gate);
	CHECK(clFinish(rig.session.queue));
	rig_close(&rig);
}

int main(int argc, char **argv)
{
	cl_uint count;
	pthread_t loading;
	void *allocate;

	if (argc != 3)
		return 2;
	CHECK(clGetPlatformIDs(0, NULL, &count));
	if (strcmp(argv[2], "late") == 0)
		work();
	sem_init(&entered, 0, 0);
	sem_init(&may_leave, 0, 0);
	if (pthread_create(&loading, NULL, load, argv[1]) != 0)
		return 2;
	sem_wait(&entered);
	work();
	sem_post(&may_leave);
	pthread_join(loading, &allocate);

	struct session session = session_open(NULL);

	free(((void *(*)(size_t))allocate)(BLOCK_BYTES));
	session_close(&session);
	return 0;
}
