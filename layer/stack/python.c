#include "stack/python.h"

#include "os/errand.h"
#include "os/file.h"
#include "os/image.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DEEPEST 32
#define DUMP_BYTES 4096
#define VERSION_3_12 0x030c0000

/* Everything here is opaque, so no version's layout matters. */
static struct {
	int (*is_initialized)(void);
	int (*is_finalizing)(void);
	void *(*own_state)(void);
	void *(*running_state)(void);
	void *(*error_pending)(void);
	void (*clear_error)(void);
	void *(*state_frame)(void *state);
	void *(*frame_back)(void *frame);
	void *(*frame_code)(void *frame);
	int (*frame_line)(void *frame);
	void *(*attribute)(void *object, const char *name);
	const char *(*as_utf8)(void *text);
	void (*release)(void *object);
	/* These may be missing. */
	int (*disable_gc)(void);
	int (*enable_gc)(void);
	void (*dump_traceback)(int descriptor, void *state);
} python;

static bool present;

static bool find_symbol(void *function, const char *name, const char *older_name)
{
	void *address = dlsym(RTLD_DEFAULT, name);

	if (!address && older_name)
		address = dlsym(RTLD_DEFAULT, older_name);
	if (!address)
		dlerror();
	memcpy(function, &address, sizeof address);
	return address != NULL;
}

void python_start(void)
{
	const unsigned long *version;

	present = find_symbol(&python.is_initialized, "Py_IsInitialized", NULL) &&
	          find_symbol(&python.is_finalizing, "Py_IsFinalizing", "_Py_IsFinalizing") &&
	          find_symbol(&python.own_state, "PyGILState_GetThisThreadState", NULL) &&
	          find_symbol(&python.running_state, "PyThreadState_GetUnchecked",
	                      "_PyThreadState_UncheckedGet") &&
	          find_symbol(&python.error_pending, "PyErr_Occurred", NULL) &&
	          find_symbol(&python.clear_error, "PyErr_Clear", NULL) &&
	          find_symbol(&python.state_frame, "PyThreadState_GetFrame", NULL) &&
	          find_symbol(&python.frame_back, "PyFrame_GetBack", NULL) &&
	          find_symbol(&python.frame_code, "PyFrame_GetCode", NULL) &&
	          find_symbol(&python.frame_line, "PyFrame_GetLineNumber", NULL) &&
	          find_symbol(&python.attribute, "PyObject_GetAttrString", NULL) &&
	          find_symbol(&python.as_utf8, "PyUnicode_AsUTF8", NULL) &&
	          find_symbol(&python.release, "Py_DecRef", NULL);
	if (!present)
		return;
	image_pin((const void *)python.is_initialized);
	find_symbol(&python.dump_traceback, "_Py_DumpTraceback", NULL);
	/* From 3.12 on, an allocation starts no collection. Without a GIL, turning the collector
	 * off and on would also race with the program's other threads. */
	if (find_symbol(&version, "Py_Version", NULL) && *version >= VERSION_3_12)
		return;
	if (find_symbol(&python.enable_gc, "PyGC_Enable", NULL))
		find_symbol(&python.disable_gc, "PyGC_Disable", NULL);
}

bool python_present(void)
{
	return present;
}

/* Keeps the frame that was just filled in, if it is the program's. */
static void keep_if_own(struct python_stack *stack)
{
	static const char *const wrappers[] = {
		"/pyopencl/", "/pytools/", "<pyopencl", "<generated", "<frozen ",
	};
	const char *file = stack->frames[stack->count].file;

	for (size_t i = 0; i < ARRAY_LENGTH(wrappers); i++)
		if (strstr(file, wrappers[i]))
			return;
	stack->count += *file != '\0';
}

static void copy_attribute(char *out, size_t capacity, void *code, const char *name)
{
	void *value = python.attribute(code, name);
	const char *text = value ? python.as_utf8(value) : NULL;

	if (!text)
		python.clear_error();
	snprintf(out, capacity, "%s", text ? text : "");
	python.release(value);
}

/* With the GIL. Frame objects are made on demand, which could start a collection, and so run the
 * program's finalizers in the middle of its OpenCL call. */
static void walk_frames(struct python_stack *stack, void *state)
{
	bool collecting = python.disable_gc && python.disable_gc();
	void *frame = python.state_frame(state);

	for (size_t depth = 0; frame && depth < DEEPEST && stack->count < PYTHON_FRAMES; depth++) {
		struct python_frame *out = &stack->frames[stack->count];
		void *code = python.frame_code(frame);
		void *back = python.frame_back(frame);
		int line = python.frame_line(frame);

		copy_attribute(out->file, sizeof out->file, code, "co_filename");
		copy_attribute(out->function, sizeof out->function, code, "co_name");
		out->line = line > 0 ? (uint64_t)line : 0;
		keep_if_own(stack);
		python.release(code);
		python.release(frame);
		frame = back;
	}
	python.release(frame);
	python.clear_error();
	if (collecting)
		python.enable_gc();
}

/* Lines read:   File "job.py", line 12 in main */
static void parse_dump(struct python_stack *stack, char *dump)
{
	static const char before_file[] = "  File \"";
	static const char before_line[] = "\", line ";

	for (char *end; stack->count < PYTHON_FRAMES && (end = strchr(dump, '\n'));
	     dump = end + 1) {
		struct python_frame *out = &stack->frames[stack->count];

		*end = '\0';

		char *file_end = strstr(dump, before_line);
		const char *function = file_end ? strstr(file_end, " in ") : NULL;

		if (!function || strncmp(dump, before_file, strlen(before_file)) != 0)
			continue;
		*file_end = '\0';
		snprintf(out->file, sizeof out->file, "%s", dump + strlen(before_file));
		snprintf(out->function, sizeof out->function, "%s", function + strlen(" in "));
		out->line = strtoull(file_end + strlen(before_line), NULL, 10);
		keep_if_own(stack);
	}
}

struct dump {
	struct python_stack *stack;
	void *state;
};

/* Without the GIL, as an errand. The frames stand still while their thread waits, and this is the
 * function with which faulthandler reads them from another thread. */
static void dump_frames(void *data)
{
	const struct dump *dump = data;
	char text[DUMP_BYTES];
	int ends[2];

	if (!file_pipe(ends))
		return;
	python.dump_traceback(ends[1], dump->state);
	file_read_on(ends[0], text, sizeof text);
	file_close(ends[0]);
	file_close(ends[1]);
	parse_dump(dump->stack, text);
}

void python_capture(struct python_stack *stack)
{
	void *state =
		python.is_initialized() && !python.is_finalizing() ? python.own_state() : NULL;

	stack->count = 0;
	if (!state)
		return;
	if (python.running_state() == state && !python.error_pending())
		walk_frames(stack, state);
	else if (python.dump_traceback)
		errand_run(dump_frames, &(struct dump){ stack, state });
}
