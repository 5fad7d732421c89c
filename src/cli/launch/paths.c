#include "cli/launch/paths.h"

#include <dirent.h>
#include <fnmatch.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

void strings_add(struct arena *arena, struct strings *list, const char *text)
{
	/* The room is always the count rounded up to a power of two. */
	if ((list->count & (list->count - 1)) == 0) {
		const char **items = arena_array(arena, max_u64(1, 2 * list->count), sizeof *items);

		if (!items)
			return;
		for (size_t i = 0; i < list->count; i++)
			items[i] = list->items[i];
		list->items = items;
	}
	list->items[list->count++] = text;
}

bool strings_contain(const struct strings *list, const char *text)
{
	for (size_t i = 0; i < list->count; i++)
		if (strcmp(list->items[i], text) == 0)
			return true;
	return false;
}

struct strings strings_split(struct arena *arena, const char *text, const char *separators)
{
	struct strings parts = { 0 };

	while (text && *text) {
		size_t length = strcspn(text, separators);

		if (length)
			strings_add(arena, &parts, arena_printf(arena, "%.*s", (int)length, text));
		text += length ? length : 1;
	}
	return parts;
}

bool starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool ends_with(const char *text, const char *suffix)
{
	return strcmp(text + excess(strlen(text), strlen(suffix)), suffix) == 0;
}

const char *variable(const char *name)
{
	const char *value = getenv(name);

	return value && *value ? value : NULL;
}

const char *path_base(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

const char *path_parent(struct arena *arena, const char *path)
{
	const char *slash = strrchr(path, '/');

	if (!slash)
		return ".";
	return slash == path ? "/" : arena_printf(arena, "%.*s", (int)(slash - path), path);
}

const char *path_real(struct arena *arena, const char *path)
{
	char real[PATH_MAX];

	return arena_copy(arena, realpath(path, real));
}

bool path_same_file(const char *a, const char *b)
{
	struct stat first;
	struct stat second;

	return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
	       first.st_ino == second.st_ino;
}

bool path_is_directory(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

struct strings path_list(struct arena *arena, const char *directory, const char *pattern)
{
	struct strings paths = { 0 };
	const char *slash = ends_with(directory, "/") ? "" : "/";
	DIR *stream = opendir(directory);

	if (!stream)
		return paths;
	for (struct dirent *entry; (entry = readdir(stream));)
		if (fnmatch(pattern, entry->d_name, 0) == 0)
			strings_add(arena, &paths,
			            arena_printf(arena, "%s%s%s", directory, slash, entry->d_name));
	closedir(stream);
	return paths;
}

const char *path_read(struct arena *arena, const char *path)
{
	char text[PATH_MAX + 1];
	struct stat status;
	FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;

	if (!file)
		return NULL;
	text[fread(text, 1, sizeof text - 1, file)] = '\0';
	fclose(file);
	return arena_copy(arena, text);
}

bool path_write(const char *path, const char *mode, const char *text)
{
	FILE *file = fopen(path, mode);

	if (!file)
		return false;

	bool written = fputs(text, file) >= 0;

	return fclose(file) == 0 && written;
}

const char *scratch_create(struct arena *arena)
{
	const char *const parents[] = { variable("TMPDIR"), "/tmp", "/var/tmp", "/dev/shm" };

	for (size_t i = 0; i < ARRAY_LENGTH(parents); i++) {
		char path[PATH_MAX];

		/* Each of these characters means something in LD_PRELOAD or CLQMEM_OUTPUT. */
		if (!parents[i] || parents[i][0] != '/' || strpbrk(parents[i], " :;$%"))
			continue;
		snprintf(path, sizeof path, "%s/clqmem-XXXXXX", parents[i]);
		if (mkdtemp(path))
			return arena_copy(arena, path);
	}
	return NULL;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	(void)status;
	(void)type;
	(void)walk;
	remove(path);
	return 0;
}

void scratch_remove(const char *directory)
{
	nftw(directory, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}
