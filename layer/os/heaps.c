/* The main arena's heap has a name in the list of mappings. Those of other arenas have none, and
 * the kernel may list one together with its neighbours, as it mostly can since glibc 2.37. So they
 * are known by their headers. */
#include "os/heaps.h"

#include "os/file.h"
#include "os/residence.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#define MAPS_PATH "/proc/thread-self/maps"
/* Read through this, an address that has been unmapped meanwhile gives an error and no fault. */
#define MEMORY_PATH "/proc/thread-self/mem"
#define TEXT_BYTES 8192
/* Each such heap starts at a multiple of this, and is no larger. */
#define HEAP_SPAN_BYTES (64 * MIB)
/* A larger mapping is address space in reserve, such as a sanitizer's, and takes long to search. */
#define SEARCHED_BYTES (1024 * GIB)

/* How glibc's heap_info begins. An arena lies just after the header of its first heap. */
struct heap_header {
	uintptr_t arena;
	uintptr_t previous;
	size_t bytes;
	size_t writable_bytes;
};

static uint64_t heap_at(int memory, uintptr_t address)
{
	struct heap_header header;

	/* Reading a page that was never touched would cost the program a page table. */
	if (!residence_may_be_touched(address) ||
	    file_read_at(memory, address, &header, sizeof header) != sizeof header)
		return 0;

	uint64_t arena_offset = header.arena % HEAP_SPAN_BYTES;
	bool is_heap =
		arena_offset >= sizeof header && arena_offset < SMALLEST_PAGE_BYTES &&
		header.previous % HEAP_SPAN_BYTES == 0 && header.bytes % SMALLEST_PAGE_BYTES == 0 &&
		header.bytes <= header.writable_bytes && header.writable_bytes <= HEAP_SPAN_BYTES;

	return is_heap ? header.bytes : 0;
}

/* Lines read: START-END rw-p OFFSET DEVICE INODE NAME, where anonymous memory has device 00:00. */
static uint64_t heaps_in(int memory, const char *line)
{
	char *rest = strchr(line, ' ');

	if (!rest || strncmp(rest, " rw-p ", strlen(" rw-p ")) != 0 || !strstr(rest, " 00:00 "))
		return 0;

	uint64_t start = strtoull(line, &rest, 16);
	uint64_t end = strtoull(rest + (*rest == '-'), &rest, 16);
	uint64_t bytes = 0;

	if (strstr(rest, "[heap]"))
		return end - start;
	if (end - start > SEARCHED_BYTES)
		return 0;
	for (uint64_t at = (start + HEAP_SPAN_BYTES - 1) & ~(HEAP_SPAN_BYTES - 1); at < end;
	     at += HEAP_SPAN_BYTES)
		bytes += heap_at(memory, at);
	return bytes;
}

static uint64_t heaps_listed(int memory, int maps)
{
	char text[TEXT_BYTES];
	uint64_t bytes = 0;

	for (size_t kept = 0, done = 0, got;
	     (got = file_read_text(maps, done, text + kept, sizeof text - kept)); done += got) {
		char *line = text;

		for (char *end; (end = strchr(line, '\n')); line = end + 1) {
			*end = '\0';
			bytes += heaps_in(memory, line);
		}
		kept = strlen(line);
		memmove(text, line, kept);
	}
	return bytes;
}

void heaps_open_files(void)
{
	file_close(file_open(MEMORY_PATH, O_RDONLY));
	file_close(file_open(MAPS_PATH, O_RDONLY));
}

uint64_t heaps_bytes(void)
{
	int memory = file_open(MEMORY_PATH, O_RDONLY);
	int maps = file_open(MAPS_PATH, O_RDONLY);
	uint64_t bytes = memory < 0 || maps < 0 ? HEAPS_UNKNOWN : heaps_listed(memory, maps);

	file_close(maps);
	file_close(memory);
	return bytes;
}
