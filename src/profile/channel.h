/* Memory that `clqmem run` shares with each process of a run. It is a sparse file in memory, which
 * the command holds and a link in the run's folder leads to. A process maps its slot once. After
 * that it needs no privilege, descriptor or disk block, and what it stores outlasts it. */
#pragma once

#include "profile/gauge.h"
#include "profile/last_launch.h"

#include <limits.h>
#include <stdatomic.h>
#include <string.h>

#define CHANNEL_LINK "channel"
#define CHANNEL_SLOTS 65536
/* A multiple of any page size. The head has one to itself, and so has each beacon. */
#define CHANNEL_PAGE_BYTES (64 * KIB)
/* A slot is a beacon, a letter, and two copies of a record, so that one is whole while the other is
 * written. */
#define CHANNEL_LETTER_BYTES MIB
#define CHANNEL_COPY_BYTES (8 * MIB)
#define CHANNEL_SLOT_BYTES (CHANNEL_PAGE_BYTES + CHANNEL_LETTER_BYTES + 2 * CHANNEL_COPY_BYTES)

enum question {
	QUESTION_GAUGES,
	QUESTION_LINES, /* the letter is a record of one finding, and comes back as text */
	QUESTIONS,
};

struct channel_head {
	uint64_t signature;
	_Atomic uint64_t slots_given;
	atomic_uint bell; /* rung by a process that has set its slot's bit in the next */
	_Atomic uint64_t asking[CHANNEL_SLOTS / 64];
};

/* What the command should know of a process that may end at any instruction. */
struct beacon {
	_Atomic uint64_t pid; /* 0 until a process has made a context */
	uint64_t started_unix_ms;
	/* Those of a queue are added when it is waited for or released. */
	_Atomic uint64_t commands;
	_Atomic uint64_t open_queues;
	/* The record that could not be written to `path`: twice its length, plus which copy has it.
	 * 0 while the file is current. */
	_Atomic uint64_t kept;
	char path[PATH_MAX];
	struct last_launches launches;
	/* The process raises `asked`, and the command makes `answered` the same once it is done. */
	atomic_uint asked[QUESTIONS];
	atomic_uint answered[QUESTIONS];
	struct gauges gauges;
	uint64_t letter_bytes;
	bool has_colour;
	bool is_verbose;
};

_Static_assert(sizeof(struct beacon) <= CHANNEL_PAGE_BYTES, "a beacon must fit its page");

/* Tells this run's channel from any other file, and from one of another layout. */
static inline uint64_t channel_signature(const char *folder)
{
	return hash_bytes(HASH_START, folder, strlen(folder)) + sizeof(struct beacon);
}

static inline uint64_t channel_slot_offset(uint64_t slot)
{
	return CHANNEL_PAGE_BYTES + slot * CHANNEL_SLOT_BYTES;
}

/* From the start of its slot. */
static inline uint64_t channel_copy_offset(uint64_t kept)
{
	return CHANNEL_PAGE_BYTES + CHANNEL_LETTER_BYTES + kept % 2 * CHANNEL_COPY_BYTES;
}
