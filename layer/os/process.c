#include "os/process.h"

#include "base/parse.h"
#include "os/errand.h"
#include "os/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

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

static void read_usage(void *usage)
{
	char text[SMALL_FILE_BYTES];

	/* /proc/self has no figures once the main thread has ended. */
	if (!file_read("/proc/thread-self/status", text, sizeof text))
		file_read("/proc/self/status", text, sizeof text);
	*(struct process_usage *)usage = (struct process_usage){
		.rss_bytes = keyed_number(text, "VmRSS:") * KIB,
		.peak_rss_bytes = keyed_number(text, "VmHWM:") * KIB,
		.file_bytes = keyed_number(text, "RssFile:") * KIB,
		.data_bytes = keyed_number(text, "VmData:") * KIB,
		.threads = keyed_number(text, "Threads:"),
	};
}

struct process_usage process_usage(void)
{
	struct process_usage usage = { 0 };

	errand_run(read_usage, &usage);
	return usage;
}

struct cgroup_layout {
	const char *line; /* how its line in /proc/self/cgroup goes on after the number */
	const char *root;
	const char *limits[2];
	const char *usage;
	const char *reclaimable[2];
};

static bool read_in(const char *folder, const char *name, char *text)
{
	char path[PATH_MAX + 32];

	snprintf(path, sizeof path, "%s/%s", folder, name);
	return file_read(path, text, SMALL_FILE_BYTES) > 0;
}

/* UINT64_MAX for a group without a limit, which reads "max", or nearly 2^63 in version 1. */
static uint64_t room_in_group(const struct cgroup_layout *layout, const char *folder)
{
	char text[SMALL_FILE_BYTES];
	uint64_t limit = UINT64_MAX;

	for (size_t i = 0; i < ARRAY_LENGTH(layout->limits) && layout->limits[i]; i++)
		if (read_in(folder, layout->limits[i], text) && *text >= '0' && *text <= '9')
			limit = min_u64(limit, keyed_number(text, ""));
	if (limit > INT64_MAX / 2 || !read_in(folder, layout->usage, text))
		return UINT64_MAX;

	uint64_t usage = keyed_number(text, "");

	read_in(folder, "memory.stat", text);
	for (size_t i = 0; i < ARRAY_LENGTH(layout->reclaimable); i++)
		usage = excess(usage, keyed_number(text, layout->reclaimable[i]));
	return excess(limit, usage);
}

/* A limit may sit on any ancestor. In a container, only the root of the tree may be visible. */
static uint64_t cgroup_room(const char *root, const struct cgroup_layout *layout,
                            const char *groups)
{
	const char *group = strstr(groups, layout->line);
	uint64_t room = UINT64_MAX;
	char folder[PATH_MAX];

	if (!group)
		return room;
	group += strlen(layout->line);
	snprintf(folder, sizeof folder, "%s%s/%.*s", root, layout->root, (int)strcspn(group, "\n"),
	         group);
	for (; strlen(folder) >= strlen(root) + strlen(layout->root); *strrchr(folder, '/') = '\0')
		room = min_u64(room, room_in_group(layout, folder));
	return room;
}

int64_t process_available_under(const char *root, const char **where)
{
	/* Past memory.high a process is not killed, but is throttled nearly to a halt. */
	static const struct cgroup_layout layouts[] = {
		{ "::/",
		  "/sys/fs/cgroup",
		  { "memory.max", "memory.high" },
		  "memory.current",
		  { "inactive_file ", "active_file " } },
		{ ":memory:/",
		  "/sys/fs/cgroup/memory",
		  { "memory.limit_in_bytes" },
		  "memory.usage_in_bytes",
		  { "total_inactive_file ", "total_active_file " } },
	};
	char text[SMALL_FILE_BYTES];
	uint64_t machine = UINT64_MAX;

	if (read_in(root, "proc/meminfo", text) && strstr(text, "MemAvailable:"))
		machine = keyed_number(text, "MemAvailable:") * KIB;

	uint64_t room = machine;

	read_in(root, "proc/self/cgroup", text);
	for (size_t i = 0; i < ARRAY_LENGTH(layouts); i++)
		room = min_u64(room, cgroup_room(root, &layouts[i], text));
	*where = room < machine ? "its cgroup" : "the machine";
	return room == UINT64_MAX ? -1 : (int64_t)room;
}

int64_t process_available_bytes(const char **where)
{
	return process_available_under("", where);
}

bool process_main_has_ended(void)
{
	char text[SMALL_FILE_BYTES];

	file_read("/proc/self/status", text, sizeof text);
	return strstr(text, "\nState:\tZ") != NULL;
}

/* Its line reads: ID (NAME) STATE. One that waits for the disk is loading code, as often as not. */
static bool thread_runs(long id)
{
	char path[64];
	char text[64];

	if (id <= 0 || id == gettid())
		return false;
	snprintf(path, sizeof path, "/proc/self/task/%ld/stat", id);
	file_read(path, text, sizeof text);

	const char *end = strrchr(text, ')');

	return end && (strncmp(end, ") R", 3) == 0 || strncmp(end, ") D", 3) == 0);
}

static bool any_thread_runs(long asker)
{
	int folder = file_open("/proc/self/task", O_RDONLY | O_DIRECTORY);
	_Alignas(struct dirent64) char entries[SMALL_FILE_BYTES];
	bool found = false;

	if (folder < 0)
		return false;
	for (long got;
	     !found && (got = syscall(SYS_getdents64, folder, entries, sizeof entries)) > 0;) {
		for (long at = 0; !found && at < got;) {
			const struct dirent64 *entry = (const void *)(entries + at);
			long id = strtol(entry->d_name, NULL, 10);

			found = id != asker && thread_runs(id);
			at += entry->d_reclen;
		}
	}
	file_close(folder);
	return found;
}

struct look {
	long asker;
	bool found;
};

/* Twice, since a thread may wake one that has been looked at, and then sleep. */
static void look_at_threads(void *data)
{
	struct look *look = data;

	for (int i = 0; i < 2 && !look->found; i++)
		look->found = any_thread_runs(look->asker);
}

bool process_others_run(void)
{
	struct look look = { gettid(), false };

	errand_run(look_at_threads, &look);
	return look.found;
}

void process_open_files(void)
{
	static const char *const paths[] = {
		"/proc/self/status",
		"/proc/self/cmdline",
		"/proc/thread-self/exe",
	};
	const char *where;

	for (size_t i = 0; i < ARRAY_LENGTH(paths); i++)
		file_close(file_open(paths[i], O_RDONLY));
	process_available_bytes(&where);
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
	/* A launcher's own comes before what it inherits: MPICH's ranks, whose own is PMI_RANK, all
	 * get the PMIX_RANK and SLURM_PROCID of the proxy that Slurm started on their node. */
	static const char *const variables[] = {
		"OMPI_COMM_WORLD_RANK", "MV2_COMM_WORLD_RANK", "PMI_RANK",
		"PALS_RANKID",          "PMIX_RANK",           "SLURM_PROCID",
	};

	for (size_t i = 0; i < ARRAY_LENGTH(variables); i++) {
		const char *value = secure_getenv(variables[i]);
		uint64_t rank;

		if (value && !parse_count(value, &rank))
			return (int64_t)rank;
	}
	return -1;
}
