/* One look at the process's memory, by cause, and at what the queues have done since the last. */
#pragma once

#include "os/process.h"
#include "profile/profile.h"

#define SAMPLE_LEVELS 6

/* What only a sample can tell of the owners' bytes. */
struct corrections {
	uint64_t event_bytes;    /* of the commands' bytes: finished, and kept by live events */
	uint64_t kept_bytes;     /* of them: finished, and kept by the driver */
	uint64_t unseen_bytes;   /* of pending commands, beyond the blocks that are followed */
	uint64_t borrowed_bytes; /* the part of that which has been counted as the driver's */
	uint64_t small_bytes;    /* of small blocks that have outlasted their objects */
};

struct sample {
	struct process_usage usage;
	struct profile_memory memory;
	struct profile_level levels[SAMPLE_LEVELS];
	size_t level_count;
	struct corrections corrections;
	uint64_t owned_bytes; /* on the host, with the corrections */
	uint64_t left_program_bytes;
	/* Over all queues. */
	uint64_t commands;
	uint64_t pending;
	uint64_t pending_on_unknown; /* on drivers that we know nothing of */
	uint64_t measured_bytes;     /* of pending commands */
	uint64_t estimated_bytes;
	uint64_t kept_command_bytes; /* of finished commands */
	uint64_t kept_buffer_bytes;  /* of buffers that are neither live nor pinned */
	uint64_t unproven_events;
	uint64_t finished_events;
	/* Growth that no hook saw, resident and merely mapped. */
	uint64_t unseen_bytes;
	uint64_t unseen_data_bytes;
	bool has_news; /* an estimate has changed, which the rules should hear of */
};
