/* The figures of a queue that check, diff, top and the merged view show, each with how well it is
 * known. Constant; any thread. */
#pragma once

#include "base/format.h"
#include "cli/base/compare.h"
#include "profile/profile.h"

enum unit {
	UNIT_COUNT,
	UNIT_BYTES,
	UNIT_NS,
};

enum certainty {
	CERTAIN,
	ESTIMATED,
	AT_MOST,
};

struct figure {
	uint64_t value;
	enum unit unit;
	enum certainty certainty;
};

/* "56,000", "~88.0 KiB" or "<=4,096". It lasts to the end of the enclosing block. */
#define FIGURE(figure) figure_format((char[2 *FORMAT_BYTES]){ 0 }, figure)

#define FIGURE_LEGEND "~ marks an estimate, and <= an upper bound."

const char *figure_format(char *out, struct figure figure);

struct figure figure_count(uint64_t count);
struct figure figure_bytes(uint64_t bytes);

struct figure figure_depth(enum depth_basis basis, uint64_t depth);

struct figure figure_peak_live(const struct profile_objects *objects);

/* `bytes` is the queue's own: held now, held at peak, or per command. */
struct figure figure_held(const struct profile_queue *queue, uint64_t bytes);
