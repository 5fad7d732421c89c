#include "cli/base/paths.h"

#include <dirent.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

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

bool path_is_regular(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISREG(status.st_mode);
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
	FILE *file = path_is_regular(path) ? fopen(path, "re") : NULL;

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
