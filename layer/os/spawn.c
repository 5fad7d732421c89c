#include "os/spawn.h"

#include <link.h>
#include <signal.h>
#include <time.h>

#define REAP_PATIENCE_S 2

static int add_thread_locals(struct dl_phdr_info *info, size_t size, void *bytes)
{
	(void)size;
	for (size_t i = 0; i < info->dlpi_phnum; i++)
		if (info->dlpi_phdr[i].p_type == PT_TLS)
			*(size_t *)bytes += info->dlpi_phdr[i].p_memsz + info->dlpi_phdr[i].p_align;
	return 0;
}

bool spawn(pthread_t *thread, size_t stack_bytes, void *(*function)(void *))
{
	pthread_attr_t attributes;
	sigset_t all;
	sigset_t before;

	/* glibc takes the process's thread-local variables out of each stack. */
	dl_iterate_phdr(add_thread_locals, &stack_bytes);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, stack_bytes);
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);

	int error = pthread_create(thread, &attributes, function, NULL);

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	pthread_attr_destroy(&attributes);
	return !error;
}

void spawn_reap(pthread_t thread)
{
	struct timespec deadline;
	int cancel_state;

	clock_gettime(CLOCK_REALTIME, &deadline);
	deadline.tv_sec += REAP_PATIENCE_S;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	pthread_timedjoin_np(thread, NULL, &deadline);
	pthread_setcancelstate(cancel_state, NULL);
}
