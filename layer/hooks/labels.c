/* The functions of clqmem.h. */
#include "hooks/wrappers.h"
#include "queue/phase.h"
#include "queue/registry.h"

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
	{ "clqmemNameQueue", (void *)name_queue, NULL },
	{ "clqmemPhase", (void *)mark_phase, NULL },
	{ NULL, NULL, NULL },
};
