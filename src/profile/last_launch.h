/* Each queue's last launch, for as long as the queue is not seen empty. The layer keeps this in its
 * beacon, and the command reads it if the process dies. The record may be a second old by then, so
 * names and frames are spelled out here. Queues share a place by their id, and kernels by their
 * serial; the latest has it. */
#pragma once

#include "base/util.h"

#include <stdatomic.h>

#define LAUNCH_QUEUES 32
#define LAUNCH_KERNELS 64
#define LAUNCH_FRAMES 8
#define LAUNCH_TEXT_BYTES 624

/* A string is an index into its kernel's `text`, or 0 for none. */
struct launch_frame {
	uint64_t offset; /* or the line, where there is no module */
	uint16_t path;   /* of the module, or of the Python file */
	uint16_t word;   /* the build id, or the Python function */
	bool is_python;
	bool library;
};

/* A kernel, and the site of its latest launch whose stack was taken. */
struct launch_kernel {
	_Atomic uint64_t launch; /* 0 while the rest is being written */
	atomic_bool is_taken;    /* by a writer */
	uint16_t name;
	uint16_t frame_count;
	struct launch_frame frames[LAUNCH_FRAMES]; /* from the program's own innermost */
	char text[LAUNCH_TEXT_BYTES];
};

struct last_launches {
	struct {
		_Atomic uint64_t launch; /* 0 for none */
		char apart[56];          /* from the next queue's */
	} queues[LAUNCH_QUEUES];
	struct launch_kernel kernels[LAUNCH_KERNELS];
};

/* A launch is one word: its kernel's serial, and its site's id or 0. */
static inline uint64_t launch_word(uint32_t serial, uint64_t site)
{
	return (uint64_t)serial << 32 | site;
}

static inline uint32_t launch_serial(uint64_t launch)
{
	return (uint32_t)(launch >> 32);
}

static inline uint32_t launch_site(uint64_t launch)
{
	return (uint32_t)launch;
}
