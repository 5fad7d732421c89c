/* What a test program may ask of the scripted driver. Get both functions by name, from
 * clGetExtensionFunctionAddressForPlatform. Any thread. */
#pragma once

#include <CL/cl.h>
#include <stdint.h>

struct scripted_truth {
	uint64_t commands;
	uint64_t depth;
	uint64_t peak_depth;
	uint64_t unsubmitted;
	uint64_t held_bytes; /* SCRIPTED_BYTES for each pending command, before any rounding */
	uint64_t peak_held_bytes;
	uint64_t flushes;           /* calls of clFlush */
	uint64_t unflushed_queries; /* status queries and callbacks on unsubmitted commands */
	/* Only in the totals. */
	uint64_t markers; /* among the commands, like the next among the pending ones */
	uint64_t pending_markers;
	uint64_t event_references; /* that callers have yet to release */
	uint64_t buffer_bytes;     /* of buffers that are not yet destroyed */
	uint64_t peak_buffer_bytes;
	uint64_t bad_handles; /* that were passed in */
};

/* clScriptedTruth: a queue's figures, or with NULL the totals. */
typedef struct scripted_truth (*scripted_truth_fn)(cl_command_queue queue);

/* clScriptedAdvance: completes up to `count` submitted commands that are ready, and says how many.
 * Out of order, the newest go first. Markers, which a layer may have added, are not counted. */
typedef uint64_t (*scripted_advance_fn)(cl_command_queue queue, uint64_t count);
