/* Processes that grow outside OpenCL, that fork, or that end abruptly; and a service. */
#include "work.h"

#include <clqmem.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define STEPS 1000

static void *tables(void)
{
	return host_array(96 * KIB, 1);
}

static void records(bool keeps)
{
	for (size_t i = 0; i < 32; i++) {
		void *record = host_array(1000, 1);

		if (!keeps)
			free(record);
	}
}

static void step(size_t number)
{
	rig_launch(&rig, NULL, NULL);
	finish();
	if (number % 50 == 0)
		show_layer();
}

/* The address comes from the slot that this program's own calls of malloc go through. */
static bool malloc_is_hooked(void)
{
	void *(*volatile allocate)(size_t) = malloc;
	Dl_info found;

	return dladdr((void *)allocate, &found) && strstr(found.dli_fname, "libclqmem");
}

static void heap(void)
{
	bool fixed = parameter("fixed", 0);

	work_begin();
	if (parameter("absurd", 0)) {
		void *volatile refused = malloc(0 - parameter("absurd", 0));

		free(refused);
	}
	for (size_t i = 0; i < STEPS; i++) {
		void *table = tables();

		records(!fixed);
		step(i);
		if (fixed)
			free(table);
	}
	fact("hooked", malloc_is_hooked());
	work_end();
}

static void mappings(void)
{
	work_begin();
	for (size_t i = 0; i < STEPS; i++) {
		if (mmap(NULL, 128 * KIB, PROT_READ | PROT_WRITE,
		         MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) == MAP_FAILED)
			abort();
		step(i);
	}
	work_end();
}

/* Its input is large, but comes early and then stays. */
static void loads_input(void)
{
	work_begin();
	for (size_t i = 0; i < STEPS; i++) {
		if (i < 200 && i % 25 == 0)
			host_array(16 * MIB, 1);
		step(i);
	}
	work_end();
}

/* Making a buffer needs none of the driver's threads. With calls=0 the child leaves OpenCL alone.
 */
static void forks(void)
{
	work_begin();

	pid_t child = fork();

	if (!child) {
		alarm(5);
		if (parameter("calls", 1))
			clCreateBuffer(rig.session.context, CL_MEM_READ_WRITE, 64, NULL, NULL);
		_exit(0);
	}
	fact("child", child);
	waitpid(child, NULL, 0);
	work_end();
}

static void ends_abruptly(void)
{
	work_begin();
	storage_use(storage_make(50 * MIB));
	for (size_t i = 0; i < 498; i++)
		rig_launch(&rig, NULL, NULL);
	finish();
	_exit(3);
}

static void *model(void)
{
	return clCreateBuffer(rig.session.context, CL_MEM_READ_WRITE, 4 * MIB, NULL, NULL);
}

static void *session(void)
{
	return clCreateBuffer(rig.session.context, CL_MEM_READ_WRITE, 64 * KIB, NULL, NULL);
}

/* Serves 100 requests for each line of its input. Each leaks a session. */
static void service(void)
{
	void *layers[10];
	int64_t served = 0;

	work_begin();
	for (size_t i = 0; i < ARRAY_LENGTH(layers); i++)
		layers[i] = model();
	for (char line[16]; fgets(line, sizeof line, stdin); fact("served", served)) {
		for (size_t i = 0; i < 100; i++, served++) {
			storage_use(layers[i % ARRAY_LENGTH(layers)]);
			storage_use(session());
			finish();
		}
	}
}

static void (*leaf)(void);
static cl_mem whole;
static cl_mem part;

/* Calls `leaf` from one of 2^depth stacks. */
static void descend(size_t path, size_t depth) /* NOLINT(misc-no-recursion) */
{
	if (!depth) {
		leaf();
		return;
	}
	if (path & 1) {
		descend(path >> 1, depth - 1);
		return;
	}
	descend(path >> 1, depth - 1);
}

static void make_whole(void)
{
	whole = storage_make(8 * KIB);
}

static void make_part(void)
{
	cl_int error;

	part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION,
	                         &(cl_buffer_region){ 0, KIB }, &error);
	CHECK(error);
}

static void retain_whole(void)
{
	CHECK(clRetainMemObject(whole));
	storage_release(whole);
}

/* Small names that are all alive at the peak, around one that is large. */
static void named_peak(void)
{
	void **small = handles(3000);
	void *large = storage_make(32 * MIB);
	char name[32];

	clqmem_name_buffer(large, "large");
	for (size_t i = 0; i < 3000; i++) {
		small[i] = storage_make(8 * KIB);
		snprintf(name, sizeof name, "tensor %zu", i);
		clqmem_name_buffer(small[i], name);
	}
	release_all(small, 3000);
	storage_release(large);
}

/* One buffer at a time, in ever new pairs of a stack and a name, a keeper or a retain. */
static void pairs(void)
{
	uint64_t draw = 1;
	char name[32];

	work_begin();
	named_peak();
	for (size_t i = parameter("turns", 0); i > 0; i--) {
		draw = hash_bytes(draw, &i, sizeof i);
		leaf = make_whole;
		descend(draw >> 8, 9);
		snprintf(name, sizeof name, "tensor %zu", (size_t)(draw >> 40) % 4000);
		clqmem_name_buffer(whole, name);
		leaf = retain_whole;
		descend(draw >> 18, 9);
		leaf = make_part;
		descend(draw >> 28, 9);
		storage_release(whole);
		storage_release(part);
	}
	show_layer();
	work_end();
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "heap", heap },
		{ "mappings", mappings },
		{ "loads-input", loads_input },
		{ "forks", forks },
		{ "ends-abruptly", ends_abruptly },
		{ "service", service },
		{ "pairs", pairs },
	};

	return scenario_main(argc, argv, scenarios, ARRAY_LENGTH(scenarios));
}
