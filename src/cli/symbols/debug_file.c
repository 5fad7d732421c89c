/* libdwfl's standard search is not used: it would ask a debuginfod server for what it misses. */
#include "cli/symbols/debug_file.h"

#include "cli/base/message.h"
#include "cli/base/paths.h"

#include <ctype.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <limits.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SYSTEM_FOLDER "/usr/lib/debug"

struct module {
	const char *name;     /* as the record has it */
	const char *build_id; /* "" where it has none */
	struct debug_file found;
	uint64_t changed_unix_ms;
};

struct object {
	int descriptor;
	Elf *elf;
};

static const char *users_folder;
static void *modules;
static struct arena arena;

void debug_file_search_in(const char *folder)
{
	users_folder = folder;
}

static bool has_build_id(Elf *elf, const char *wanted)
{
	const void *bytes = NULL;
	ssize_t length = dwelf_elf_gnu_build_id(elf, &bytes);

	if (strlen(wanted) != (length > 0 ? 2 * (size_t)length : 0))
		return false;
	for (ssize_t i = 0; i < length; i++) {
		char digits[3];

		snprintf(digits, sizeof digits, "%02x", ((const unsigned char *)bytes)[i]);
		if (strncasecmp(digits, wanted + 2 * i, 2) != 0)
			return false;
	}
	return true;
}

static bool open_build(struct object *object, const char *path, const char *build_id)
{
	object->descriptor =
		path_is_regular(path) ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
	if (object->descriptor < 0)
		return false;
	object->elf = elf_begin(object->descriptor, ELF_C_READ_MMAP, NULL);
	if (elf_kind(object->elf) == ELF_K_ELF && has_build_id(object->elf, build_id))
		return true;
	elf_end(object->elf);
	close(object->descriptor);
	return false;
}

static Dwarf *open_dwarf(const char *path, const char *build_id)
{
	struct object object;
	Dwarf_CU *unit;

	if (!open_build(&object, path, build_id))
		return NULL;

	Dwarf *dwarf = dwarf_begin_elf(object.elf, DWARF_C_READ, NULL);

	if (dwarf && dwarf_get_units(dwarf, NULL, &unit, NULL, NULL, NULL, NULL) == 0) {
		elf_cntl(object.elf, ELF_C_FDREAD);
	} else {
		dwarf_end(dwarf);
		dwarf = NULL;
		elf_end(object.elf);
	}
	close(object.descriptor);
	return dwarf;
}

/* A record spells a byte that is not UTF-8 as \xNN. */
static const char *unescape(const char *name)
{
	char *path = need_memory(arena_array(&arena, strlen(name) + 1, 1));

	for (char *end = path; *name; end++) {
		if (name[0] == '\\' && name[1] == 'x' && name[2] >= '8' &&
		    isxdigit((unsigned char)name[2]) && isxdigit((unsigned char)name[3])) {
			*end = (char)strtoul((const char[]){ name[2], name[3], '\0' }, NULL, 16);
			name += 4;
		} else {
			*end = *name++;
		}
	}
	return path;
}

/* Where gdb looks for a separate debug file called `link`. */
static Dwarf *open_by_name(const char *path, const char *link, const char *build_id)
{
	const char *folder = arena_printf(&arena, "%.*s", (int)(basename(path) - path), path);
	const char *const places[] = {
		folder,
		arena_printf(&arena, "%s.debug/", folder),
		arena_printf(&arena, SYSTEM_FOLDER "%s", folder),
		users_folder ? arena_printf(&arena, "%s/", users_folder) : NULL,
	};
	Dwarf *dwarf = NULL;

	for (size_t i = 0; i < ARRAY_LENGTH(places) && places[i] && !dwarf; i++)
		dwarf = open_dwarf(arena_printf(&arena, "%s%s", places[i], link), build_id);
	return dwarf;
}

static Dwarf *open_by_id(const char *folder, const char *build_id)
{
	if (!folder || strlen(build_id) < 3)
		return NULL;
	return open_dwarf(
		arena_printf(&arena, "%s/.build-id/%.2s/%s.debug", folder, build_id, build_id + 2),
		build_id);
}

/* Looks for debug information in a separate file, which must have the same build id. */
static Dwarf *open_separate(const char *path, const char *link, const char *build_id)
{
	const char *const names[] = {
		link,
		arena_printf(&arena, "%s.debug", basename(path)),
		basename(path),
	};
	Dwarf *dwarf = open_by_id(users_folder, build_id);

	if (!dwarf)
		dwarf = open_by_id(SYSTEM_FOLDER, build_id);
	for (size_t i = 0; i < ARRAY_LENGTH(names) && !dwarf; i++)
		if (names[i])
			dwarf = open_by_name(path, names[i], build_id);
	return dwarf;
}

static void search(struct module *module)
{
	const char *path = path_is_regular(module->name) ? module->name : unescape(module->name);
	const char *link = NULL;
	struct object object;
	struct stat file;
	GElf_Word checksum;

	elf_version(EV_CURRENT);
	module->found.problem = "it is not on this machine; name its folder with --debug-dir";
	if (stat(path, &file) == 0) {
		module->changed_unix_ms = (uint64_t)file.st_ctim.tv_sec * 1000 +
		                          (uint64_t)file.st_ctim.tv_nsec / MILLISECOND_NS;
		module->found.rebuilt = access(path, R_OK) == 0;
		module->found.problem = module->found.rebuilt
		                                ? "it has been rebuilt since the record was made"
		                                : "it cannot be read";
	}
	if (open_build(&object, path, module->build_id)) {
		module->found.problem = "it has no debug information; build it with -g";
		module->found.rebuilt = false;
		link = arena_copy(&arena, dwelf_elf_gnu_debuglink(object.elf, &checksum));
		elf_end(object.elf);
		close(object.descriptor);
	}
	module->found.dwarf = open_dwarf(path, module->build_id);
	if (!module->found.dwarf && *module->build_id)
		module->found.dwarf = open_separate(path, link, module->build_id);
	if (module->found.dwarf)
		module->found = (struct debug_file){ .dwarf = module->found.dwarf };
}

static int compare_modules(const void *one_module, const void *other_module)
{
	const struct module *one = one_module;
	const struct module *other = other_module;
	int order = strcmp(one->name, other->name);

	return order ? order : strcmp(one->build_id, other->build_id);
}

/* With no build id, a file is trusted only if it is on the run's host and older than the run. */
static bool predates(const struct module *module, const struct profile_process *process)
{
	char host[HOST_NAME_MAX + 1] = "";

	return process->host && gethostname(host, sizeof host - 1) == 0 &&
	       strcmp(host, process->host) == 0 &&
	       module->changed_unix_ms < process->started_unix_ms;
}

struct debug_file debug_file_find(const struct profile_frame *frame,
                                  const struct profile_process *process)
{
	const struct module key = {
		.name = frame->module,
		.build_id = frame->build_id ? frame->build_id : "",
	};
	struct module **known = tfind(&key, &modules, compare_modules);
	struct module *module = known ? *known : NULL;

	if (!module) {
		module = need_memory(calloc(1, sizeof *module));
		module->name = arena_copy(&arena, key.name);
		module->build_id = arena_copy(&arena, key.build_id);
		search(module);
		need_memory(tsearch(module, &modules, compare_modules));
	}
	if (module->found.dwarf && !*module->build_id && !predates(module, process))
		return (struct debug_file){
			.problem = "it may have been rebuilt, and has no build id to tell by; "
				   "link it with -Wl,--build-id",
		};
	return module->found;
}
