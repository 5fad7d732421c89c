#include "core/pattern.h"

#include "os/process.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

int64_t pattern_rank;

void pattern_start(void)
{
	pattern_rank = process_rank();
	process_host();
}

void pattern_expand(char *path, const char *pattern)
{
	size_t length = 0;

	*path = '\0';
	for (; *pattern && length < PATH_MAX; pattern++) {
		char *end = path + length;
		size_t room = PATH_MAX - length;
		bool is_pattern = *pattern == '%';

		pattern += is_pattern;
		if (is_pattern && *pattern == 'p')
			length += (size_t)snprintf(end, room, "%d", (int)getpid());
		else if (is_pattern && *pattern == 'h')
			length += (size_t)snprintf(end, room, "%s", process_host());
		else if (is_pattern && *pattern == 'r')
			length += (size_t)snprintf(end, room, "%" PRId64,
			                           pattern_rank < 0 ? 0 : pattern_rank);
		else
			length += (size_t)snprintf(end, room, "%c", *pattern);
	}
}
