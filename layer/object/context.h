/* Contexts, and the objects of which nothing more is kept than what they cost. The program's
 * threads. */
#pragma once

#include "object/card.h"

/* The devices of a context. Those that share their memory count as one. */
struct context_devices {
	const struct device *first;    /* NULL if the driver names none */
	const struct device *roomiest; /* that takes the largest buffer */
	uint32_t all;                  /* a bit for each */
};

struct context {
	struct holding holding;
	struct context_devices devices;
	struct seat *seats;
};

/* Whether any context has had a device with memory of its own. */
extern atomic_bool any_device_memory;

/* Both end the creation. */
void context_add(cl_context handle, struct creation *creation);
void plain_add(const void *handle, struct creation *creation, cl_context context);

/* Before the program's release is forwarded. */
void context_release(cl_context handle);

/* Both take NULL too. The second is for a program, a sampler or a semaphore. */
void context_end(struct holding *holding);
void plain_end(struct holding *holding);

/* Of the context that it was made in. NULL where there is none, or the device has no model. */
static inline struct seat *seat_of(const struct holding *holding, const struct device *device)
{
	const struct context *context =
		device->driver->card ? (struct context *)holding_context(holding) : NULL;

	return context ? card_seat(context->seats, device) : NULL;
}

/* Asks the driver, which must know the handle. */
struct context_devices context_ask_devices(cl_context handle);

/* NULL for one that is not tracked, as is one that only an event has kept. */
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
