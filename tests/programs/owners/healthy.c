/* Correct programs whose memory rises for a while, as a leak's does. With tidy=0 they leave what
 * they still have to the end of the process, as many programs do. */
#include "work.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define THREADS 6

static bool tidy;

static void begin(void)
{
	work_begin();
	tidy = parameter("tidy", 1);
}

static void end(void **storage, size_t count)
{
	finish();
	show_layer();
	if (!tidy)
		return;
	release_all(storage, count);
	work_end();
}

/* Made, and prepared by a launch. */
static void *load(size_t bytes)
{
	void *storage = storage_make(bytes);

	storage_use(storage);
	finish();
	return storage;
}

static void **load_all(size_t count, size_t bytes)
{
	void **loaded = handles(count);

	for (size_t i = 0; i < count; i++)
		loaded[i] = load(bytes);
	show_layer();
	return loaded;
}

static void use_all(void **storage, size_t count)
{
	for (size_t i = 0; i < count; i++)
		storage_use(storage[i]);
	finish();
}

/* One pass over them is the least that shows them to be needed. */
static void weights(void)
{
	begin();

	void **layers = load_all(40, 8 * MIB);

	use_all(layers, 40);
	end(layers, 40);
}

/* Filled before any work, and drawn from at its top only. */
static void pool(void)
{
	void **buffers = handles(200);

	begin();
	for (size_t i = 0; i < 200; i++)
		buffers[i] = storage_make(MIB);
	show_layer();
	for (size_t i = 0; i < 300; i++)
		use_all(&buffers[196], 4);
	end(buffers, 200);
}

/* The latest frames, which are never looked at again. */
static void ring(void)
{
	size_t size = parameter("size", 100);
	size_t steps = parameter("steps", 400);
	void **frames = handles(size);

	begin();
	for (size_t i = 0; i < steps; i++) {
		if (frames[i % size])
			storage_release(frames[i % size]);
		frames[i % size] = load(128 * MIB / size);
		if (i == size)
			show_layer();
	}
	end(frames, size);
}

/* A key has one slot, so the cache fills ever more slowly and evicts from the start. */
static void cache(void)
{
	void **entries = handles(128);
	uint64_t keys[128] = { 0 };
	uint64_t state = 1;

	begin();
	for (size_t i = 0; i < 1000; i++) {
		state = state * 6364136223846793005U + 1442695040888963407U;

		uint64_t key = 1 + (state >> 33) % parameter("keys", 512);
		size_t slot = key % 128;

		if (keys[slot] != key && entries[slot])
			storage_release(entries[slot]);
		if (keys[slot] != key)
			entries[slot] = load(MIB);
		keys[slot] = key;
		use_all(&entries[slot], 1);
	}
	end(entries, 128);
}

static void reallocation(void)
{
	void **array = handles(1);

	begin();
	*array = load(4 * MIB);
	for (size_t bytes = 8 * MIB; bytes <= 96 * MIB; bytes += 4 * MIB) {
		cl_mem larger = storage_make(bytes);

		CHECK(clEnqueueCopyBuffer(rig.session.queue, *array, larger, 0, 0, 4 * KIB, 0, NULL,
		                          NULL));
		storage_release(*array);
		*array = larger;
		use_all(array, 1);
	}
	end(array, 1);
}

/* Each step makes its output, and waits for the step before. */
static void double_buffering(void)
{
	void **pair = handles(2);
	cl_event done[2] = { NULL, NULL };

	begin();
	for (size_t i = 0; i < 60; i++) {
		if (done[i % 2]) {
			CHECK(clWaitForEvents(1, &done[i % 2]));
			CHECK(clReleaseEvent(done[i % 2]));
			storage_release(pair[i % 2]);
		}
		pair[i % 2] = storage_make(40 * MIB);
		rig_set_buffer(&rig, pair[i % 2]);
		rig_launch(&rig, NULL, &done[i % 2]);
	}
	CHECK(clReleaseEvent(done[0]));
	CHECK(clReleaseEvent(done[1]));
	end(pair, 2);
}

static void results_read_at_the_end(void)
{
	begin();

	void **results = load_all(1500, 64 * KIB);

	for (size_t i = 0; i < 1500; i++)
		read_back(results[i]);
	end(results, 1500);
}

/* Training: each pass keeps its activations, and then uses and releases them from the last. */
static void backward_passes(void)
{
	begin();
	for (size_t pass = 0; pass < 4; pass++) {
		void **activations = load_all(24, 4 * MIB);

		for (size_t i = 24; i-- > 0;) {
			use_all(&activations[i], 1);
			storage_release(activations[i]);
		}
		free(activations);
	}
	end(NULL, 0);
}

/* All of a batch's inputs are needed until its one wait. */
static void batches(void)
{
	begin();
	for (size_t batch = 0; batch < 4; batch++) {
		void **inputs = handles(24);

		for (size_t i = 0; i < 24; i++) {
			inputs[i] = storage_make(4 * MIB);
			storage_use(inputs[i]);
		}
		release_all(inputs, 24);
	}
	end(NULL, 0);
}

