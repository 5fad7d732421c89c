/* What the program asks for in an enqueue, and the types of command. */
#pragma once

#include "core/layer.h"
#include "heap/prices.h"
#include "memory/storage.h"
#include "queue/tally.h"

enum command_type {
	COMMAND_KERNEL,
	COMMAND_READ,
	COMMAND_WRITE,
	COMMAND_COPY,
	COMMAND_FILL,
	COMMAND_MAP,
	COMMAND_UNMAP,
	COMMAND_MIGRATE,
	COMMAND_READ_IMAGE,
	COMMAND_WRITE_IMAGE,
	COMMAND_COPY_IMAGE,
	COMMAND_FILL_IMAGE,
	COMMAND_MAP_IMAGE,
	COMMAND_SVM,
	COMMAND_USM,
	COMMAND_MARKER,
	COMMAND_BARRIER,
	COMMAND_NATIVE_KERNEL,
	COMMAND_BUFFER,
	COMMAND_INTEROP,
	COMMAND_TYPES,
};

extern const char *const command_type_names[COMMAND_TYPES];

/* Launches are in their kernels' rows instead, where the kernel is known. */
extern struct tally command_tallies[COMMAND_TYPES];
extern struct prices command_prices[COMMAND_TYPES];

/* For a copy between two pointers, the target and the source. */
#define DIRECTION_BY_POINTERS (DIRECTION_MAP + 1)

/* What the program asks for. */
struct request {
	enum command_type type;
	cl_uint wait_count;
	cl_command_queue queue;
	const cl_event *waits;
	cl_event *event;
	cl_bool blocking;
	bool has_no_event;  /* the call could not give us one */
	bool awaits_others; /* it shows that commands may wait for something that no event stands
	                       for */
	enum access access; /* of the buffers and the pointers */
	enum direction direction;
	uint64_t moved; /* in that direction: bytes, or an image's pixels */
	cl_uint buffer_count;
	cl_uint pointer_count;
	cl_uint dimensions;
	const cl_mem *buffers;
	const void *const *pointers; /* into SVM or USM, or anywhere */
	const struct recording *recording;
	cl_kernel kernel;
	union {
		struct {
			const size_t *global_size;
			const size_t *local_size;
		};
		struct {
			const void *host;
			size_t host_bytes;
		};
	};
};

/* A marker or a barrier without a wait list. */
static inline bool covers_all_before(const struct request *request)
{
	return (request->type == COMMAND_MARKER || request->type == COMMAND_BARRIER) &&
	       !request->wait_count;
}
