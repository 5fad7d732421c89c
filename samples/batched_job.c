#include "options.h"
#include "session.h"

#include <clqmem.h>
#include <stdio.h>
#include <stdlib.h>

#define FRAME_SAMPLES 256
#define BATCHES_PER_WAIT 64

static const struct sample sample = {
	.about = "Finds the pitch of each frame of a recording: upload a batch, correlate, pick\n"
		 "the peak, download. It checks the result. It never waits, so the whole job is\n"
		 "queued at once. The corrected form waits every 64 batches. Both name their\n"
		 "queue and mark their phases with clqmem.h.",
	.count_means = "frames",
	.count = 40000,
	.batch_means = "frames in a batch",
	.batch = 4,
};

/* The pitch period is the shortest lag, from 16 to 79, at which a frame differs least from itself.
 */
static const char source[] =
	"kernel void correlate(global const short *frames, global uint *differences)\n"
	"{\n"
	"	global const short *frame = frames + get_global_id(0) / 64 * 256;\n"
	"	uint lag = 16 + get_global_id(0) % 64, sum = 0;\n"
	"	for (uint i = 0; i < 256 - 80; i++)\n"
	"		sum += abs(frame[i] - frame[i + lag]);\n"
	"	differences[get_global_id(0)] = sum;\n"
	"}\n"
	"kernel void pick_peak(global const uint *differences, global uint *periods)\n"
	"{\n"
	"	global const uint *mine = differences + get_global_id(0) * 64;\n"
	"	uint best = 0;\n"
	"	for (uint i = 1; i < 64; i++)\n"
	"		best = mine[i] < mine[best] ? i : best;\n"
	"	periods[get_global_id(0)] = 16 + best;\n"
	"}\n";

#define SHORTEST_LAG 16
#define LAGS 64

struct pipeline {
	struct session session;
	cl_mem frames;
	cl_mem differences;
	cl_mem periods;
	cl_kernel correlate;
	cl_kernel pick_peak;
};

static size_t true_period(size_t frame)
{
	return SHORTEST_LAG + frame * 37 % LAGS;
}

/* A sawtooth whose period changes from frame to frame. */
static cl_short *synthesize(size_t frames)
{
	cl_short *recording = host_array(frames * FRAME_SAMPLES * sizeof *recording, 0);

	for (size_t i = 0; i < frames * FRAME_SAMPLES; i++)
		recording[i] = (cl_short)(i % true_period(i / FRAME_SAMPLES) * 300);
	return recording;
}

static cl_kernel stage(const struct session *session, const char *name, cl_mem in, cl_mem out)
{
	cl_kernel kernel = session_kernel(session, source, name);

	CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &in));
	CHECK(clSetKernelArg(kernel, 1, sizeof(cl_mem), &out));
	return kernel;
}

static struct pipeline pipeline_open(const char *device, size_t batch)
{
	struct pipeline line = { .session = session_open(device) };

	clqmem_name_queue(line.session.queue, "pitch");
	clqmem_phase("set up");
	line.frames = session_buffer(&line.session, batch * FRAME_SAMPLES * sizeof(cl_short), NULL);
	line.differences = session_buffer(&line.session, batch * LAGS * sizeof(cl_uint), NULL);
	line.periods = session_buffer(&line.session, batch * sizeof(cl_uint), NULL);
	line.correlate = stage(&line.session, "correlate", line.frames, line.differences);
	line.pick_peak = stage(&line.session, "pick_peak", line.differences, line.periods);
	return line;
}

static void pipeline_close(struct pipeline *line)
{
	CHECK(clReleaseKernel(line->correlate));
	CHECK(clReleaseKernel(line->pick_peak));
	CHECK(clReleaseMemObject(line->frames));
	CHECK(clReleaseMemObject(line->differences));
	CHECK(clReleaseMemObject(line->periods));
	session_close(&line->session);
}

static void enqueue_batch(const struct pipeline *line, size_t frames, const cl_short *samples,
                          cl_uint *periods)
{
	cl_command_queue queue = line->session.queue;
	size_t pairs = frames * LAGS;

	CHECK(clEnqueueWriteBuffer(queue, line->frames, CL_FALSE, 0,
	                           frames * FRAME_SAMPLES * sizeof *samples, samples, 0, NULL,
	                           NULL));
	CHECK(clEnqueueNDRangeKernel(queue, line->correlate, 1, NULL, &pairs, NULL, 0, NULL, NULL));
	CHECK(clEnqueueNDRangeKernel(queue, line->pick_peak, 1, NULL, &frames, NULL, 0, NULL,
	                             NULL));
	CHECK(clEnqueueReadBuffer(queue, line->periods, CL_FALSE, 0, frames * sizeof *periods,
	                          periods, 0, NULL, NULL));
}

int main(int argc, char **argv)
{
	struct options options = options_parse(argc, argv, &sample);
	struct pipeline line = pipeline_open(options.device, options.batch);
	cl_short *recording = synthesize(options.count);
	cl_uint *periods = host_array(options.count * sizeof *periods, 0);
	size_t batches = 0;
	size_t wrong = 0;

	clqmem_phase("analyse");
	for (size_t done = 0; done < options.count; done += options.batch) {
		size_t left = options.count - done;

		enqueue_batch(&line, left < options.batch ? left : options.batch,
		              recording + done * FRAME_SAMPLES, periods + done);
		batches++;
		if (options.fixed && batches % BATCHES_PER_WAIT == 0)
			CHECK(clFinish(line.session.queue));
	}
	CHECK(clFinish(line.session.queue));

	clqmem_phase("check");
	for (size_t i = 0; i < options.count; i++)
		wrong += periods[i] != true_period(i);
	printf("%zu frames in %zu batches\n", options.count, batches);

	free(periods);
	free(recording);
	pipeline_close(&line);
	return options_verdict(&options, wrong == 0);
}
