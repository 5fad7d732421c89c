#include "base/sort.h"

#include <string.h>

static void swap(char *a, char *b, size_t bytes)
{
	for (char kept[64]; bytes;) {
		size_t part = min_u64(bytes, sizeof kept);

		bytes -= part;
		memcpy(kept, a + bytes, part);
		memcpy(a + bytes, b + bytes, part);
		memcpy(b + bytes, kept, part);
	}
}

/* Shell sort. Short lists get plain insertion, so their equal items keep their order. */
void sort_by_rank(void *items, size_t count, size_t item_bytes, uint64_t (*rank)(const void *))
{
	size_t gap = 1;

	while (gap < count / 32)
		gap = 3 * gap + 1;
	for (; gap > 0; gap /= 3) {
		for (size_t i = gap; i < count; i++) {
			for (size_t at = i; at >= gap; at -= gap) {
				char *item = (char *)items + at * item_bytes;
				char *before = item - gap * item_bytes;

				if (rank(before) >= rank(item))
					break;
				swap(before, item, item_bytes);
			}
		}
	}
}
