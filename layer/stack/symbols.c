#include "stack/symbols.h"

#include "base/arena.h"
#include "base/function_name.h"
#include "base/sort.h"
#include "os/file.h"
#include "os/sandbox.h"
#include "store/pool.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#define NOTES_BYTES_MAX (64 * KIB)
#define SYMBOLS_AT_ONCE 2048
#define NAME_BYTES 1024
/* The demangler's use of the stack grows with the name. */
#define DEMANGLED_NAME_BYTES 512

struct symbol_table {
	int file;
	uint64_t offset;
	uint64_t count;
	uint64_t strings_offset;
};

static void *demangler;
static struct site_module *unnamed_modules;

/* The demangler calls malloc. A tracer's would write to a descriptor that the monitor lacks. */
static bool malloc_is_known(void)
{
	static const char *const marks[] = {
		"gnu_get_libc_version",
		"__sanitizer_print_stack_trace",
		"mallctl",
		"tc_malloc",
		"mi_malloc",
	};
	struct image image;

	if (!image_at(&image, dlsym(RTLD_DEFAULT, "malloc")))
		return false;
	for (size_t i = 0; i < ARRAY_LENGTH(marks); i++)
		if (image_function(&image, marks[i]))
			return true;
	return false;
}

void symbols_start(void)
{
	if (!malloc_is_known())
		return;
	demangler = dlsym(RTLD_DEFAULT, "__cxa_demangle");
	if (demangler)
		image_pin(demangler);
	else
		dlerror();
}

/* Read, not mapped: a mapped file that is rebuilt meanwhile would raise SIGBUS. */
static void *read_part(int file, uint64_t offset, uint64_t bytes, struct arena *arena)
{
	void *part = offset <= INT64_MAX ? arena_array(arena, bytes, 1) : NULL;

	return part && file_read_at(file, offset, part, bytes) == bytes ? part : NULL;
}

static void read_table(struct symbol_table *table, int file, const char *build_id,
                       struct arena *arena)
{
	const ElfW(Ehdr) *header = read_part(file, 0, sizeof *header, arena);
	const ElfW(Shdr) *sections = NULL;
	const ElfW(Shdr) *chosen = NULL;
	char id_on_disk[BUILD_ID_BYTES] = "";

	if (header && memcmp(header->e_ident, ELFMAG, SELFMAG) == 0)
		sections =
			read_part(file, header->e_shoff, header->e_shnum * sizeof *sections, arena);
	for (size_t i = 0; sections && i < header->e_shnum; i++) {
		const ElfW(Shdr) *section = &sections[i];
		const void *notes =
			section->sh_type == SHT_NOTE && section->sh_size < NOTES_BYTES_MAX
				? read_part(file, section->sh_offset, section->sh_size, arena)
				: NULL;

		if (notes)
			notes_build_id(notes, section->sh_size, id_on_disk);
		if (section->sh_type == SHT_SYMTAB || (section->sh_type == SHT_DYNSYM && !chosen))
			chosen = section;
	}
	if (!chosen || chosen->sh_link >= header->e_shnum || strcmp(id_on_disk, build_id) != 0)
		return;
	table->offset = chosen->sh_offset;
	table->count = chosen->sh_size / sizeof(ElfW(Sym));
	table->strings_offset = sections[chosen->sh_link].sh_offset;
}

/* As C++ is written, if the process has a library that can tell. The command does the rest. */
static const char *lasting_name(const char *name)
{
	char *(*demangle)(const char *, char *, size_t *, int *) = demangler;
	int status = 0;

	if (!demangle || strncmp(name, "_Z", 2) != 0 || function_name_is_rust(name) ||
	    strlen(name) >= DEMANGLED_NAME_BYTES)
		return lasting_copy(name);

	char *plain = demangle(name, NULL, NULL, &status);

	if (plain)
		function_name_shorten(plain);

	const char *copy = lasting_copy(plain && *plain ? plain : name);

	free(plain);
	return copy;
}

