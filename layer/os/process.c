#include "os/process.h"

#include "base/parse.h"
#include "os/file.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#define SMALL_FILE_BYTES 8192
#define COMMAND_BYTES 1024

/* The number on the line that starts with `key`; 0 if there is none. */
static uint64_t keyed_number(const char *text, const char *key)
{
	for (const char *at = strstr(text, key); at; at = strstr(at + 1, key))
		if (at == text || at[-1] == '\n')
			return strtoull(at + strlen(key), NULL, 10);
	return 0;
}

struct process_usage process_usage(void)
{
	char text[SMALL_FILE_BYTES];

	/* /proc/self has no figures once the main thread has ended. */
	if (!file_read("/proc/thread-self/status", text, sizeof text))
		file_read("/proc/self/status", text, sizeof text);
	return (struct process_usage){
		.rss_bytes = keyed_number(text, "VmRSS:") * KIB,
		.peak_rss_bytes = keyed_number(text, "VmHWM:") * KIB,
		.file_bytes = keyed_number(text, "RssFile:") * KIB,
		.data_bytes = keyed_number(text, "VmData:") * KIB,
		.threads = keyed_number(text, "Threads:"),
	};
}

struct cgroup_layout {
	const char *line; /* how its line in /proc/self/cgroup goes on after the number */
	const char *root;
	const char *limit;
	const char *usage;
	const char *reclaimable[2];
};

static bool read_cgroup(const char *folder, const char *name, char *text)
{
	char path[PATH_MAX + 32];

	snprintf(path, sizeof path, "%s/%s", folder, name);
	return file_read(path, text, SMALL_FILE_BYTES) > 0;
}

/* A limit may sit on any ancestor. In a container, only the root of the tree may be visible. */
static uint64_t cgroup_room(const struct cgroup_layout *layout, const char *groups, uint64_t room)
{
	const char *group = strstr(groups, layout->line);
	char text[SMALL_FILE_BYTES];
	char folder[PATH_MAX];

	if (!group)
		return room;
	group += strlen(layout->line);
	snprintf(folder, sizeof folder, "%s/%.*s", layout->root, (int)strcspn(group, "\n"), group);
	for (; strlen(folder) >= strlen(layout->root); *strrchr(folder, '/') = '\0') {
		uint64_t limit =
			read_cgroup(folder, layout->limit, text) ? keyed_number(text, "") : 0;

		if (!limit || limit > INT64_MAX / 2 || !read_cgroup(folder, layout->usage, text))
			continue;

		uint64_t usage = keyed_number(text, "");

		read_cgroup(folder, "memory.stat", text);
		for (size_t i = 0; i < ARRAY_LENGTH(layout->reclaimable); i++)
			usage = excess(usage, keyed_number(text, layout->reclaimable[i]));
		room = min_u64(room, excess(limit, usage));
	}
	return room;
}

int64_t process_available_bytes(const char **where)
{
	static const struct cgroup_layout layouts[] = {
		{ "::/",
		  "/sys/fs/cgroup",
		  "memory.max",
		  "memory.current",
		  { "inactive_file ", "active_file " } },
		{ ":memory:/",
		  "/sys/fs/cgroup/memory",
		  "memory.limit_in_bytes",
		  "memory.usage_in_bytes",
		  { "total_inactive_file ", "total_active_file " } },
	};
	char text[SMALL_FILE_BYTES];
	uint64_t machine = UINT64_MAX;

	if (file_read("/proc/meminfo", text, sizeof text) && strstr(text, "MemAvailable:"))
		machine = keyed_number(text, "MemAvailable:") * KIB;

	uint64_t room = machine;

	file_read("/proc/self/cgroup", text, sizeof text);
	for (size_t i = 0; i < ARRAY_LENGTH(layouts); i++)
		room = cgroup_room(&layouts[i], text, room);
	*where = room < machine ? "its cgroup" : "the machine";
	return room == UINT64_MAX ? -1 : (int64_t)room;
}

bool process_main_has_ended(void)
{
	char text[SMALL_FILE_BYTES];

	file_read("/proc/self/status", text, sizeof text);
	return strstr(text, "\nState:\tZ") != NULL;
}

const char *process_command(struct arena *arena)
{
	char text[COMMAND_BYTES];
	size_t length = file_read("/proc/self/cmdline", text, sizeof text);

	for (size_t i = 0; i + 1 < length; i++)
		if (!text[i])
			text[i] = ' ';
	return arena_copy(arena, text);
}

const char *process_host(void)
{
	static struct utsname names;

	if (!names.nodename[0])
		uname(&names);
	return names.nodename;
}

int64_t process_rank(void)
{
	static const char *const variables[] = {
		"OMPI_COMM_WORLD_RANK", "PMIX_RANK",   "PMI_RANK",
		"MV2_COMM_WORLD_RANK",  "PALS_RANKID", "SLURM_PROCID",
	};

	for (size_t i = 0; i < ARRAY_LENGTH(variables); i++) {
		const char *value = secure_getenv(variables[i]);
		uint64_t rank;

		if (value && !parse_count(value, &rank))
			return (int64_t)rank;
	}
	return -1;
}
