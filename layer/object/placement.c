#include "object/placement.h"

#include <string.h>

struct placement placements[DEVICES_COUNTED];

static uint64_t step_bytes(const struct high *highs, size_t index)
{
	return highs[index].bytes - (index ? highs[index - 1].bytes : 0);
}

/* Joins the two neighbours that together rise least for their level, under the line of the larger
 * step. */
static void merge_smallest(struct placement *placement)
{
	struct high *highs = placement->highs;
	uint64_t least = UINT64_MAX;
	size_t chosen = 0;

	for (size_t i = 0; i + 1 < HIGHS_MAX; i++) {
		uint64_t part = scale(step_bytes(highs, i) + step_bytes(highs, i + 1), MIB,
		                      highs[i + 1].bytes);

		if (part < least) {
			least = part;
			chosen = i;
		}
	}
	highs[chosen + 1].is_merged |=
		highs[chosen].is_merged || highs[chosen].site != highs[chosen + 1].site;
	if (step_bytes(highs, chosen) > step_bytes(highs, chosen + 1))
		highs[chosen + 1].site = highs[chosen].site;
	placement->high_count--;
	memmove(&highs[chosen], &highs[chosen + 1],
	        (placement->high_count - chosen) * sizeof *highs);
}

void placement_note_rise(struct placement *placement, const struct site *site, uint64_t bytes)
{
	uint64_t level_bytes = placement_bytes(placement);
	size_t count = placement->high_count;

	placement->largest_bytes = max_u64(placement->largest_bytes, bytes);
	if (level_bytes <= placement->needed_bytes)
		return;
	placement->needed_bytes = level_bytes;

	struct high *last = count ? &placement->highs[count - 1] : NULL;

	/* Once the list is full, a small step joins the last, so that few cost a search. */
	if (last &&
	    (last->site == site || (count == HIGHS_MAX && bytes < level_bytes / 128 &&
	                            step_bytes(placement->highs, count - 1) < level_bytes / 128))) {
		last->is_merged |= last->site != site;
		last->bytes = level_bytes;
		return;
	}
	if (count == HIGHS_MAX)
		merge_smallest(placement);
	placement->highs[placement->high_count++] = (struct high){ site, level_bytes, false };
}
