/* Memory of known sizes from known lines. Each line is in a function that tests find by name. */
#include "work.h"

#include <clqmem.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DEEP_FRAMES 40

static void *contents;

/* Prints what the host's memory grew by, which in a bare run is the line's truth. */
static void **make_many(const char *name, size_t count, size_t bytes)
{
	void **made = handles(count);
	int64_t before = host_bytes_in_use();

	for (size_t i = 0; i < count; i++)
		made[i] = session_buffer(&rig.session, bytes, contents);
	fact(name, host_bytes_in_use() - before);
	return made;
}

static void use_all(void **storage, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		storage_use(storage[i]);
		if (i % 50 == 49)
			finish();
	}
	finish();
}

static void **large(void)
{
	return make_many(__func__, 3, 20 * MIB);
}

static void **medium(void)
{
	return make_many(__func__, 30, 1000000);
}

static void **least_large(void)
{
	return make_many(__func__, 200, 64 * KIB);
}

static void **small(void)
{
	return make_many(__func__, 1000, 3000);
}

static void **tiny(void)
{
	return make_many(__func__, 1000, 64);
}

/* Leaves them all. */
static void sizes(void)
{
	contents = host_array(20 * MIB, 1);
	work_begin();
	use_all(large(), 3);
	use_all(medium(), 30);
	use_all(least_large(), 200);
	use_all(small(), 1000);
	use_all(tiny(), 1000);
}

/* One line makes small buffers, launches on each at once, and leaves them all. Every `period`th is
 * of another size. With filled=1 they come with contents. */
static void stream(void)
{
	size_t count = parameter("count", 6000);
	size_t period = parameter("period", SIZE_MAX);
	size_t sizes[] = { parameter("bytes", 4096), 9000 };

	contents = parameter("filled", 0) ? host_array(sizes[0] + sizes[1], 1) : NULL;
	work_begin();
	storage_use(rig.buffer);
	finish();

	int64_t before = host_bytes_in_use();

	for (size_t i = 1; i <= count; i++) {
		storage_use(session_buffer(&rig.session, sizes[i % period == 0], contents));
		if (i % 50 == 0)
			finish();
	}
	fact("growth", host_bytes_in_use() - before);
}

static void *used(size_t bytes)
{
	void *storage = storage_make(bytes);

	storage_use(storage);
	finish();
	return storage;
}

static void *lasting(void)
{
	return used(8 * MIB);
}

/* Far too brief for a sample to meet it. */
static void passing(void)
{
	storage_release(used(48 * MIB));
}

static void *late(void)
{
	return used(16 * MIB);
}

static void peak(void)
{
	work_begin();
	lasting();
	passing();
	late();
}

static void backlog(void)
{
	for (size_t i = 0; i < 5000; i++)
		rig_launch(&rig, NULL, NULL);
	show_layer();
	finish();
}

/* The device is fullest first, and the host later. */
static void two_peaks(void)
{
	work_begin();
	passing();
	backlog();
	work_end();
}

static void never_used(void)
{
	storage_make(24 * MIB);
}

static void unused(void)
{
	work_begin();
	lasting();
	never_used();
}

static void named(void)
{
	work_begin();
	for (size_t i = 0; i < 3; i++)
		clqmem_name_buffer(lasting(), i ? "weights" : "bias");
}

static void scratch(void)
{
	void *storage = storage_make(4 * MIB);

	storage_use(storage);
	if (storage_kind == STORAGE_SVM)
		CHECK(clEnqueueSVMFree(rig.session.queue, 1, &storage, NULL, NULL, 0, NULL, NULL));
	else
		storage_release(storage);
}

/* Three are released behind a user event, and the peak comes while they wait. */
static void pinned(void)
{
	work_begin();

	cl_event gate = session_user_event(&rig.session);

	rig_launch(&rig, gate, NULL);
	for (size_t i = 0; i < 3; i++)
		scratch();
	storage_use(storage_make(MIB));
	storage_make(16 * MIB);
	open_gate(gate);
	work_end();
}

static void first(void)
{
	rig_launch(&rig, NULL, NULL);
}

static void second(void)
{
	rig_launch(&rig, NULL, NULL);
}

static void third(void)
{
	rig_launch(&rig, NULL, NULL);
}

/* Each line enqueues the count of its name: in turns, or with in_turns=0 one after the other. */
static void three_lines(void)
{
	void (*const lines[])(void) = { first, second, third };
	size_t left[] = { parameter("first", 900), parameter("second", 900),
		          parameter("third", 900) };
	size_t in_turns = parameter("in_turns", 1);

	rig = rig_open();
	for (size_t line = 0, done = 0; left[0] + left[1] + left[2];) {
		if (left[line]) {
			left[line]--;
			lines[line]();
			if (++done % 100 == 0)
				finish();
		}
		if (in_turns || !left[line])
			line = (line + 1) % 3;
	}
	work_end();
}

static void keeps_event(void)
{
	cl_event event;

	rig_launch(&rig, NULL, &event);
}

static void releases_event(cl_event after)
{
	cl_event event;

	rig_launch(&rig, after, &event);
	CHECK(clReleaseEvent(event));
}

