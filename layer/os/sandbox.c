#include "os/sandbox.h"

#include "os/atomic.h"

#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define STATUS_BYTES 8192

static bool first_had_none;
static FAST_THREAD_LOCAL bool is_watching;
static int status_file;
static uint64_t first_filters;

static bool has_filter(void)
{
	return prctl(PR_GET_SECCOMP, 0, 0, 0, 0) > 0;
}

/* Before Linux 5.9 there is only the mode, which tells of the first filter. */
static uint64_t filters(void)
{
	static const char *const keys[] = { "\nSeccomp:", "\nSeccomp_filters:" };
	static char text[STATUS_BYTES];
	long length = syscall(SYS_pread64, status_file, text, sizeof text - 1, 0L);
	uint64_t sum = 0;

	text[length > 0 ? length : 0] = '\0';
	for (size_t i = 0; i < ARRAY_LENGTH(keys); i++) {
		const char *line = strstr(text, keys[i]);

		sum += line ? strtoull(line + strlen(keys[i]), NULL, 10) : 0;
	}
	return sum;
}

void sandbox_start(void)
{
	first_had_none = !has_filter();
}

void sandbox_watch(int status)
{
	status_file = status;
	first_filters = filters();
	is_watching = true;
}

bool sandbox_came(void)
{
	return is_watching ? filters() > first_filters : first_had_none && has_filter();
}
