#include "cli/launch/channel.h"

#include "cli/base/message.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

int channel_open(struct arena *arena, const char *folder)
{
	const struct channel_head head = { .signature = channel_signature(folder) };
	int channel = memfd_create("clqmem", MFD_CLOEXEC);
	struct rlimit limit;

	if (channel < 0)
		return -1;
	/* A limit on the size of files holds for this one too, and a signal enforces it. */
	getrlimit(RLIMIT_FSIZE, &limit);

	uint64_t bytes = min_u64(channel_slot_offset(CHANNEL_SLOTS), limit.rlim_cur);

	if (ftruncate(channel, (off_t)bytes) == 0 &&
	    (bytes < sizeof head || pwrite(channel, &head, sizeof head, 0) > 0) &&
	    symlink(arena_printf(arena, "/proc/%d/fd/%d", (int)getpid(), channel),
	            arena_printf(arena, "%s/" CHANNEL_LINK, folder)) == 0)
		return channel;
	close(channel);
	return -1;
}

static bool read_at(int channel, uint64_t offset, void *into, size_t bytes)
{
	return pread(channel, into, bytes, (off_t)offset) == (ssize_t)bytes;
}

static bool read_slot(struct arena *arena, int channel, uint64_t offset, struct channel_slot *slot)
{
	struct beacon *beacon = &slot->beacon;

	if (!read_at(channel, offset, beacon, sizeof *beacon) || !beacon->pid)
		return false;
	beacon->path[sizeof beacon->path - 1] = '\0';

	size_t length = min_u64(beacon->kept / 2, CHANNEL_COPY_BYTES);
	char *text = need_memory(arena_array(arena, length + 1, 1));

	if (length && read_at(channel, offset + channel_copy_offset(beacon->kept), text, length))
		slot->record = text;
	return true;
}

struct channel_slots channel_read(struct arena *arena, int channel)
{
	struct channel_head head;
	struct channel_slots slots = { 0 };

	if (!read_at(channel, 0, &head, sizeof head))
		return slots;

	uint64_t given = min_u64(head.slots_given, CHANNEL_SLOTS);

	slots.items = need_memory(arena_array(arena, given + 1, sizeof *slots.items));
	for (uint64_t i = 0; i < given; i++)
		slots.count += read_slot(arena, channel, channel_slot_offset(i),
		                         &slots.items[slots.count]);
	return slots;
}