/* At exit, one line's commands have finished and are kept by their events. The other's wait. */
static void finished_and_pending(void)
{
	rig = rig_open();
	first();
	finish();

	int64_t before = host_bytes_in_use();

	for (size_t i = 1; i <= 10000; i++) {
		keeps_event();
		if (i % 100 == 0)
			finish();
	}
	fact("finished", host_bytes_in_use() - before);

	cl_event gate = session_user_event(&rig.session);

	before = host_bytes_in_use();
	for (size_t i = 0; i < 5000; i++)
		releases_event(i == 0 ? gate : NULL);
	fact("pending", host_bytes_in_use() - before);
}

static int64_t resident_bytes(void)
{
	char text[128] = "";
	FILE *file = fopen("/proc/self/statm", "r");

	if (!file || !fgets(text, sizeof text, file))
		abort();
	fclose(file);
	return strtoll(strchr(text, ' '), NULL, 10) * 4096;
}

/* Small buffers, or with events=1 finished events. Prints how the process grew with them. */
static void very_many(void)
{
	size_t count = parameter("count", 1000000);
	size_t events = parameter("events", 0);
	cl_event event;

	work_begin();
	show_layer();

	int64_t before = resident_bytes();

	for (size_t i = 0; i < count; i++) {
		if (events)
			CHECK(clEnqueueMarkerWithWaitList(rig.session.queue, 0, NULL, &event));
		else
			storage_make(16);
		if (events && i % 100 == 99)
			finish();
	}
	finish();
	fact("growth", resident_bytes() - before);
}

/* Each bit of `path` chooses one of two calls, so each path is a stack of its own. */
static void branch(size_t path, size_t depth, size_t bytes) /* NOLINT(misc-no-recursion) */
{
	if (!depth)
		storage_use(storage_make(bytes));
	else if (path & 1)
		branch(path / 2, depth - 1, bytes); /* NOLINT(bugprone-branch-clone) */
	else
		branch(path / 2, depth - 1, bytes);
}

static void last_line(void)
{
	for (size_t i = 0; i < 20; i++)
		used(4 * MIB);
}

static void many_sites(void)
{
	work_begin();
	for (size_t path = 0; path < 10000; path++) {
		branch(path, DEEP_FRAMES, 4 * KIB + path);
		if (path % 100 == 99)
			finish();
	}
	last_line();
}

/* Summed over all GPUs, since nvidia-smi may number them otherwise than OpenCL does. */
static int64_t nvidia_used_bytes(void)
{
	const char *query = "nvidia-smi --query-gpu=memory.used --format=csv,noheader,nounits";
	FILE *output = popen(query, "r"); /* NOLINT(cert-env33-c) */
	char line[64];
	int64_t mebibytes = 0;

	while (output && fgets(line, sizeof line, output))
		mebibytes += strtoll(line, NULL, 10);
	if (!output || pclose(output) != 0)
		abort();
	return mebibytes * (int64_t)MIB;
}

/* The driver takes the device's memory in pieces of 2 MiB, so these are multiples of that. */
static void on_nvidia(void)
{
	work_begin();

	int64_t before = nvidia_used_bytes();

	for (size_t i = 0; i < 16; i++)
		used((32 + 6 * i) * MIB);
	for (size_t i = 0; i < 10; i++)
		never_used();
	finish();
	fact("rise", nvidia_used_bytes() - before);
}

/* A driver gives each buffer the handle of the one before. One is large, long after the first. */
static void one_handle(void)
{
	cl_mem before = NULL;

	work_begin();
	for (size_t i = 0; i < 1500; i++) {
		cl_mem buffer = storage_make(i == 1200 ? 32 * MIB : 4 * KIB);

		if (i == 1200)
			fact("is_same", buffer == before);
		rig_set_buffer(&rig, buffer);
		rig_launch(&rig, NULL, NULL);
		finish();
		storage_release(before = buffer);
	}
	work_end();
}

/* Each of two queues keeps to a size of its own. The second has the last launch. */
static void two_sizes(void)
{
	work_begin();

	cl_command_queue queues[] = { rig.session.queue, session_queue(&rig.session, 0) };

	for (size_t i = 0; i < 2 * parameter("count", 1000); i++)
		CHECK(clEnqueueNDRangeKernel(queues[i % 2], rig.kernel, 1, NULL,
		                             &(size_t){ 1 + i % 2 }, NULL, 0, NULL, NULL));
	CHECK(clFinish(queues[1]));
	work_end();
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "sizes", sizes },
		{ "stream", stream },
		{ "peak", peak },
		{ "two-peaks", two_peaks },
		{ "unused", unused },
		{ "named", named },
		{ "pinned", pinned },
		{ "three-lines", three_lines },
		{ "finished-and-pending", finished_and_pending },
		{ "very-many", very_many },
		{ "many-sites", many_sites },
		{ "one-handle", one_handle },
		{ "two-sizes", two_sizes },
		{ "on-nvidia", on_nvidia },
	};

	return scenario_main(argc, argv, scenarios, ARRAY_LENGTH(scenarios));
}
