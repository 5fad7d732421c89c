/* Call sites: stacks, each kept once and for good. Any thread may capture a site;
 * only the monitor describes one. */
#pragma once

#include "base/arena.h"
#include "profile/schema.h"

struct site {
	uint64_t id;
	const struct path *path;   /* NULL where no frame is known */
	bool is_python;            /* it has Python frames */
	struct pile *_Atomic pile; /* object/pile.c's: the latest of this site */
	struct owner *commands;    /* command/lines.c's, under the lock of owners */
};

/* The caller's site, never NULL. Past the cap on sites it has only the inner frames of the stack.
 * It leaves errno alone and calls no allocator. The caller holds no lock. */
struct site *site_capture(void);

/* Ids run from 1 to the count. */
size_t site_count(void);
struct site *site_with_id(uint64_t id);

/* A profile's sites start with only their ids. This gives frames to each one within `item` whose
 * id is not 0. Where they would come to too many, later sites lose their outer frames. */
void sites_describe(const struct schema *schema, void *item, struct arena *arena);
