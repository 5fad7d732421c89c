/* Exports as much of CPython as the layer looks for, with a thread state of no known layout. */
#include "rig.h"

#include <pthread.h>
#include <sys/mman.h>

#define API(result, name, parameters) \
	result name parameters;       \
	result name parameters

unsigned long Py_Version;
char PyCode_Type, PyUnicode_Type, PyBytes_Type;
uint64_t _PyRuntime[128];

static uintptr_t state[64];
static int states_asked;

/* clang-format off */
API(int, Py_IsInitialized, (void)) { return 1; }
API(int, Py_IsFinalizing, (void)) { return 0; }
API(void *, PyGILState_GetThisThreadState, (void)) { states_asked++; return state; }
/* clang-format on */

/* The thread's id is right wherever some version has it, so that the pointers are followed. */
static void launch_with(const void *filling)
{
	Py_Version = 3UL << 24 | parameter("minor", 0) << 16 | 0xf0;
	for (size_t i = 0; i < ARRAY_LENGTH(state); i++)
		state[i] = i < 16 ? (uintptr_t)filling : pthread_self();

	struct rig rig = rig_open();

	for (int i = 0; i < 10000; i++)
		rig_launch(&rig, NULL, NULL);
	fact("launches_run", rig_launches_run(&rig));
	fact("states_asked", states_asked);
}

static void unmapped(void)
{
	launch_with((const void *)0x5a5a5a5a5a5a5a58);
}

static void forbidden(void)
{
	launch_with(mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

static void circular(void)
{
	launch_with(state);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "unmapped", unmapped },
		{ "forbidden", forbidden },
		{ "circular", circular },
	};

	return scenario_main(argc, argv, scenarios, ARRAY_LENGTH(scenarios));
}
