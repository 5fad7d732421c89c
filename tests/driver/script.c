#include "script.h"

#include "base/parse.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHOICE(name, ...) choice(name, (const char *const[]){ __VA_ARGS__, NULL })

struct script script;

void script_abort(const char *what, const char *problem)
{
	fprintf(stderr, "scripted driver: %s: %s\n", what, problem);
	abort();
}

static unsigned choice(const char *name, const char *const *words)
{
	const char *text = getenv(name);

	for (unsigned i = 0; words[i]; i++)
		if (!text || strcmp(text, words[i]) == 0)
			return i;
	script_abort(name, "not one of the words in script.h");
}

static uint64_t number(const char *name, uint64_t value)
{
	const char *text = getenv(name);
	const char *problem = text ? parse_size(text, &value) : NULL;

	if (problem)
		script_abort(name, problem);
	return value;
}

void script_read(void)
{
	const char *platform = getenv("SCRIPTED_PLATFORM");

	script = (struct script){
		.platform = platform ? platform : "Scripted",
		.submit = CHOICE("SCRIPTED_SUBMIT", "flush", "query", "eager"),
		.device = CHOICE("SCRIPTED_DEVICE", "instant", "stalled", "paced"),
		.allocator = CHOICE("SCRIPTED_ALLOCATOR", "malloc", "mmap", "thread", "private"),
		.buffers = CHOICE("SCRIPTED_BUFFERS", "host", "lazy", "device"),
		.at_exit = CHOICE("SCRIPTED_AT_EXIT", "rests", "compiles", "compiles-for-ever",
		                  "computes"),
		.devices = min_u64(number("SCRIPTED_DEVICES", 1), 2),
		.command_us = number("SCRIPTED_COMMAND_US", 100),
		.command_bytes = number("SCRIPTED_BYTES", 512),
		.event_bytes = number("SCRIPTED_EVENT_BYTES", 0),
		.leak_bytes = number("SCRIPTED_LEAK", 0),
		.chunk_every = number("SCRIPTED_CHUNK_EVERY", 0),
		.chunk_bytes = number("SCRIPTED_CHUNK_BYTES", 0),
		.is_card = getenv("SCRIPTED_CARD") != NULL,
		.chunk_passes = number("SCRIPTED_CHUNK_PASSES", 0),
		.fail_every = number("SCRIPTED_FAIL_EVERY", 0),
		.refuse_every = number("SCRIPTED_REFUSE_EVERY", 0),
		.stages = number("SCRIPTED_STAGES", 0),
		.spin = number("SCRIPTED_SPIN", 0),
		.print_truth = number("SCRIPTED_TRUTH", 0),
	};
}
