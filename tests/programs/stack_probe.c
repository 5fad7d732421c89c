/* The layer's stacks, for Python to call through ctypes and compare with what it knows itself. */
#include "base/strbuf.h"
#include "stack/python.h"
#include "stack/site.h"
#include "stack/symbols.h"

#include <inttypes.h>

int clGetLayerInfo(void);
int probe_capture(void);
int probe_is_python(int id);
const char *probe_describe(int id);

__attribute__((constructor)) static void start(void)
{
	python_start();
	symbols_start();
}

/* It makes this module a layer, whose frames are left out. */
int clGetLayerInfo(void)
{
	return 0;
}

int probe_capture(void)
{
	return (int)site_capture()->id;
}

int probe_is_python(int id)
{
	return site_with_id((uint64_t)id)->is_python;
}

/* A line for each frame: module, file, line, function, and whether it is a library's. */
const char *probe_describe(int id)
{
	static struct strbuf out;
	struct profile_site site = { .id = (uint64_t)id };
	struct arena arena = { 0 };

	sites_describe(&profile_site_schema, &site, &arena);
	strbuf_truncate(&out, 0);
	for (size_t i = 0; i < site.frame_count; i++) {
		const struct profile_frame *frame = &site.frames[i];

		strbuf_printf(&out, "%s\t%s\t%" PRIu64 "\t%s\t%d\n",
		              frame->module ? frame->module : "", frame->file ? frame->file : "",
		              frame->line, frame->function ? frame->function : "", frame->library);
	}
	arena_release(&arena);
	return strbuf_text(&out);
}
