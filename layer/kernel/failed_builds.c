#include "kernel/failed_builds.h"

#include "driver/device.h"
#include "kernel/program.h"
#include "kernels/diagnosis.h"
#include "stack/site.h"

#include <string.h>

#define FAILURES_MAX 64
#define LINE_BYTES 240

static struct lock lock;
static struct entry {
	struct profile_failed_build build;
	char line[LINE_BYTES + 1];
} entries[FAILURES_MAX];
static atomic_size_t entry_count;
static uint64_t unlisted;

/* After any other error the compiler has not run, and the log may be an earlier build's. The
 * program may also have been released by now, in the build's callback. */
static bool has_log(cl_program program, cl_int error)
{
	return (error == CL_BUILD_PROGRAM_FAILURE || error == CL_COMPILE_PROGRAM_FAILURE ||
	        error == CL_LINK_PROGRAM_FAILURE) &&
	       !this_thread.callbacks && next.clGetProgramInfo && next.clGetProgramBuildInfo &&
	       object_find_slowly(OBJECT_PROGRAM, program);
}

static cl_device_id failed_device(cl_program program, struct arena *arena)
{
	cl_uint count = 0;

	next.clGetProgramInfo(program, CL_PROGRAM_NUM_DEVICES, sizeof count, &count, NULL);

	cl_device_id *devices = arena_array(arena, count, sizeof *devices);

	if (!count || !devices ||
	    next.clGetProgramInfo(program, CL_PROGRAM_DEVICES, count * sizeof *devices, devices,
	                          NULL))
		return NULL;
	for (cl_uint i = 0; i < count; i++) {
		cl_build_status status = CL_BUILD_NONE;

		next.clGetProgramBuildInfo(program, devices[i], CL_PROGRAM_BUILD_STATUS,
		                           sizeof status, &status, NULL);
		if (status == CL_BUILD_ERROR)
			return devices[i];
	}
	return NULL;
}

static void read_log(struct profile_failed_build *build, cl_program program, struct arena *arena)
{
	cl_device_id handle = failed_device(program, arena);
	const struct device *device = handle ? device_find(handle) : NULL;

	if (!device)
		return;
	build->device = device->name;
	build->log_line = program_build_text(program, handle, CL_PROGRAM_BUILD_LOG, arena);
	if (build->log_line)
		build->log_line = log_first_error(build->log_line);
}

/* Gives false for one that is new and has room. The lock is held. */
static bool count_again(const struct profile_failed_build *build)
{
	for (size_t i = 0; i < entry_count; i++) {
		struct profile_failed_build *kept = &entries[i].build;

		if (kept->site.id == build->site.id && kept->error == build->error) {
			kept->site.count++;
			return true;
		}
	}
	unlisted += entry_count == FAILURES_MAX;
	return entry_count == FAILURES_MAX;
}

static void keep(const struct profile_failed_build *build)
{
	struct entry *entry = &entries[entry_count];
	const char *line = build->log_line ? build->log_line : "";
	size_t bytes = min_u64(strcspn(line, "\r\n"), LINE_BYTES);

	entry->build = *build;
	entry->build.log_line = bytes ? memcpy(entry->line, line, bytes) : NULL;
	entry_count++;
}

void failed_builds_note(const char *call, cl_program program, cl_int error)
{
	if (error >= 0 || !thread_enter() || !layer_started())
		return;

	struct profile_failed_build build = {
		.call = call,
		.error = (uint64_t)(-(int64_t)error),
		.site = { .id = site_capture()->id, .role = "built at", .count = 1 },
	};
	struct arena arena = { 0 };

	lock_take(&lock, RANK_LIST);

	bool is_known = count_again(&build);

	lock_drop(&lock);
	if (is_known)
		return;
	if (has_log(program, error))
		read_log(&build, program, &arena);
	lock_take(&lock, RANK_LIST);
	if (!count_again(&build))
		keep(&build);
	lock_drop(&lock);
	arena_release(&arena);
	review_request();
}

bool failed_builds_exist(void)
{
	return entry_count > 0;
}

void failed_builds_describe(struct profile *profile, struct arena *arena)
{
	size_t count = entry_count;

	profile->failed_builds = arena_array(arena, count, sizeof *profile->failed_builds);
	profile->failed_build_count = profile->failed_builds ? count : 0;
	lock_take(&lock, RANK_LIST);
	for (size_t i = 0; i < profile->failed_build_count; i++)
		profile->failed_builds[i] = entries[i].build;
	profile->unlisted_failed_builds = unlisted;
	lock_drop(&lock);
}
