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

static void *defined_as(const struct image *image, uint32_t index, const char *name)
{
	const ElfW(Sym) *symbol = &image->symbols[index];

	if (symbol->st_shndx == SHN_UNDEF || ELF64_ST_TYPE(symbol->st_info) != STT_FUNC ||
	    strcmp(image->strings + symbol->st_name, name) != 0)
		return NULL;
	return pointer(image->base + symbol->st_value);
}

static void *find_by_gnu_hash(const struct image *image, const uint32_t *table, const char *name)
{
	const uint32_t *buckets = table + 4 + table[2] * (sizeof(ElfW(Addr)) / sizeof *table);
	const uint32_t *chains = buckets + table[0];
	uint32_t hash = 5381;

	for (const char *at = name; *at; at++)
		hash = hash * 33 + (unsigned char)*at;
	for (uint32_t i = table[0] ? buckets[hash % table[0]] : 0; i && i >= table[1]; i++) {
		void *address = defined_as(image, i, name);

		if (address || chains[i - table[1]] & 1)
			return address;
	}
	return NULL;
}

void *image_function(const struct image *image, const char *name)
{
	const uint32_t *gnu_table = image_table(image, DT_GNU_HASH);
	const uint32_t *old_table = image_table(image, DT_HASH);
	void *address = NULL;

	if (!image->symbols || !image->strings)
		return NULL;
	if (gnu_table)
		return find_by_gnu_hash(image, gnu_table, name);
	for (uint32_t i = 0; old_table && !address && i < old_table[1]; i++)
		address = defined_as(image, i, name);
	return address;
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
