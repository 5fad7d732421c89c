/* Commands are runs of 32-bit words, laid out as in the Command Reference of Intel's graphics
 * manuals. Those that the driver never looks for the effect of are stepped over. */
#include "device.h"
#include "i915.h"

#include <string.h>

/* Commands of the memory interface, by the top 9 bits of their first word. */
enum {
	MI_BATCH_BUFFER_END = 0x0a,
	MI_FIRST_WITH_LENGTH = 0x10,
	MI_STORE_DATA_IMM = 0x20,
	MI_STORE_REGISTER_MEM = 0x24,
	MI_FLUSH_DW = 0x26,
	MI_BATCH_BUFFER_START = 0x31,
};

/* Commands of the pipeline, by the top 16 bits. */
enum {
	VF_STATISTICS = 0x680b,
	PIPELINE_SELECT = 0x6904,
	GPGPU_WALKER = 0x7105,
	COMPUTE_WALKER = 0x7208,
	PIPE_CONTROL = 0x7a00,
};

/* What a command writes once its work is done: a field of two bits. */
enum post_sync {
	WRITE_NOTHING = 0,
	WRITE_DATA = 1,
	WRITE_TIME = 3,
};

#define POST_SYNC_SHIFT 14
#define WALKER_POST_SYNC_WORD 26
#define STORES_TWO_WORDS (1u << 21)
#define IS_SECOND_LEVEL (1u << 22)

static uint32_t interface_opcode(const uint32_t *command)
{
	return command[0] >> 23;
}

static uint32_t pipeline_opcode(const uint32_t *command)
{
	return command[0] >> 16;
}

static size_t length_words(const uint32_t *command)
{
	if (interface_opcode(command) < MI_FIRST_WITH_LENGTH ||
	    pipeline_opcode(command) == VF_STATISTICS ||
	    pipeline_opcode(command) == PIPELINE_SELECT)
		return 1;
	return (command[0] & 0xff) + 2;
}

/* An address is 48 bits in two words, of which the lowest two bits are flags. */
static void *memory_at(const uint32_t *address_words)
{
	uint64_t address = (uint64_t)(address_words[1] & 0xffff) << 32 | (address_words[0] & ~3u);
	void *memory = objects_memory_at(address);

	if (!memory)
		device_note_unanswered("address", address);
	return memory;
}

static void store(const uint32_t *address_words, const void *data, size_t bytes)
{
	void *memory = memory_at(address_words);

	if (memory)
		memcpy(memory, data, bytes);
}

/* In each command that has a post-sync field, the data follows the address. */
static void post_sync(uint32_t field, const uint32_t *address_words)
{
	uint64_t ticks = hardware_ticks();

	if ((field & 3) == WRITE_DATA)
		store(address_words, address_words + 2, sizeof(uint64_t));
	else if ((field & 3) == WRITE_TIME)
		store(address_words, &ticks, sizeof ticks);
}

static void run_kernel(uint64_t *busy_until_ns)
{
	pthread_mutex_unlock(&i915_lock);
	device_run_kernel(busy_until_ns);
	pthread_mutex_lock(&i915_lock);
}

/* This walker writes its own times: the start and then the end, each by two clocks. */
static void run_compute_walker(const uint32_t *command, uint64_t *busy_until_ns)
{
	const uint32_t *field = command + WALKER_POST_SYNC_WORD;
	uint32_t start = (uint32_t)hardware_ticks();

	run_kernel(busy_until_ns);

	uint32_t end = (uint32_t)hardware_ticks();
	const uint32_t times[] = { start, start, end, end };

	if ((*field & 3) == WRITE_TIME)
		store(field + 1, times, sizeof times);
	else
		post_sync(*field, field + 1);
}

static void execute(const uint32_t *command, uint64_t *busy_until_ns)
{
	switch (interface_opcode(command)) {
	case MI_STORE_DATA_IMM:
		store(command + 1, command + 3, command[0] & STORES_TWO_WORDS ? 8 : 4);
		return;
	case MI_STORE_REGISTER_MEM: /* the only registers that the driver reads are clocks */
		store(command + 2, &(uint32_t){ (uint32_t)hardware_ticks() }, sizeof(uint32_t));
		return;
	case MI_FLUSH_DW:
		post_sync(command[0] >> POST_SYNC_SHIFT, command + 1);
		return;
	default:
		break;
	}
	switch (pipeline_opcode(command)) {
	case PIPE_CONTROL:
		post_sync(command[1] >> POST_SYNC_SHIFT, command + 2);
		return;
	case GPGPU_WALKER:
		run_kernel(busy_until_ns);
		return;
	case COMPUTE_WALKER:
		run_compute_walker(command, busy_until_ns);
		return;
	default:
		return;
	}
}

void batch_run(const uint32_t *commands, uint64_t *busy_until_ns)
{
	const uint32_t *caller = NULL; /* where a second-level batch returns to */

	for (const uint32_t *command = commands; command;) {
		/* Read first: once a fence is written, the driver may reuse the batch. */
		const uint32_t *next = command + length_words(command);

		if (interface_opcode(command) == MI_BATCH_BUFFER_END) {
			next = caller;
			caller = NULL;
		} else if (interface_opcode(command) == MI_BATCH_BUFFER_START) {
			if (command[0] & IS_SECOND_LEVEL)
				caller = next;
			next = memory_at(command + 1);
		} else {
			execute(command, busy_until_ns);
		}
		command = next;
	}
}
