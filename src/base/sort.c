#include "base/sort.h"

static void swap(char *a, char *b, size_t bytes)
{
	for (size_t i = 0; i < bytes; i++) {
		char kept = a[i];

		a[i] = b[i];
		b[i] = kept;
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
