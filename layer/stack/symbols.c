#include "stack/symbols.h"

#include "os/file.h"
#include "store/pool.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#define TABLE_BYTES_MAX (64 * MIB)
#define NOTES_BYTES_MAX (64 * KIB)
#define NAME_BYTES 512

struct symbol_table {
	const ElfW(Sym) * symbols;
	size_t count;
	uint64_t strings_offset;
};

static void *demangler;

void symbols_start(void)
{
	demangler = dlsym(RTLD_DEFAULT, "__cxa_demangle");
	if (demangler)
		image_pin(demangler);
	else
		dlerror();
}

/* Read, not mapped: a mapped file that is rebuilt meanwhile would raise SIGBUS. */
static void *read_part(int file, uint64_t offset, uint64_t bytes, struct arena *arena)
{
	void *part = bytes <= TABLE_BYTES_MAX && offset <= INT64_MAX ? arena_array(arena, bytes, 1)
	                                                             : NULL;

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
	table->symbols = read_part(file, chosen->sh_offset, chosen->sh_size, arena);
	table->count = table->symbols ? chosen->sh_size / sizeof *table->symbols : 0;
	table->strings_offset = sections[chosen->sh_link].sh_offset;
}

const char *symbols_name(struct site_module *module, uint64_t offset, struct arena *arena)
{
	int file = file_open(
		module->role == MODULE_PROGRAM ? "/proc/thread-self/exe" : module->path, O_RDONLY);
	char name[NAME_BYTES] = "";

	if (file < 0)
		return NULL;
	if (!module->symbols && (module->symbols = arena_array(arena, 1, sizeof *module->symbols)))
		read_table(module->symbols, file, module->build_id, arena);
	for (size_t i = 0; module->symbols && i < module->symbols->count; i++) {
		const ElfW(Sym) *symbol = &module->symbols->symbols[i];

		if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF &&
		    offset - symbol->st_value < symbol->st_size &&
		    file_read_at(file, module->symbols->strings_offset + symbol->st_name, name,
		                 sizeof name - 1))
			break;
	}
	file_close(file);
	/* The compiler's variants of a function: main.cold, launch.constprop.0. */
	name[strcspn(name, ".")] = '\0';
	return *name ? lasting_copy(name) : NULL;
}

const char *symbols_demangle(const char *name)
{
	char *(*demangle)(const char *, char *, size_t *, int *) = demangler;
	int status = 0;
	char *plain = demangle && strncmp(name, "_Z", 2) == 0 ? demangle(name, NULL, NULL, &status)
	                                                      : NULL;

	if (!plain)
		return name;

	/* The parameters would fill the screen. */
	char *end = strrchr(plain, ')');

	for (int depth = 0; end && end > plain; end--) {
		depth += (*end == ')') - (*end == '(');
		if (depth == 0) {
			*end = '\0';
			break;
		}
	}

	const char *copy = lasting_copy(plain);

	free(plain);
	return copy ? copy : name;
}
