/* Reads the ELF tables of a loaded module. An image is valid only while its module stays loaded:
 * inside dl_iterate_phdr, or while a handle to it is held. Any thread. */
#pragma once

#include "base/util.h"

#include <link.h>

#define BUILD_ID_BYTES 129

struct image {
	const char *path; /* "" for the program */
	uintptr_t base;
	uintptr_t start;
	uintptr_t end;
	const ElfW(Phdr) * segments;
	size_t segment_count;
	const ElfW(Dyn) * dynamic;
	const ElfW(Sym) * symbols;
	const char *strings;
};

void image_read(struct image *image, const struct dl_phdr_info *info);

/* The module that holds `address`. The caller must know that it stays loaded. */
bool image_at(struct image *image, const void *address);

/* How many modules the process has unloaded so far. */
uint64_t images_unloaded(void);

static inline bool image_holds(const struct image *image, const void *address)
{
	return (uintptr_t)address >= image->start && (uintptr_t)address < image->end;
}

/* The value of a dynamic entry, as a number or as an address; 0 where there is none. */
uint64_t image_number(const struct image *image, int64_t tag);
const void *image_table(const struct image *image, int64_t tag);

/* The address of a function that the module itself defines, or NULL. */
void *image_function(const struct image *image, const char *name);

struct reference {
	const char *name;
	const char *version; /* NULL for any */
};

struct definition {
	void *address;
	bool hidden; /* from dlsym: it is not the default version */
};

/* The version that the module defines or needs the symbol with this index in, or NULL. */
const char *image_version(const struct image *image, size_t symbol);

/* The function of this module that the dynamic linker would accept for the reference, if any. */
struct definition image_definition(const struct image *image, struct reference reference);

/* In hexadecimal; "" where there is none. `notes` is the contents of a PT_NOTE segment. */
void image_build_id(const struct image *image, char *hex);
void notes_build_id(const void *notes, size_t bytes, char *hex);

/* Keeps the module that holds `address` loaded until the process ends. It waits for the dynamic
 * linker's lock, so it is only for a loader's start, when that is taken anyway. */
void image_pin(const void *address);

const char *path_base_name(const char *path);
