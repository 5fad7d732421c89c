#include "command/traffic.h"

#include "base/top.h"
#include "memory/buffer.h"
#include "os/clock.h"

#define LINES_LISTED 32
/* For the choice of lines: about what a call takes, and what moves in a nanosecond. */
#define CALL_NS 1000
#define BYTES_PER_NS 10

struct line {
	struct table_node node;
	struct line *older;
	struct profile_transfer transfer;
};

/* All under the lock of owners. */
static struct table_shard lines;
static struct line *newest;

static bool is_on_host(const void *address)
{
	const struct buffer *buffer = buffer_at(address);

	return !buffer || PEEK(buffer->storage)->wish.is_host_only;
}

static enum direction direction_of(const struct request *request)
{
	if (request->direction != DIRECTION_BY_POINTERS)
		return request->direction;

	bool to_host = is_on_host(request->pointers[0]);

	return to_host == is_on_host(request->pointers[1]) ? DIRECTION_NONE
	       : to_host                                   ? DIRECTION_READ
	                                                   : DIRECTION_WRITE;
}

static uint64_t moved_bytes(const struct request *request)
{
	size_t pixel_bytes = 1;

	if (request->type == COMMAND_READ_IMAGE || request->type == COMMAND_WRITE_IMAGE ||
	    request->type == COMMAND_MAP_IMAGE)
		next.clGetImageInfo(request->buffers[0], CL_IMAGE_ELEMENT_SIZE, sizeof pixel_bytes,
		                    &pixel_bytes, NULL);
	return request->moved * pixel_bytes;
}

/* The driver's own memory for the host is page-locked. */
static bool is_unpinned(const struct command *command, enum direction direction)
{
	const struct request *request = command->request;
	const void *host =
		request->pointers ? request->pointers[direction == DIRECTION_WRITE] : request->host;

	return command->queue->device->has_own_memory && direction != DIRECTION_MAP &&
	       !buffer_at(host) && !pointer_find(SPACE_LOCKED, (uintptr_t)host);
}

void traffic_note(struct command *command)
{
	const struct request *request = command->request;
	uint64_t blocked_ns = request->blocking ? clock_now_ns() - command->wait.start_ns : 0;
	enum direction direction = direction_of(request);

	if (direction == DIRECTION_NONE)
		return;

	const struct site *site = command_site(command);
	uint64_t bytes = moved_bytes(request);
	uint64_t unpinned_bytes = is_unpinned(command, direction) ? bytes : 0;
	bool is_alone = request->blocking && !command->wait.depth && !request->wait_count;
	uintptr_t key = table_pair(site, &direction_words[direction]) | 1;

	lock_take(&owners_lock, RANK_OWNERS);

	struct line *line = table_find(&lines, key);

	if (!line && (line = table_add(&lines, key, sizeof *line))) {
		line->transfer = (struct profile_transfer){ { site->id, .role = ROLE_ENQUEUED },
			                                    .direction = direction };
		line->older = newest;
		newest = line;
	}
	if (line) {
		line->transfer.count++;
		line->transfer.bytes += bytes;
		line->transfer.blocking += request->blocking != CL_FALSE;
		line->transfer.blocked_ns += blocked_ns;
		line->transfer.alone += is_alone;
		line->transfer.alone_bytes += is_alone ? bytes : 0;
		line->transfer.alone_ns += is_alone ? blocked_ns : 0;
		line->transfer.unpinned_bytes += unpinned_bytes;
	}
	lock_drop(&owners_lock);
}

void traffic_describe(struct profile *profile, struct arena *arena)
{
	struct top top = top_start(arena, LINES_LISTED);

	profile->transfers = arena_array(arena, LINES_LISTED, sizeof *profile->transfers);
	lock_take(&owners_lock, RANK_OWNERS);
	for (struct line *line = newest; line; line = line->older)
		top_offer(&top, &line->transfer,
		          line->transfer.blocked_ns + CALL_NS * line->transfer.count +
		                  line->transfer.bytes / BYTES_PER_NS);
	top_sort(&top);
	for (size_t i = 0; profile->transfers && i < top.count; i++) {
		struct profile_transfer *transfer = &profile->transfers[profile->transfer_count++];

		*transfer = *(struct profile_transfer *)top.items[i].item;
		transfer->site.count = transfer->count;
		transfer->site.bytes = transfer->bytes;
	}
	lock_drop(&owners_lock);
}
