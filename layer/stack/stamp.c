#include "stack/stamp.h"

#include "stack/recall.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/auxv.h>

/* Linkers put the build id in the first page, which is sure to be mapped. The sizes of the segments
 * stand in where a module has none. */
static uint64_t digest(const char *path, const char *start)
{
	const ElfW(Ehdr) *header = (const void *)start;
	uint64_t hash = recall_mix_bytes((uintptr_t)start, path, strlen(path), SIZE_MAX);
	uint64_t sizes = 0;

	if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
	    header->e_phoff + header->e_phnum * sizeof(ElfW(Phdr)) > SMALLEST_PAGE_BYTES)
		return hash | 1;

	const ElfW(Phdr) *segments = (const void *)(start + header->e_phoff);

	for (size_t i = 0; i < header->e_phnum; i++) {
		sizes = 31 * sizes + segments[i].p_memsz;
		if (segments[i].p_type == PT_NOTE &&
		    segments[i].p_offset + segments[i].p_filesz <= SMALLEST_PAGE_BYTES)
			hash = recall_mix_bytes(hash, start + segments[i].p_offset,
			                        segments[i].p_filesz, SIZE_MAX);
	}
	return recall_mix(hash, sizes) | 1;
}

uint64_t stamp_of(const struct image *image)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	return digest(image->path, (const char *)(image->start & ~(SMALLEST_PAGE_BYTES - 1)));
}

struct stamp stamp_at(const void *address)
{
#if __GLIBC_PREREQ(2, 35)
	struct dl_find_object found;

	if (_dl_find_object((void *)address, &found) != 0)
		return (struct stamp){ HASH_START, 0, 0 };

	uintptr_t start = (uintptr_t)found.dlfo_map_start;

	return (struct stamp){ digest(found.dlfo_link_map->l_name, found.dlfo_map_start), start,
		               (uintptr_t)found.dlfo_map_end - start };
#else
	/* Finding the module would mean going through them all, so any unload changes all stamps.
	 */
	(void)address;
	return (struct stamp){ recall_mix(HASH_START, images_unloaded()), 0, UINTPTR_MAX };
#endif
}

struct search {
	uintptr_t base;
	bool is_found;
};

static int until_linker(struct dl_phdr_info *info, size_t size, void *data)
{
	struct search *search = data;

	(void)size;
	search->is_found |= info->dlpi_addr == search->base;
	return info->dlpi_addr == getauxval(AT_BASE);
}

/* What is listed before the dynamic linker itself was loaded with the program. */
bool stamp_is_needed(const void *address)
{
	struct image image;

	if (!image_at(&image, address))
		return true;
	if (image_holds(&image, (const void *)stamp_is_needed))
		return false;

	struct search search = { image.base, false };

	return !dl_iterate_phdr(until_linker, &search) || !search.is_found;
}
