/* The functions of clqmem.h and of the Python package. */
#include "base/utf8.h"
#include "hooks/wrappers.h"
#include "memory/buffer.h"
#include "monitor/copy.h"
#include "queue/phase.h"
#include "queue/registry.h"

#include <string.h>

#define NAME_BYTES 64
/* Names are kept for good. Those beyond this many are likely serial numbers. */
#define NAMES_MAX 4096

struct name {
	struct table_node node;
	char text[NAME_BYTES];
};

/* The one copy of it. NULL past the limit. */
static const char *keep_name(const char *text)
{
	static struct table_shard names;
	size_t length = utf8_whole_length(text, NAME_BYTES - 1);
	uintptr_t key = hash_bytes(HASH_START, text, length) | 1;

	lock_take(&names.lock, RANK_TABLE);

	struct name *name = table_find(&names, key);

	if (!name && names.count < NAMES_MAX && (name = table_add(&names, key, sizeof *name)))
		memcpy(name->text, text, length);
	lock_drop(&names.lock);
	return name ? name->text : NULL;
}

static void name_buffer(void *handle, const char *name)
{
	struct thread *thread = thread_enter();
	struct buffer *buffer = thread ? buffer_find(thread, handle) : NULL;

	if (thread && !buffer)
		buffer = buffer_at(handle);
	if (buffer && name)
		holding_set_name(&buffer->holding, keep_name(name));
}

static void name_queue(cl_command_queue handle, const char *name)
{
	struct queue *queue = queue_find(thread_enter(), handle);

	if (queue && name)
		queue_set_name(queue, name);
}

static void mark_phase(const char *name)
{
	if (name && layer_on())
		phase_enter(name);
}

const struct wrapper label_wrappers[] = {
	{ "clqmemNameQueue", (void *)name_queue, 0 },
	{ "clqmemNameBuffer", (void *)name_buffer, 0 },
	{ "clqmemSnapshot", (void *)copy_record, 0 },
	{ "clqmemPhaseSnapshot", (void *)copy_phase, 0 },
	{ "clqmemPhase", (void *)mark_phase, 0 },
	{ NULL, NULL, 0 },
};
