#include "stopwatch.h"

#include "rig.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static int64_t started_ns;

static int64_t now_ns(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000 + time.tv_nsec;
}

static int64_t anonymous_resident_bytes(void)
{
	FILE *status = fopen("/proc/self/status", "re");
	char line[256];
	int64_t kib = -1;

	if (!status)
		return -1;
	while (fgets(line, sizeof line, status))
		if (strncmp(line, "RssAnon:", 8) == 0)
			kib = strtoll(line + 8, NULL, 10);
	fclose(status);
	return kib * 1024;
}

void stopwatch_start(void)
{
	started_ns = now_ns();
}

void stopwatch_stop(void)
{
	fact("loop_ns", now_ns() - started_ns);
	fact("resident_bytes", anonymous_resident_bytes());
}