/* One buffer, cut into a view for each layer as the layers are set up. */
static void arena(void)
{
	void **views = handles(65);

	begin();
	views[64] = storage_make(128 * MIB);
	for (size_t i = 0; i < 64; i++) {
		const cl_buffer_region region = { 2 * MIB * i, 2 * MIB };

		views[i] = clCreateSubBuffer(views[64], 0, CL_BUFFER_CREATE_TYPE_REGION, &region,
		                             NULL);
		use_all(&views[i], 1);
	}
	use_all(views, 64);
	end(views, 65);
}

struct worker {
	struct rig rig;
	pthread_t thread;
};

static void *work(void *argument)
{
	const struct worker *worker = argument;

	for (size_t i = 0; i < 20; i++) {
		rig_launch(&worker->rig, NULL, NULL);
		CHECK(clFinish(worker->rig.session.queue));
	}
	return NULL;
}

/* Each worker is set up and tried in turn; then all run. */
static void scratch_for_each_thread(void)
{
	struct worker workers[THREADS];
	void **scratch = handles(THREADS);

	begin();

	cl_program program = session_program(&rig.session, spin_source);

	for (size_t i = 0; i < THREADS; i++) {
		struct rig *own = &workers[i].rig;

		own->session.queue = session_queue(&rig.session, 0);
		own->kernel = clCreateKernel(program, "spin", NULL);
		scratch[i] = storage_make(24 * MIB);
		rig_set_buffer(own, scratch[i]);
		rig_set_rounds(own, 0);
		work(&workers[i]);
	}
	for (size_t i = 0; i < THREADS; i++)
		CHECK(pthread_create(&workers[i].thread, NULL, work, &workers[i]));
	for (size_t i = 0; i < THREADS; i++)
		CHECK(pthread_join(workers[i].thread, NULL));
	end(scratch, THREADS);
}

/* Each candidate is built, gets a workspace, is tried and is dropped. */
static void autotuning(void)
{
	begin();
	for (size_t i = 0; i < parameter("count", 100); i++) {
		char source[128];
		struct rig trial = rig;
		cl_mem workspace = storage_make(16 * MIB);

		snprintf(source, sizeof source, "kernel void spin(global uint *n) { *n += %zu; }",
		         i);
		trial.kernel = session_kernel(&rig.session, source, "spin");
		rig_set_buffer(&trial, workspace);
		rig_launch(&trial, NULL, NULL);
		finish();
		CHECK(clReleaseKernel(trial.kernel));
		storage_release(workspace);
	}
	end(NULL, 0);
}

/* Each layer of a network builds the same source for itself, and keeps program and kernel. */
static void program_for_each_layer(void)
{
	struct rig layers[80];
	cl_program programs[ARRAY_LENGTH(layers)];

	begin();
	for (size_t pass = 0; pass < 3; pass++) {
		for (size_t i = 0; i < ARRAY_LENGTH(layers); i++) {
			if (!pass) {
				programs[i] = session_program(&rig.session, spin_source);
				layers[i] = rig;
				layers[i].kernel = clCreateKernel(programs[i], "spin", NULL);
				rig_set_buffer(&layers[i], rig.buffer);
				rig_set_rounds(&layers[i], 0);
			}
			rig_launch(&layers[i], NULL, NULL);
			finish();
		}
	}
	for (size_t i = 0; tidy && i < ARRAY_LENGTH(layers); i++) {
		CHECK(clReleaseKernel(layers[i].kernel));
		CHECK(clReleaseProgram(programs[i]));
	}
	end(NULL, 0);
}

/* 100 MiB comes in many steps, and all of it goes again. */
static void rises_and_falls(void)
{
	void **pieces = handles(25);

	begin();
	for (size_t i = 0; i < 25; i++) {
		pieces[i] = load(4 * MIB);
		show_layer();
	}
	use_all(pieces, 25);
	release_all(pieces, 25);
	for (size_t i = 0; i < 25; i++) {
		storage_release(load(4 * MIB));
		show_layer();
	}
	end(NULL, 0);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "weights", weights },
		{ "pool", pool },
		{ "ring", ring },
		{ "cache", cache },
		{ "reallocation", reallocation },
		{ "double-buffering", double_buffering },
		{ "results-read-at-the-end", results_read_at_the_end },
		{ "backward-passes", backward_passes },
		{ "batches", batches },
		{ "arena", arena },
		{ "scratch-for-each-thread", scratch_for_each_thread },
		{ "autotuning", autotuning },
		{ "program-for-each-layer", program_for_each_layer },
		{ "rises-and-falls", rises_and_falls },
	};

	return scenario_main(argc, argv, scenarios, ARRAY_LENGTH(scenarios));
}
