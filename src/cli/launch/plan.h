/* How to get the layer into a program: where the layer is, and which loader will start it. `run`
 * carries a plan out, and `doctor` explains one. Main thread only. */
#pragma once

#include "cli/launch/loader.h"

#define LAYER_NAME "libclqmem.so"

struct plan {
	const char *layer; /* NULL if it cannot be found */
	struct program program;
	struct libraries libraries; /* that the program starts with */
	bool links_loader;          /* if not, it may open one later, or its children may */
	struct loader usual;        /* what the program gets when left alone */
	struct loader used;         /* what it gets under the plan */
	bool preload;               /* `used` has to be put in the place of `usual` */
};

/* `program` may be NULL, for any program. `loader`, unless NULL, is preloaded whatever the need. */
struct plan plan_make(struct arena *arena, const char *program, const char *loader);

/* The drivers that the program gets under the plan. */
struct drivers plan_drivers(struct arena *arena, const struct plan *plan);

/* Sets this process's environment for the program, with any files in `scratch`. False with errno
 * set. */
bool plan_apply(struct arena *arena, const struct plan *plan, const char *scratch);
