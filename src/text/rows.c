#include "text/rows.h"

#include <string.h>

size_t text_choose(const void **chosen, size_t most, const void *items, size_t count,
                   size_t item_bytes, uint64_t (*rank)(const void *))
{
	size_t kept = 0;

	for (size_t i = 0; i < count; i++) {
		const void *item = (const char *)items + i * item_bytes;
		size_t weakest = 0;

		if (kept == most) {
			for (size_t k = 1; k < kept; k++)
				if (rank(chosen[k]) <= rank(chosen[weakest]))
					weakest = k;
			if (rank(item) <= rank(chosen[weakest]))
				continue;
			kept--;
			memmove(&chosen[weakest], &chosen[weakest + 1],
			        (kept - weakest) * sizeof *chosen);
		}
		chosen[kept++] = item;
	}
	return kept;
}
