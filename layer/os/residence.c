#include "os/residence.h"

#include "os/errand.h"
#include "os/file.h"

#include <fcntl.h>
#include <unistd.h>

#define PAGEMAP_PATH "/proc/thread-self/pagemap"
#define PRESENT_OR_SWAPPED (UINT64_C(3) << 62)
/* A page of entries, which is also what one huge page covers. */
#define MOST_ENTRIES 8192

struct request {
	uintptr_t start;
	uintptr_t end;
	uint64_t extent_bytes;
};

/* It goes from the end, a huge page's worth at a time. */
static void find_extent(void *data)
{
	static uint64_t entries[MOST_ENTRIES];
	struct request *request = data;
	uint64_t page_bytes = (uint64_t)getpagesize();
	uint64_t count = min_u64(page_bytes / sizeof *entries, MOST_ENTRIES);
	uint64_t first = request->start / page_bytes;
	uint64_t last = (request->end - 1) / page_bytes;
	int map = file_open(PAGEMAP_PATH, O_RDONLY);

	for (uint64_t chunk = last / count + 1; map >= 0 && chunk-- > first / count;) {
		uint64_t touched = 0;
		uint64_t highest = 0;

		if (file_read_at(map, chunk * count * sizeof *entries, entries,
		                 count * sizeof *entries) != count * sizeof *entries)
			break;
		for (uint64_t i = 0, page = chunk * count; i < count; i++, page++) {
			touched += (entries[i] & PRESENT_OR_SWAPPED) != 0;
			highest = entries[i] & PRESENT_OR_SWAPPED && page >= first && page <= last
			                  ? page
			                  : highest;
		}
		/* A huge page that the range shares with what follows it may be there for that. */
		if (highest &&
		    (touched < count || chunk < last / count || (last + 1) % count == 0)) {
			request->extent_bytes =
				min_u64((highest + 1) * page_bytes, request->end) - request->start;
			break;
		}
	}
	if (map >= 0)
		file_close(map);
}

uint64_t residence_extent(const void *start, uint64_t bytes)
{
	struct request request = { (uintptr_t)start, (uintptr_t)start + bytes, 0 };

	return errand_run(find_extent, &request) ? request.extent_bytes : 0;
}

bool residence_may_be_touched(uintptr_t address)
{
	int map = file_open(PAGEMAP_PATH, O_RDONLY);
	uint64_t entry = PRESENT_OR_SWAPPED;

	file_read_at(map, address / (uint64_t)getpagesize() * sizeof entry, &entry, sizeof entry);
	file_close(map);
	return entry & PRESENT_OR_SWAPPED;
}
