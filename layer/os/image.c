#include "os/image.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

static void *pointer(uintptr_t address)
{
	return (void *)address; /* NOLINT(performance-no-int-to-ptr): ELF holds numbers */
}

void image_read(struct image *image, const struct dl_phdr_info *info)
{
	*image = (struct image){
		.path = info->dlpi_name ? info->dlpi_name : "",
		.base = info->dlpi_addr,
		.start = UINTPTR_MAX,
		.segments = info->dlpi_phdr,
		.segment_count = info->dlpi_phnum,
	};
	for (size_t i = 0; i < image->segment_count; i++) {
		const ElfW(Phdr) *segment = &image->segments[i];
		uintptr_t start = image->base + segment->p_vaddr;

		if (segment->p_type == PT_DYNAMIC)
			image->dynamic = pointer(start);
		if (segment->p_type == PT_LOAD) {
			image->start = min_u64(image->start, start);
			image->end = max_u64(image->end, start + segment->p_memsz);
		}
	}
	image->symbols = image_table(image, DT_SYMTAB);
	image->strings = image_table(image, DT_STRTAB);
}

struct search {
	struct image *image;
	const void *address;
};

static int visit(struct dl_phdr_info *info, size_t size, void *data)
{
	const struct search *search = data;

	(void)size;
	for (size_t i = 0; i < info->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
		uintptr_t offset = (uintptr_t)search->address - info->dlpi_addr - segment->p_vaddr;

		if (segment->p_type == PT_LOAD && offset < segment->p_memsz) {
			image_read(search->image, info);
			return 1;
		}
	}
	return 0;
}

bool image_at(struct image *image, const void *address)
{
	return dl_iterate_phdr(visit, &(struct search){ image, address }) != 0;
}

static int count_unloads(struct dl_phdr_info *info, size_t size, void *count)
{
	(void)size;
	*(uint64_t *)count = info->dlpi_subs;
	return 1;
}

uint64_t images_unloaded(void)
{
	uint64_t count = 0;

	dl_iterate_phdr(count_unloads, &count);
	return count;
}

uint64_t image_number(const struct image *image, int64_t tag)
{
	for (const ElfW(Dyn) *entry = image->dynamic; entry && entry->d_tag != DT_NULL; entry++)
		if (entry->d_tag == tag)
			return entry->d_un.d_val;
	return 0;
}

const void *image_table(const struct image *image, int64_t tag)
{
	uintptr_t address = image_number(image, tag);

	/* The dynamic linker relocates these entries, except where they are read-only. */
	return pointer(address && address < image->base ? image->base + address : address);
}

/* In a DT_VERSYM entry: the symbol is there only for those who ask for its version. */
#define VERSION_HIDDEN 0x8000U

static const void *after(const void *entry, size_t bytes)
{
	return bytes ? (const char *)entry + bytes : NULL;
}

const char *image_version(const struct image *image, size_t symbol)
{
	const ElfW(Versym) *numbers = image_table(image, DT_VERSYM);
	unsigned number = numbers ? numbers[symbol] & ~VERSION_HIDDEN : VER_NDX_GLOBAL;

	if (number <= VER_NDX_GLOBAL)
		return NULL;
	for (const ElfW(Verdef) *own = image_table(image, DT_VERDEF); own;
	     own = after(own, own->vd_next)) {
		const ElfW(Verdaux) *name = after(own, own->vd_aux);

		if (own->vd_ndx == number && name)
			return image->strings + name->vda_name;
	}
	for (const ElfW(Verneed) *file = image_table(image, DT_VERNEED); file;
	     file = after(file, file->vn_next))
		for (const ElfW(Vernaux) *need = after(file, file->vn_aux); need;
		     need = after(need, need->vna_next))
			if ((need->vna_other & ~VERSION_HIDDEN) == number)
				return image->strings + need->vna_name;
	return NULL;
}

static bool defined_as(const struct image *image, uint32_t index, struct reference reference)
{
	const ElfW(Sym) *symbol = &image->symbols[index];

	if (symbol->st_shndx == SHN_UNDEF || ELF64_ST_TYPE(symbol->st_info) != STT_FUNC ||
	    strcmp(image->strings + symbol->st_name, reference.name) != 0)
		return false;

	const char *version = reference.version ? image_version(image, index) : NULL;

	return !version || strcmp(version, reference.version) == 0;
}

static uint32_t find_by_gnu_hash(const struct image *image, const uint32_t *table,
                                 struct reference reference)
{
	const uint32_t *buckets = table + 4 + table[2] * (sizeof(ElfW(Addr)) / sizeof *table);
	const uint32_t *chains = buckets + table[0];
	uint32_t hash = 5381;

	for (const char *at = reference.name; *at; at++)
		hash = hash * 33 + (unsigned char)*at;
	for (uint32_t i = table[0] ? buckets[hash % table[0]] : 0; i && i >= table[1]; i++) {
		if (defined_as(image, i, reference))
			return i;
		if (chains[i - table[1]] & 1)
			break;
	}
	return STN_UNDEF;
}

static uint32_t find_symbol(const struct image *image, struct reference reference)
{
	const uint32_t *gnu_table = image_table(image, DT_GNU_HASH);
	const uint32_t *old_table = image_table(image, DT_HASH);

	if (!image->symbols || !image->strings)
		return STN_UNDEF;
	if (gnu_table)
		return find_by_gnu_hash(image, gnu_table, reference);
	for (uint32_t i = 0; old_table && i < old_table[1]; i++)
		if (defined_as(image, i, reference))
			return i;
	return STN_UNDEF;
}

struct definition image_definition(const struct image *image, struct reference reference)
{
	const ElfW(Versym) *numbers = image_table(image, DT_VERSYM);
	uint32_t index = find_symbol(image, reference);

	if (index == STN_UNDEF)
		return (struct definition){ 0 };
	return (struct definition){ pointer(image->base + image->symbols[index].st_value),
		                    numbers && numbers[index] & VERSION_HIDDEN };
}

void *image_function(const struct image *image, const char *name)
{
	return image_definition(image, (struct reference){ name, NULL }).address;
}

void notes_build_id(const void *notes, size_t bytes, char *hex)
{
	for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= bytes;) {
		ElfW(Nhdr) note;

		memcpy(&note, (const char *)notes + at, sizeof note);

		const unsigned char *name = (const unsigned char *)notes + at + sizeof note;
		size_t name_bytes = ((size_t)note.n_namesz + 3) & ~(size_t)3;

		at += sizeof note + name_bytes + (((size_t)note.n_descsz + 3) & ~(size_t)3);
		if (at > bytes || note.n_type != NT_GNU_BUILD_ID || note.n_namesz != sizeof "GNU" ||
		    memcmp(name, "GNU", sizeof "GNU") != 0 || note.n_descsz > BUILD_ID_BYTES / 2)
			continue;
		for (size_t i = 0; i < note.n_descsz; i++)
			snprintf(hex + 2 * i, 3, "%02x", name[name_bytes + i]);
	}
}

void image_build_id(const struct image *image, char *hex)
{
	*hex = '\0';
	for (size_t i = 0; i < image->segment_count; i++)
		if (image->segments[i].p_type == PT_NOTE)
			notes_build_id(pointer(image->base + image->segments[i].p_vaddr),
			               image->segments[i].p_memsz, hex);
}

void image_pin(const void *address)
{
	struct image image;

	if (image_at(&image, address) && *image.path)
		dlopen(image.path, RTLD_LAZY | RTLD_NOLOAD);
}

const char *path_base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}
