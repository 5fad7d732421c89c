#include "core/beacon.h"

#include "os/clock.h"
#include "os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static struct beacon unshared;
struct beacon *_Atomic beacon = &unshared;

static const char *run_folder;
static struct beacon *slot;

/* The copies are closed until they are needed, or mlockall would fill them with pages. */
static struct beacon *map_slot(int descriptor, uint64_t file_bytes)
{
	struct channel_head *head =
		mmap(NULL, sizeof *head, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
	void *pages = MAP_FAILED;

	if (head == MAP_FAILED)
		return NULL;
	if (head->signature == channel_signature(run_folder)) {
		uint64_t offset = channel_slot_offset(head->slots_given++);

		if (offset + CHANNEL_SLOT_BYTES <= file_bytes)
			pages = mmap(NULL, CHANNEL_SLOT_BYTES, PROT_NONE, MAP_SHARED, descriptor,
			             (off_t)offset);
	}
	munmap(head, sizeof *head);
	if (pages == MAP_FAILED || mprotect(pages, sizeof *slot, PROT_READ | PROT_WRITE) != 0)
		return NULL;
	madvise(pages, CHANNEL_SLOT_BYTES, MADV_DONTDUMP);
	return pages;
}

/* The link goes through /proc. Among other process ids it may lead to any file at all. */
static struct beacon *open_slot(void)
{
	char link[PATH_MAX + sizeof CHANNEL_LINK];
	struct stat status;

	snprintf(link, sizeof link, "%s/" CHANNEL_LINK, run_folder);
	if (stat(link, &status) != 0 || !S_ISREG(status.st_mode) ||
	    (uint64_t)status.st_size < channel_slot_offset(1))
		return NULL;

	int descriptor = file_open(link, O_RDWR);

	if (descriptor < 0)
		return NULL;

	struct beacon *mapped = map_slot(descriptor, (uint64_t)status.st_size);

	file_close(descriptor);
	return mapped;
}

void beacon_open(const char *folder)
{
	run_folder = folder;
	slot = open_slot();
}

void beacon_take(void)
{
	int saved = errno;

	/* Processes that were forked since the slot was mapped all have it. The first keeps it. */
	while (slot &&
	       !atomic_compare_exchange_strong(&slot->pid, &(uint64_t){ 0 }, (uint64_t)getpid()))
		slot = open_slot();
	if (slot) {
		slot->started_unix_ms = clock_started_unix_ms();
		beacon = slot;
	}
	errno = saved;
}

bool beacon_keep_record(const char *path, const char *json, size_t length)
{
	if (!slot || length > CHANNEL_COPY_BYTES)
		return false;

	uint64_t kept = 2 * length + (slot->kept + 1) % 2;
	char *copy = (char *)slot + channel_copy_offset(kept);

	if (mprotect(copy, length, PROT_READ | PROT_WRITE) != 0)
		return false;
	memcpy(copy, json, length);
	if (!slot->path[0])
		snprintf(slot->path, sizeof slot->path, "%s", path);
	slot->kept = kept;
	return true;
}
