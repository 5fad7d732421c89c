/* Contexts, and the objects of which nothing more is kept than what they cost. The program's
 * threads. */
#pragma once

#include "object/holding.h"

struct context {
	struct holding holding;
	const struct device *only_device; /* NULL if it has several */
	uint32_t devices;                 /* a bit for each */
};

/* Both end the creation. */
void context_add(cl_context handle, struct creation *creation);
void plain_add(enum object_kind kind, const void *handle, struct creation *creation,
               cl_context context);

/* NULL for one that is not tracked. */
static inline struct context *context_find(const struct creation *creation, cl_context handle)
{
	struct context *context =
		creation->thread ? object_find(creation->thread, OBJECT_CONTEXT, handle) : NULL;

	if (context)
		object_note_use(&context->holding.object);
	return context;
}

static inline struct holding *context_to_keep(const struct creation *creation, cl_context handle)
{
	return (struct holding *)context_find(creation, handle);
}
