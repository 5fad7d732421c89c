/* How to get the layer into a program: where the layer is, which loader will start it, and what
 * stands in the way. `run` carries a plan out, and `doctor` explains one. Main thread only. */
#pragma once

#include "cli/launch/loader.h"

#define LAYER_NAME "libclqmem.so"

struct plan {
	const char *layer; /* NULL if it cannot be found */
	struct program program;
	struct libraries libraries; /* that the program starts with */
	bool links_loader;   /* or else it may open one later, or start a program that does */
	struct loader usual; /* what the program gets when left alone */
	struct loader used;  /* what it gets under the plan */
	bool preload;        /* `used` has to be put in the place of `usual` */
};

/* `program` may be NULL, for any program. `loader`, unless NULL, is preloaded whatever the need. */
struct plan plan_make(struct arena *arena, const char *program, const char *loader);

/* The drivers that the program gets under the plan. */
struct drivers plan_drivers(struct arena *arena, const struct plan *plan);

/* Sets this process's environment for the program, with any files in `scratch`. False with errno
 * set. */
bool plan_apply(struct arena *arena, const struct plan *plan, const char *scratch);

/* Each reason why the layer cannot load under the plan, and what to do about it. */
struct strings plan_obstacles(struct arena *arena, const struct plan *plan);

/* Advice on a vendor's driver that is installed and that no loader is told of; or NULL. */
const char *plan_unregistered_driver(struct arena *arena, const struct plan *plan);
