/* A queue's figures at one moment, and the highest that they have been. The caller has the queue's
 * lock. */
#pragma once

#include "profile/profile.h"

struct levels {
	uint64_t commands;
	uint64_t unflushed;
	uint64_t bound;   /* no more are pending */
	uint64_t pending; /* the likely depth */
	uint64_t depth;   /* whichever of those two `basis` says */
	uint64_t blocked;
	uint64_t held_bytes;
	uint64_t pending_bytes;
	uint64_t estimated_bytes; /* the part of those two that is an estimate */
	uint64_t pins;
	uint64_t pinned_bytes;
	uint64_t pinned_host_bytes;
	uint64_t awaited_pins; /* like the next, the part of those that callbacks are yet to release
	                        */
	uint64_t awaited_bytes;
	uint64_t unproven_bytes; /* that callbacks may release, though none has been seen to */
	uint64_t mapped_bytes;   /* from the node of a device that has memory of its own */
	enum depth_basis basis;
};

struct peaks {
	uint64_t depth;
	enum depth_basis depth_basis;
	uint64_t pending;
	uint64_t pinned_bytes;
	uint64_t held_bytes;         /* without estimates, since a later one may be better */
	uint64_t taken_ns;           /* when the next was last begun anew */
	struct profile_level recent; /* since the timeline's last point */
	uint64_t blocked_ns;         /* in enqueues, up to the latest look */
	double blocked_depth_ns;     /* the same, times the depth at which it was */
};

void peaks_raise_depth(struct peaks *peaks, uint64_t depth, enum depth_basis basis);
void peaks_raise_recent(struct peaks *peaks, uint64_t depth, uint64_t unflushed);

/* `blocked_ns` is the queue's total. */
void peaks_raise(struct peaks *peaks, const struct levels *levels, uint64_t blocked_ns);

/* Gives the recent peaks, and starts them again from `levels`. */
struct profile_level peaks_take_recent(struct peaks *peaks, const struct levels *levels);
