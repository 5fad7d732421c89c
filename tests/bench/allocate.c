/* Workloads of a program that has used OpenCL, and is now busy with its own allocations. */
#include "rig.h"
#include "stopwatch.h"

#include <stdlib.h>

#define SLOTS 1024

/* What a C++ compiler calls for new and delete. */
void *operator_new(size_t bytes) __asm__("_Znwm");
void operator_delete(void *block) __asm__("_ZdlPv");

/* Inlined, so that the calls go through the linker's tables as a program's do. */
__attribute__((always_inline)) static inline void churn(void *(*take)(size_t),
                                                        void (*give_back)(void *))
{
	static void *volatile blocks[SLOTS];
	struct rig rig = rig_open();
	size_t units = parameter("units", 1);
	uint32_t state = 1;

	rig_launch(&rig, NULL, NULL);
	CHECK(clFinish(rig.session.queue));
	stopwatch_start();
	for (size_t i = 0; i < units; i++) {
		state = state * 1664525 + 1013904223;
		give_back(blocks[i % SLOTS]);
		blocks[i % SLOTS] = take(16 + (state >> 23));
	}
	stopwatch_stop();
	rig_close(&rig);
}

static void with_malloc(void)
{
	churn(malloc, free);
}

static void with_new(void)
{
	churn(operator_new, operator_delete);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = { { "malloc", with_malloc },
		                                     { "new", with_new } };

	return scenario_main(argc, argv, scenarios, ARRAY_LENGTH(scenarios));
}
