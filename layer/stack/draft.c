#include "stack/draft.h"

#include "base/installed.h"
#include "stack/python.h"

#include <string.h>
#include <sys/auxv.h>

/* The last frames are kept for the program, where a library's would fill them all. */
#define OWN_FRAMES 8
#define START_BYTES 64

struct walk {
	void *const *addresses;
	size_t depth;
	size_t at;
};

/* A return address may already lie on the next line. */
static const char *call_at(const struct walk *walk, size_t index)
{
	return (const char *)walk->addresses[index] - 1;
}

static bool has_role(const struct walk *walk, size_t index, enum module_role role)
{
	const struct site_module *module = module_at(call_at(walk, index));

	return module && module->role == role;
}

/* Leaves out the frames that a thread starts in. */
static struct walk trimmed(void *const *addresses, size_t depth)
{
	struct walk walk = { addresses, depth, 0 };

	if (depth > 1 && (uintptr_t)call_at(&walk, depth - 1) - getauxval(AT_ENTRY) < START_BYTES &&
	    has_role(&walk, depth - 2, MODULE_LIBC))
		walk.depth--;
	while (walk.depth && (has_role(&walk, walk.depth - 1, MODULE_LIBC) ||
	                      has_role(&walk, walk.depth - 1, MODULE_SANITIZER)))
		walk.depth--;
	return walk;
}

static bool add(struct draft *draft, struct site_frame frame)
{
	if (draft->count >= SITE_FRAMES - (frame.library && !draft->has_own ? OWN_FRAMES : 0))
		return false;
	draft->frames[draft->count++] = frame;
	draft->has_own |= !frame.library;
	return true;
}

static void add_native(struct draft *draft, struct site_module *module, const char *call)
{
	if (module->role != MODULE_SANITIZER)
		add(draft, (struct site_frame){ .module = module,
		                                .offset = (uintptr_t)call - module->base,
		                                .library = module->library });
}

/* Adds native frames, up to the interpreter's if `with_python`. Gives how many of them a driver or
 * a loader had called: a library's callback, or the libraries that the driver itself uses. */
static size_t add_inner(struct draft *draft, struct walk *walk, bool with_python)
{
	size_t called_back = 0;
	bool in_extension = false;

	for (; walk->at < walk->depth; walk->at++) {
		struct site_module *module = module_at(call_at(walk, walk->at));

		if (!module)
			continue;
		if (module->role == MODULE_OPENCL) {
			/* Beyond the program's frames of a callback lies the driver. */
			if (draft->has_own)
				break;
			called_back = draft->count;
			continue;
		}
		/* A program may have the interpreter linked into it, and call OpenCL itself. */
		if (with_python &&
		    (module->role == MODULE_INTERPRETER || (module->holds_python && in_extension)))
			break;
		in_extension = !module->holds_python;
		if (!with_python || module->role != MODULE_BINDING)
			add_native(draft, module, call_at(walk, walk->at));
	}
	return called_back;
}

static bool is_binding(const char *file)
{
	static const char *const marks[] = {
		"/pyopencl/", "/pytools/", "<pyopencl", "<generated", "<frozen ",
	};

	for (size_t i = 0; i < ARRAY_LENGTH(marks); i++)
		if (strstr(file, marks[i]))
			return true;
	return false;
}

/* Gives whether it reached the outermost frame. */
static bool add_python(struct draft *draft, bool past_bindings)
{
	struct python_walk walk;

	for (python_walk_start(&walk); draft->count < SITE_FRAMES && python_walk_next(&walk);) {
		char *file = draft->text + draft->text_used;
		size_t room = sizeof draft->text - draft->text_used;
		size_t file_bytes = python_file(&walk, file, room);
		char *function = file + file_bytes;
		size_t function_bytes = python_function(&walk, function, room - file_bytes);

		if (!file_bytes || !function_bytes)
			return false;

		bool binding = is_binding(file);
		bool library = binding || installed_python_code(file, function);

		if (binding && past_bindings && !draft->count)
			continue;
		/* Some of the room for names is kept for the program's, too. */
		if (library && !draft->has_own && room < sizeof draft->text / 4)
			continue;
		if (add(draft, (struct site_frame){ .offset = python_line(&walk),
		                                    .function = function,
		                                    .file = file,
		                                    .library = library }))
			draft->text_used += file_bytes + function_bytes;
	}
	return !walk.frame && !walk.failed;
}

/* The frames of a program that embeds the interpreter. */
static void add_outer(struct draft *draft, const struct walk *walk)
{
	size_t first = walk->depth;

	while (first > walk->at && !has_role(walk, first - 1, MODULE_INTERPRETER))
		first--;
	for (size_t i = first; first > walk->at && i < walk->depth; i++) {
		struct site_module *module = module_at(call_at(walk, i));

		if (module && !module->library && module->role == MODULE_PROGRAM)
			add_native(draft, module, call_at(walk, i));
	}
}

void draft_fill(struct draft *draft, void *const *addresses, size_t depth, bool with_python)
{
	struct walk walk = trimmed(addresses, depth);
	size_t called_back = add_inner(draft, &walk, with_python);

	if (called_back && (draft->has_own || with_python)) {
		draft->count -= called_back;
		memmove(draft->frames, draft->frames + called_back,
		        draft->count * sizeof *draft->frames);
	}
	if (!with_python)
		return;

	bool whole = add_python(draft, true);

	if (!draft->count)
		whole = add_python(draft, false);
	if (whole)
		add_outer(draft, &walk);
}
