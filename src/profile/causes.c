#include "profile/causes.h"

#define AT(member) #member, offsetof(struct profile_memory, member)

const struct memory_cause memory_causes[MEMORY_CAUSES] = {
	{ AT(command_bytes), "pending commands", false },
	{ AT(pinned_bytes), "pinned buffers", false },
	{ AT(buffer_bytes), "live buffers", false },
	{ AT(object_bytes), "events and objects", true },
	{ AT(compile_bytes), "compilation", true },
	{ AT(driver_bytes), "other driver memory", true },
};

uint64_t memory_cause_bytes(const struct profile_memory *memory, const struct memory_cause *cause)
{
	return *(const uint64_t *)((const char *)memory + cause->offset);
}

uint64_t memory_allocated_bytes(const struct profile_memory *memory)
{
	uint64_t bytes = 0;

	for (size_t i = 0; i < MEMORY_CAUSES; i++)
		bytes += memory_cause_bytes(memory, &memory_causes[i]);
	return bytes;
}

const char *owner_noun(enum cause cause)
{
	static const char *const nouns[OWNER_CAUSES] = {
		[OWNER_COMMAND] = "command",    [OWNER_PINNED] = "pinned buffer",
		[OWNER_BUFFER] = "buffer",      [OWNER_IMAGE] = "image",
		[OWNER_SVM] = "SVM allocation", [OWNER_USM] = "USM allocation",
		[OWNER_EVENT] = "event",        [OWNER_KERNEL] = "kernel",
		[OWNER_PROGRAM] = "program",    [OWNER_QUEUE] = "queue",
		[OWNER_CONTEXT] = "context",    [OWNER_COMMAND_BUFFER] = "command buffer",
		[OWNER_DRIVER] = "object",      [OWNER_HEAP] = "heap block",
	};

	return nouns[cause];
}
