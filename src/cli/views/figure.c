#include "cli/views/figure.h"

#include <string.h>

const char *figure_format(char *out, struct figure figure)
{
	static const char *const marks[] = { [CERTAIN] = "", [ESTIMATED] = "~", [AT_MOST] = "<=" };
	static const char *(*const formats[])(char *, uint64_t) = {
		[UNIT_COUNT] = format_count,
		[UNIT_BYTES] = format_size,
		[UNIT_NS] = format_duration,
	};

	formats[figure.unit](stpcpy(out, marks[figure.certainty]), figure.value);
	return out;
}

struct figure figure_count(uint64_t count)
{
	return (struct figure){ count, UNIT_COUNT, CERTAIN };
}

struct figure figure_bytes(uint64_t bytes)
{
	return (struct figure){ bytes, UNIT_BYTES, CERTAIN };
}

struct figure figure_depth(enum depth_basis basis, uint64_t depth)
{
	static const enum certainty certainties[] = {
		[DEPTH_EXACT] = CERTAIN,
		[DEPTH_SAMPLED] = ESTIMATED,
		[DEPTH_UPPER_BOUND] = AT_MOST,
	};

	return (struct figure){ depth, UNIT_COUNT, depth ? certainties[basis] : CERTAIN };
}

struct figure figure_peak_live(const struct profile_objects *objects)
{
	if (objects->peak_live_bound > objects->peak_live)
		return (struct figure){ objects->peak_live_bound, UNIT_COUNT, AT_MOST };
	return figure_count(objects->peak_live);
}

struct figure figure_held(const struct profile_queue *queue, uint64_t bytes)
{
	bool estimated = queue->bytes_basis == BYTES_ESTIMATE;

	return (struct figure){ bytes, UNIT_BYTES, estimated ? ESTIMATED : CERTAIN };
}
