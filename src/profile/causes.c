#include "profile/causes.h"

#define AT(member) #member, offsetof(struct profile_memory, member)

#define OF(cause) (1U << OWNER_##cause)

const struct memory_cause memory_causes[MEMORY_CAUSES] = {
	{ AT(command_bytes), "pending commands", false, OF(COMMAND) },
	{ AT(pinned_bytes), "pinned buffers", false, OF(PINNED) },
	{ AT(buffer_bytes), "live buffers", false, OF(BUFFER) | OF(IMAGE) | OF(SVM) | OF(USM) },
	{ AT(object_bytes), "events and objects", true,
	  OF(EVENT) | OF(KERNEL) | OF(QUEUE) | OF(CONTEXT) | OF(COMMAND_BUFFER) },
	{ AT(compile_bytes), "compilation", true, OF(PROGRAM) | OF(COMPILER) },
	{ AT(driver_bytes), "other driver memory", true, OF(DRIVER) },
};

void memory_add(struct profile_memory *memory, enum cause cause, uint64_t bytes)
{
	for (size_t i = 0; i < MEMORY_CAUSES; i++)
		if (memory_causes[i].causes >> cause & 1)
			*(uint64_t *)((char *)memory + memory_causes[i].offset) += bytes;
}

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
		[OWNER_COMMAND] = "command",
		[OWNER_PINNED] = "pinned buffer",
		[OWNER_BUFFER] = "buffer",
		[OWNER_IMAGE] = "image",
		[OWNER_SVM] = "SVM allocation",
		[OWNER_USM] = "USM allocation",
		[OWNER_EVENT] = "event",
		[OWNER_KERNEL] = "kernel",
		[OWNER_PROGRAM] = "program",
		[OWNER_QUEUE] = "queue",
		[OWNER_CONTEXT] = "context",
		[OWNER_COMMAND_BUFFER] = "command buffer",
		[OWNER_DRIVER] = "object",
		[OWNER_HEAP] = "heap block",
		[OWNER_COMPILER] = "compiler",
		[OWNER_STACK] = "stack",
		[OWNER_PADDING] = "padded allocation",
		[OWNER_HOLES] = "part-filled block",
	};

	return nouns[cause];
}
