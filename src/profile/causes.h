/* What the drivers allocate host memory for. Every view that lists these reads this table. */
#pragma once

#include "profile/profile.h"

struct memory_cause {
	const char *key; /* in a record's `memory` */
	size_t offset;
	const char *label;
	bool is_estimate;
	uint32_t causes; /* a bit for each cause of the owners that it is the sum of */
};

#define MEMORY_CAUSES 6

extern const struct memory_cause memory_causes[MEMORY_CAUSES];

uint64_t memory_cause_bytes(const struct profile_memory *memory, const struct memory_cause *cause);

/* Counts the bytes of an owner on the host. The program's own heap is in none of them. */
void memory_add(struct profile_memory *memory, enum cause cause, uint64_t bytes);

static inline bool cause_is_storage(enum cause cause)
{
	return cause >= OWNER_PINNED && cause <= OWNER_USM;
}

/* The sum of them all. */
uint64_t memory_allocated_bytes(const struct profile_memory *memory);

/* What one thing of an owner's is called: "buffer", "SVM allocation". */
const char *owner_noun(enum cause cause);
