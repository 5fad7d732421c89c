#include "card.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static uint64_t own_bytes;

uint64_t card_survey(void (*visit)(unsigned pid, uint64_t bytes, void *data), void *data)
{
	const char *path = getenv("SCRIPTED_CARD");
	DIR *folder = path ? opendir(path) : NULL;
	uint64_t sum = 0;

	for (struct dirent *entry; folder && (entry = readdir(folder));) {
		char text[32] = "";
		uint64_t bytes =
			readlinkat(dirfd(folder), entry->d_name, text, sizeof text - 1) > 0 &&
					entry->d_name[0] != '.'
				? strtoull(text, NULL, 10)
				: 0;

		if (bytes && visit)
			visit((unsigned)strtoul(entry->d_name, NULL, 10), bytes, data);
		sum += bytes;
	}
	if (folder)
		closedir(folder);
	return sum;
}

/* The figure is a link's target, so that it changes in one step. */
static void publish(uint64_t bytes)
{
	const char *folder = getenv("SCRIPTED_CARD");
	char draft[4096];
	char path[4096];
	char text[32];

	own_bytes = bytes;
	if (!folder)
		return;
	snprintf(draft, sizeof draft, "%s/.%d", folder, (int)getpid());
	snprintf(path, sizeof path, "%s/%d", folder, (int)getpid());
	snprintf(text, sizeof text, "%llu", (unsigned long long)bytes);
	if (symlink(text, draft) != 0 || rename(draft, path) != 0)
		abort();
}

bool card_take(uint64_t bytes)
{
	if (bytes && getenv("SCRIPTED_CARD") && card_survey(NULL, NULL) + bytes > CARD_BYTES)
		return false;
	if (bytes)
		publish(own_bytes + bytes);
	return true;
}

void card_give(uint64_t bytes)
{
	if (bytes)
		publish(own_bytes - bytes);
}

__attribute__((destructor)) static void leave(void)
{
	card_give(own_bytes);
}
