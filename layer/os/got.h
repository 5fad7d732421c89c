/* The slots through which a module reaches functions by name: its global offset table, and pointers
 * in its data. The module must stay loaded meanwhile. One thread at a time may write. */
#pragma once

#include "os/image.h"

enum got_kind {
	GOT_CALL, /* which lazy binding fills at the first call */
	GOT_ADDRESS,
	GOT_DATA, /* a variable, which the module may have set to anything */
};

struct got_slot {
	void *_Atomic *address;
	const char *name;
	size_t symbol;
	enum got_kind kind;
};

/* What is left of a module's two tables of relocations. */
struct got_walk {
	const struct image *image;
	const ElfW(Rela) * next[2];
	const ElfW(Rela) * end[2];
};

struct got_walk got_walk(const struct image *image);
bool got_next(struct got_walk *walk, struct got_slot *slot);

/* True while the dynamic linker has yet to make the table read-only, which it does once it has
 * relocated the module. False for a module whose table stays writable. */
bool got_awaits_sealing(const struct image *image);

/* Writes `value` if the slot still holds `before`, or has since been bound to `target`. */
void got_write(const struct image *image, const struct got_slot *slot, void *before, void *target,
               void *value);
