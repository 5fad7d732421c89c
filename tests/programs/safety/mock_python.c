/* Exports as much of CPython as the layer looks for, with one frame, and counts how often its
 * collector is turned off. Each object is a string. */
#include "rig.h"

#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define API(result, name, parameters) \
	result name parameters;       \
	result name parameters
#define UNUSED __attribute__((unused))

unsigned long Py_Version;

static bool attached;
static int collector_stops;
static bool collecting = true;

/* clang-format off */
API(int, Py_IsInitialized, (void)) { return 1; }
API(int, Py_IsFinalizing, (void)) { return 0; }
API(const char *, PyGILState_GetThisThreadState, (void)) { return "state"; }
API(const char *, PyThreadState_GetUnchecked, (void)) { return attached ? PyGILState_GetThisThreadState() : NULL; }
API(const char *, PyErr_Occurred, (void)) { return NULL; }
API(void, PyErr_Clear, (void)) {}
API(const char *, PyThreadState_GetFrame, (UNUSED const char *state)) { return "frame"; }
API(const char *, PyFrame_GetBack, (UNUSED const char *frame)) { return NULL; }
API(const char *, PyFrame_GetCode, (UNUSED const char *frame)) { return "code"; }
API(int, PyFrame_GetLineNumber, (UNUSED const char *frame)) { return 7; }
API(const char *, PyObject_GetAttrString, (UNUSED const char *code, const char *name)) { return strcmp(name, "co_name") == 0 ? "step" : "job.py"; }
API(const char *, PyUnicode_AsUTF8, (const char *text)) { return text; }
API(void, Py_DecRef, (UNUSED const char *object)) {}
API(int, PyGC_Enable, (void)) { collecting = true; return 0; }
API(int, PyGC_Disable, (void)) { collecting = false; collector_stops++; return 1; }
/* clang-format on */

void dump_traceback(int descriptor, const char *state) __asm__("_Py_DumpTraceback");

void dump_traceback(int descriptor, UNUSED const char *state)
{
	dprintf(descriptor, "Stack (most recent call first):\n  File \"job.py\", line 7 in step\n");
}

/* With no descriptor left in the program's table, a dump shows that it needed none there. */
static void launches(void)
{
	Py_Version = 3UL << 24 | parameter("minor", 0) << 16;
	attached = parameter("attached", 0);

	struct rig rig = rig_open();

	CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 64, 64 }));
	while (dup(STDIN_FILENO) >= 0)
		continue;
	for (int i = 0; i < 10000; i++)
		rig_launch(&rig, NULL, NULL);
	fact("launches_run", rig_launches_run(&rig));
	fact("collector_stops", collector_stops);
	fact("collecting", collecting);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = { { "launches", launches } };

	return scenario_main(argc, argv, scenarios, ARRAY_LENGTH(scenarios));
}
