#include "command/touch.h"

#include "command/recording.h"
#include "core/settings.h"
#include "memory/room.h"

/* Smaller storage is not worth a walk of the stack for the line of its last use. */
#define LOCATED_BYTES (256 * KIB)

/* Start one as { command }. */
struct touches {
	const struct command *command;
	size_t passed;
	const struct recorded *recorded;
};

/* NULL after the last. */
static struct buffer *touches_next(struct touches *touches)
{
	const struct command *command = touches->command;
	const struct request *request = command->request;
	const struct kernel *kernel = command->kernel;
	size_t arguments =
		kernel && kernel->arguments ? (size_t)(kernel->buffers_end - kernel->arguments) : 0;
	size_t buffers = arguments + (request->buffers ? request->buffer_count : 0);
	size_t pointers = buffers + (request->pointers ? request->pointer_count : 0);
	struct buffer *buffer = NULL;

	while (!buffer && touches->passed < pointers) {
		size_t i = touches->passed++;

		buffer = i < arguments ? buffer_follow(kernel->arguments[i].storage)
		         : i < buffers
		                 ? buffer_find(command->thread, request->buffers[i - arguments])
		                 : buffer_at(request->pointers[i - buffers]);
	}
	if (!buffer && request->recording && touches->passed++ == pointers)
		touches->recorded = request->recording->first;
	for (; !buffer && touches->recorded; touches->recorded = touches->recorded->next)
		buffer = buffer_follow(touches->recorded->storage);
	return buffer;
}

/* A command may name the same storage twice. */
uint64_t touches_arriving_bytes(const struct command *command, bool with_unused)
{
	uint64_t bytes = 0;
	struct touches touches = { .command = command };

	for (struct buffer *buffer; (buffer = touches_next(&touches));) {
		const struct storage *storage = PEEK(buffer->storage);
		uint64_t its_bytes =
			storage_arriving_bytes(storage, command->queue->device, with_unused);
		struct touches later = touches;

		while (its_bytes && (buffer = touches_next(&later)))
			its_bytes = PEEK(buffer->storage) == storage ? 0 : its_bytes;
		bytes += its_bytes;
	}
	return bytes;
}

bool touches_survey(struct command *command)
{
	const struct device *device = command->queue->device;
	struct touches touches = { .command = command };

	if (command->kernel && PEEK(command->kernel->ready_on) & device->bit)
		return true;
	for (struct buffer *buffer; (buffer = touches_next(&touches));) {
		const struct storage *storage = PEEK(buffer->storage);

		if (device->driver->places_at_first_use && !PEEK(storage->used_on) &&
		    storage->holding->bytes > MIB)
			command->placed_pile = storage_pile(storage);
		command->uses_new_storage |=
			storage_is_new(storage, device, command->request->access);
		command->unsettled_bytes =
			min_u64(command->unsettled_bytes, storage_unsettled_bytes(storage));
	}

	if (command->uses_new_storage && settings.profile.device_bytes)
		command->room_bytes = touches_arriving_bytes(command, false);
	command->is_refused = command->room_bytes && !room_take(device->bit, command->room_bytes);
	return !command->is_refused;
}

uint64_t touches_accept(struct command *command)
{
	struct queue *queue = command->queue;
	struct touches touches = { .command = command };
	enum access access = command->request->access;
	uint32_t ready_on = UINT32_MAX;
	uint64_t bytes = 0;
	bool takes_tick = true;

	if (command->request->awaits_others)
		traits_of_all |= LIFE_GATED;
	/* All come first, so that the others are stamped with their tick too. */
	for (struct buffer *buffer;
	     command->uses_new_storage && (buffer = touches_next(&touches));) {
		struct storage *storage = PEEK(buffer->storage);

		if (storage_is_new(storage, queue->device, access)) {
			bytes += storage_use_anew(storage, queue, access, &command->scope,
			                          takes_tick);
			takes_tick = false;
		}
	}
	touches = (struct touches){ .command = command };
	for (struct buffer *buffer; (buffer = touches_next(&touches));) {
		const struct storage *storage = PEEK(buffer->storage);
		const struct site *site = storage->holding->bytes >= LOCATED_BYTES
		                                  ? command_site(command)
		                                  : command->site;

		buffer_use(buffer, queue, command->before.commands + 1,
		           stamp_now(stamp_line(site, false)), access, false);
		ready_on &= PEEK(storage->ready_on);
	}
	if (command->kernel && PEEK(command->kernel->ready_on) != ready_on)
		POKE(command->kernel->ready_on, ready_on);
	return bytes;
}

ALWAYS_INLINE bool touches_survey_kernel(const struct kernel *kernel, uint64_t *unsettled_bytes)
{
	*unsettled_bytes = UINT64_MAX;
	for (const struct argument *argument = kernel->arguments; argument < kernel->buffers_end;
	     argument++) {
		const struct buffer *buffer = buffer_follow(argument->storage);
		const struct storage *storage = buffer ? PEEK(buffer->storage) : NULL;

		if (storage && storage->holding->bytes >= LOCATED_BYTES)
			return false;
		if (storage)
			*unsettled_bytes =
				min_u64(*unsettled_bytes, storage_unsettled_bytes(storage));
	}
	return true;
}

ALWAYS_INLINE void touches_accept_kernel(struct kernel *kernel, struct queue *queue)
{
	uint32_t ready_on = UINT32_MAX;
	bool takes_tick = true;

	for (const struct argument *argument = kernel->arguments; argument < kernel->buffers_end;
	     argument++) {
		const struct buffer *buffer = buffer_follow(argument->storage);
		struct storage *storage = buffer ? PEEK(buffer->storage) : NULL;

		if (storage && storage_is_new(storage, queue->device, ACCESS_READ)) {
			storage_use_anew(storage, queue, ACCESS_READ, &heap_thread.scope,
			                 takes_tick);
			takes_tick = false;
		}
		ready_on &= storage ? PEEK(storage->ready_on) : UINT32_MAX;
	}
	POKE(kernel->ready_on, ready_on);
}
