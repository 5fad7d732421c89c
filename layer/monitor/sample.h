/* One look at the process's memory, by cause, and at what the queues have done since the last. */
#pragma once

#include "monitor/census.h"
#include "os/process.h"
#include "profile/profile.h"

#define SAMPLE_LEVELS 6

struct sample {
	struct process_usage usage;
	struct profile_memory memory;
	struct profile_level levels[SAMPLE_LEVELS];
	size_t level_count;
	struct census census;
	struct backlog backlog;
	uint64_t compiler_bytes;
	uint64_t context_bytes; /* of live ones, on the host */
	/* Over all queues. */
	uint64_t commands;
	uint64_t pending;
	uint64_t pending_on_unknown; /* on drivers that we know nothing of */
	uint64_t measured_bytes;     /* of pending commands */
	uint64_t estimated_bytes;
	uint64_t kept_buffer_bytes; /* of buffers that are neither live nor pinned */
	uint64_t unproven_events;
	uint64_t finished_events;
	/* Growth that no hook saw, resident and merely mapped. */
	uint64_t unseen_bytes;
	uint64_t unseen_data_bytes;
	bool has_news; /* an estimate has changed, which the rules should hear of */
};
