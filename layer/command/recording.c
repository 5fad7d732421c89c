#include "command/recording.h"

#include "command/queues.h"
#include "store/pool.h"

static struct pool pool = { .item_bytes = sizeof(struct recorded) };

static void refer(struct recording *recording, struct recorded *entry, struct holding *holding)
{
	enum object_kind kind = holding->object.kind;

	if (kind_is_storage(kind)) {
		entry->storage = buffer_refer((struct buffer *)holding);
		PEEK(entry->storage.buffer->storage)->life.traits |= LIFE_RECORDED;
	}
	if (kind != OBJECT_SVM)
		keeping_start(&entry->keeping, &recording->holding, holding);
}

static void add(struct recording *recording, struct holding *holding, const void *command,
                cl_uint index)
{
	struct recorded *entry = holding ? pool_take(&pool) : NULL;

	if (holding && !entry)
		layer_out_of_memory();
	if (!entry)
		return;
	entry->command = command;
	entry->index = index;
	refer(recording, entry, holding);
	entry->next = recording->first;
	while (!atomic_compare_exchange_weak(&recording->first, &entry->next, entry))
		;
}

static void end_kept(struct holding *holding)
{
	enum object_kind kind = holding ? holding->object.kind : OBJECT_KINDS;

	if (kind == OBJECT_QUEUE)
		queues_end(holding);
	else if (kind == OBJECT_KERNEL)
		kernel_end(holding);
	else
		buffer_end(holding);
}

static void end(struct holding *holding)
{
	struct recording *recording = (struct recording *)holding;

	for (struct recorded *entry; recording && (entry = recording->first);) {
		recording->first = entry->next;
		end_kept(keeping_end(&entry->keeping));
		pool_give(&pool, entry);
	}
	queues_end(holding_end(holding));
}

static const void *remapped(const struct remapping *remapping, const void *command)
{
	for (cl_uint i = 0; remapping->commands && remapping->new_commands && i < remapping->count;
	     i++)
		if (remapping->commands[i] == command)
			return remapping->new_commands[i];
	return NULL;
}

void recording_add(const void *handle, struct creation *creation, cl_uint count,
                   const cl_command_queue *queues, struct remapping remapping)
{
	cl_command_queue queue = handle && count && queues ? queues[0] : NULL;
	const struct recording *original =
		object_find_slowly(OBJECT_COMMAND_BUFFER, remapping.original);

	creation_end(creation);

	struct recording *recording =
		holding_add(OBJECT_COMMAND_BUFFER, sizeof *recording, handle, creation,
	                    object_find_slowly(OBJECT_QUEUE, queue), UINT64_MAX);

	end(creation->displaced);
	if (!recording)
		return;
	recording->queue = queue;
	for (cl_uint i = 1; queue && i < count; i++)
		add(recording, object_find_slowly(OBJECT_QUEUE, queues[i]), NULL, 0);
	for (const struct recorded *entry = original ? original->first : NULL; entry;
	     entry = entry->next) {
		struct holding *kept = entry->keeping.kept
		                               ? entry->keeping.kept
		                               : (struct holding *)buffer_follow(entry->storage);

		if (kept && kept->object.kind != OBJECT_QUEUE)
			add(recording, kept, remapped(&remapping, entry->command), entry->index);
	}
	objects_watch(OBJECT_COMMAND_BUFFER, STEP_LARGE);
}

void recording_release(const void *handle)
{
	end(holding_release(OBJECT_COMMAND_BUFFER, handle));
}

void recording_note_buffer(struct recording *recording, struct buffer *buffer)
{
	add(recording, (struct holding *)buffer, NULL, 0);
}

void recording_note_launch(struct recording *recording, cl_kernel handle, const void *command)
{
	struct kernel *kernel = object_find_slowly(OBJECT_KERNEL, handle);

	add(recording, (struct holding *)kernel, NULL, 0);
	for (cl_uint i = 0; kernel && i < kernel->argument_count; i++)
		add(recording, (struct holding *)buffer_follow(kernel->arguments[i].storage),
		    command, i);
}

void recording_set_argument(struct recording *recording, const void *command, cl_uint index,
                            struct buffer *buffer)
{
	struct recorded *entry = recording->first;

	while (entry && (entry->command != command || entry->index != index))
		entry = entry->next;
	if (!entry) {
		add(recording, (struct holding *)buffer, command, index);
		return;
	}
	if (buffer && buffer == buffer_follow(entry->storage))
		return;
	entry->storage = (struct buffer_ref){ 0 };
	buffer_end(keeping_end(&entry->keeping));
	if (buffer)
		refer(recording, entry, &buffer->holding);
}
