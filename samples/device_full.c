#include "job.h"

#include <clqmem.h>
#include <stdio.h>
#include <stdlib.h>

#define TILE_BYTES (4 << 20)

static const struct sample sample = {
	.about = "Keeps a 4 MiB buffer on the device for each tile until all are done, so it runs\n"
		 "out of memory on a small device: try clqmem run --device-memory 32M. The\n"
		 "corrected form waits after each batch, and releases its tiles.",
	.count_means = "tiles",
	.count = 12,
	.batch_means = "tiles on the device at once, with --fixed",
	.batch = 2,
};

/* NULL if the device is full. */
static cl_mem start_tile(const struct job *job)
{
	cl_command_queue queue = job->session.queue;
	cl_int status;
	cl_mem tile = clCreateBuffer(job->session.context, 0, TILE_BYTES, NULL, &status);

	if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE)
		return NULL;
	CHECK(status);
	clqmem_name_buffer(tile, "tiles");
	/* The count of launches travels through the tile and back. */
	CHECK(clEnqueueCopyBuffer(queue, job->buffer, tile, 0, 0, SPIN_BUFFER_BYTES, 0, NULL,
	                          NULL));
	CHECK(clSetKernelArg(job->kernel, 0, sizeof(cl_mem), &tile));
	CHECK(clEnqueueNDRangeKernel(queue, job->kernel, 1, NULL, &one_item, NULL, 0, NULL, NULL));
	CHECK(clEnqueueCopyBuffer(queue, tile, job->buffer, 0, 0, SPIN_BUFFER_BYTES, 0, NULL,
	                          NULL));
	return tile;
}

/* Gives how many of the tiles there was room for. */
static size_t run_batch(const struct job *job, size_t count)
{
	cl_mem *tiles = host_array(count * sizeof *tiles, 0);
	size_t started = 0;

	while (started < count && (tiles[started] = start_tile(job)))
		started++;
	CHECK(clFinish(job->session.queue));
	for (size_t i = 0; i < started; i++)
		CHECK(clReleaseMemObject(tiles[i]));
	free(tiles);
	return started;
}

int main(int argc, char **argv)
{
	struct job job = job_open(argc, argv, &sample, 1);
	size_t count = job.options.count;
	size_t batch = job.options.fixed ? job.options.batch : count;

	for (size_t done = 0; done < count; done += batch) {
		size_t wanted = batch < count - done ? batch : count - done;
		size_t ran = run_batch(&job, wanted);

		if (ran < wanted) {
			fprintf(stderr, "the device has no room for tile %zu\n", done + ran + 1);
			return 1;
		}
	}
	return job_close(&job, count);
}
