#include "cli/launch/program.h"

#include "cli/launch/binary.h"
#include "cli/launch/child.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#define MOST_INTERPRETERS 4 /* as in the kernel */

static const char *search(struct arena *arena, const char *name)
{
	if (strchr(name, '/'))
		return access(name, F_OK) == 0 ? name : NULL;

	const char *path = variable("PATH");
	struct strings directories = strings_split(arena, path ? path : "/bin:/usr/bin", ":");

	for (size_t i = 0; i < directories.count; i++) {
		const char *file = arena_printf(arena, "%s/%s", directories.items[i], name);

		if (access(file, X_OK) == 0 && !path_is_directory(file))
			return file;
	}
	return NULL;
}

/* The program on a script's first line, looking through `env`; NULL if it is no script. */
static const char *interpreter_of(struct arena *arena, const char *path)
{
	const char *text = path_read(arena, path);

	if (!text || !starts_with(text, "#!"))
		return NULL;

	const char *line = arena_printf(arena, "%.*s", (int)strcspn(text + 2, "\n"), text + 2);
	struct strings words = strings_split(arena, line, " \t");

	if (!words.count)
		return NULL;
	if (strcmp(path_base(words.items[0]), "env") == 0)
		for (size_t i = 1; i < words.count; i++)
			if (words.items[i][0] != '-' && !strchr(words.items[i], '='))
				return search(arena, words.items[i]);
	return words.items[0];
}

static bool is_privileged(const char *path)
{
	struct stat status;

	if (stat(path, &status) != 0)
		return false;
	return ((status.st_mode & S_ISUID) && status.st_uid != getuid()) ||
	       ((status.st_mode & S_ISGID) && status.st_gid != getgid()) ||
	       (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0);
}

struct program program_find(struct arena *arena, const char *name)
{
	struct program program = { .path = name ? search(arena, name) : NULL };

	if (!program.path)
		return program;
	program.executable = program.path;
	for (int i = 0; i < MOST_INTERPRETERS; i++) {
		const char *interpreter = interpreter_of(arena, program.executable);

		if (!interpreter)
			break;
		program.executable = interpreter;
		program.script = true;
	}

	struct binary binary = binary_open(program.executable);

	if (binary_is_native(&binary))
		program.kind =
			binary_interpreter(arena, &binary) ? PROGRAM_DYNAMIC : PROGRAM_STATIC;
	else if (binary_is_elf(&binary))
		program.kind = PROGRAM_FOREIGN;
	program.privileged = is_privileged(program.executable);
	binary_close(&binary);
	return program;
}

/* A line is "NAME => PATH (ADDRESS)", "PATH (ADDRESS)" or "NAME => not found". */
static void add_listed(struct arena *arena, struct libraries *libraries, const char *line)
{
	const char *arrow = strstr(line, " => ");
	const char *path = arrow ? arrow + strlen(" => ") : line;
	const char *address = strrchr(path, '(');

	if (arrow && strcmp(path, "not found") == 0)
		strings_add(arena, &libraries->missing,
		            arena_printf(arena, "%.*s", (int)(arrow - line), line));
	else if (address && address > path)
		strings_add(arena, &libraries->found,
		            arena_printf(arena, "%.*s", (int)(address - path - 1), path));
}

/* Asks clqmem's own dynamic linker, as ldd does. The one that the program names could be any
 * code at all. */
struct libraries program_libraries(struct arena *arena, const struct program *program,
                                   const char *wanted)
{
	const char *self = "/proc/self/exe";
	struct libraries libraries = { 0 };
	struct binary binary = binary_open(self);
	const char *linker = binary_interpreter(arena, &binary);
	const char *subject =
		path_real(arena, program->kind == PROGRAM_DYNAMIC ? program->executable : self);
	const char *preload = variable("LD_PRELOAD");

	binary_close(&binary);
	if (!linker || !subject)
		return libraries;

	const char *const command[] = { linker, subject, NULL };
	const char *const settings[] = {
		"LD_TRACE_LOADED_OBJECTS=1",
		arena_printf(arena, "LD_PRELOAD=%s %s", preload ? preload : "",
		             wanted ? wanted : ""),
		NULL,
	};
	struct strings lines = strings_split(arena, child_output(arena, command, settings), "\t\n");

	for (size_t i = 0; i < lines.count; i++)
		add_listed(arena, &libraries, lines.items[i]);
	return libraries;
}

const char *program_resolve(struct arena *arena, const struct program *program, const char *name)
{
	struct strings found = program_libraries(arena, program, name).found;

	for (size_t i = 0; i < found.count; i++)
		if (strcmp(path_base(found.items[i]), name) == 0)
			return found.items[i];
	return NULL;
}

bool program_has(struct arena *arena, const struct program *program, const char *library)
{
	if (strchr(library, '/'))
		return access(library, F_OK) == 0;
	return program_resolve(arena, program, library) != NULL;
}

struct strings cached_libraries(struct arena *arena, const char *name)
{
	const char *const command[] = { "/sbin/ldconfig", "-p", NULL };
	const char *const settings[] = { NULL };
	struct strings lines = strings_split(arena, child_output(arena, command, settings), "\n");
	struct strings paths = { 0 };

	for (size_t i = 0; i < lines.count; i++) {
		const char *arrow = strstr(lines.items[i], " => ");

		if (arrow && strcmp(path_base(arrow), name) == 0)
			strings_add(arena, &paths, arrow + strlen(" => "));
	}
	return paths;
}