static bool is_binding(const char *mangled)
{
	static const char *const prefixes[] = {
		"_ZN2cl",
		"_ZNK2cl",
		"_ZN5boost7compute",
		"_ZNK5boost7compute",
	};

	for (size_t i = 0; i < ARRAY_LENGTH(prefixes); i++)
		if (strncmp(mangled, prefixes[i], strlen(prefixes[i])) == 0)
			return true;
	return false;
}

/* Names those of the frames, which are in falling order, that lie in the symbol. */
static void name_within(const struct symbol_table *table, const ElfW(Sym) * symbol,
                        struct site_frame **frames, size_t count)
{
	size_t low = 0;

	for (size_t high = count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (frames[middle]->offset >= symbol->st_value + symbol->st_size)
			low = middle + 1;
		else
			high = middle;
	}
	if (low == count || frames[low]->offset < symbol->st_value || frames[low]->function)
		return;

	char name[NAME_BYTES] = "";

	file_read_at(table->file, table->strings_offset + symbol->st_name, name, sizeof name - 1);
	/* The compiler's variants of a function: main.cold, launch.constprop.0. */
	if (!function_name_is_rust(name))
		name[strcspn(name, ".")] = '\0';

	const char *function = *name ? lasting_name(name) : NULL;

	for (; low < count && frames[low]->offset >= symbol->st_value; low++) {
		frames[low]->function = function;
		frames[low]->binding = is_binding(name);
		frames[low]->weak = ELF64_ST_BIND(symbol->st_info) == STB_WEAK;
	}
}

static uint64_t offset_rank(const void *item)
{
	return (*(struct site_frame *const *)item)->offset;
}

/* The table goes by once, a piece at a time, and each symbol is looked up among the frames. */
static void name_module(const struct site_module *module, int file, struct arena *arena)
{
	struct symbol_table table = { .file = file };
	size_t count = 0;

	for (const struct site_frame *frame = module->unnamed; frame; frame = frame->next_unnamed)
		count++;

	struct site_frame **frames = arena_array(arena, count, sizeof *frames);
	ElfW(Sym) *symbols = arena_array(arena, SYMBOLS_AT_ONCE, sizeof *symbols);

	if (!frames || !symbols)
		return;
	count = 0;
	for (struct site_frame *frame = module->unnamed; frame; frame = frame->next_unnamed)
		frames[count++] = frame;
	sort_by_rank(frames, count, sizeof *frames, offset_rank);
	read_table(&table, file, module->build_id, arena);
	for (uint64_t done = 0; done < table.count; done += SYMBOLS_AT_ONCE) {
		size_t piece = min_u64(table.count - done, SYMBOLS_AT_ONCE);

		if (file_read_at(file, table.offset + done * sizeof *symbols, symbols,
		                 piece * sizeof *symbols) != piece * sizeof *symbols)
			return;
		for (size_t i = 0; i < piece; i++)
			if (ELF64_ST_TYPE(symbols[i].st_info) == STT_FUNC &&
			    symbols[i].st_shndx != SHN_UNDEF)
				name_within(&table, &symbols[i], frames, count);
	}
}

void symbols_want(struct site_frame *frame)
{
	struct site_module *module = frame->module;

	if (!module || frame->named)
		return;
	if (!module->unnamed) {
		module->next_unnamed = unnamed_modules;
		unnamed_modules = module;
	}
	frame->named = true;
	frame->next_unnamed = module->unnamed;
	module->unnamed = frame;
}

bool symbols_name_wanted(void)
{
	bool failed = false;

	/* glibc opens files to size and to trim a thread's heap. */
	if (unnamed_modules && demangler && sandbox_came())
		demangler = NULL;
	for (; unnamed_modules; unnamed_modules = unnamed_modules->next_unnamed) {
		struct site_module *module = unnamed_modules;
		struct arena arena = { 0 };
		int file = file_open(module->is_executable ? "/proc/thread-self/exe" : module->path,
		                     O_RDONLY);

		if (file >= 0) {
			name_module(module, file, &arena);
			file_close(file);
		}
		module->unnamed = NULL;
		failed |= arena.failed;
		arena_release(&arena);
	}
	return !failed;
}
