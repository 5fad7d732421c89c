/* Forks while another thread is in the layer's scan for drivers, which it knows by a call of
 * mprotect. The child walks the list of modules, as dlopen and C++ exceptions do. */
#include "rig.h"

#include <link.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define HANG_S 60

static _Thread_local bool is_watched;
static bool scanned;
static sem_t may_fork;

int mprotect(void *address, size_t bytes, int protection)
{
	if (is_watched) {
		is_watched = false;
		scanned = true;
		sem_post(&may_fork);
		sleep_ms(100);
	}
	return (int)syscall(SYS_mprotect, address, bytes, protection);
}

static void *find_devices(void *platform)
{
	cl_uint count;

	is_watched = true;
	CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, NULL, &count));
	sem_post(&may_fork);
	return NULL;
}

static int visit(struct dl_phdr_info *info, size_t size, void *data)
{
	(void)info;
	(void)size;
	return data != NULL;
}

int main(void)
{
	cl_platform_id platform;
	pthread_t finding;
	int status = -1;

	CHECK(clGetPlatformIDs(1, &platform, NULL));
	sem_init(&may_fork, 0, 0);
	if (pthread_create(&finding, NULL, find_devices, platform) != 0)
		return 2;
	sem_wait(&may_fork);
	if (fork() == 0) {
		alarm(HANG_S);
		_exit(dl_iterate_phdr(visit, NULL));
	}
	wait(&status);
	pthread_join(finding, NULL);
	fact("scanned", scanned);
	fact("child", status);
	return 0;
}
