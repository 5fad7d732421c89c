/* Queues in numbers and shapes that no fixed table or in-order assumption would survive. */
#include "rig.h"

#include <semaphore.h>
#include <stdlib.h>

static sem_t go;

static void CL_CALLBACK wait_for_go(void *unused)
{
	(void)unused;
	sem_wait(&go);
}

static struct rig warm_rig(void)
{
	struct rig rig = rig_open();

	rig_launch(&rig, NULL, NULL);
	CHECK(clFinish(rig.session.queue));
	return rig;
}

static void release_all(cl_event *events, size_t count)
{
	while (count)
		CHECK(clReleaseEvent(events[--count]));
	free(events);
}

/* With `held`, the commands whose events are kept wait for a native kernel; a few others pass. */
static void out_of_order(void)
{
	struct rig rig = warm_rig();
	size_t count = parameter("count", 20000);
	cl_command_queue queue =
		session_queue(&rig.session, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
	cl_event *events = host_array(count * sizeof(cl_event), 0);
	cl_event slow = NULL;
	cl_event quick;

	sem_init(&go, 0, 0);
	if (parameter("held", 1))
		CHECK(clEnqueueNativeKernel(queue, wait_for_go, &count, sizeof count, 0, NULL, NULL,
		                            0, NULL, &slow));
	for (size_t i = 0; i < count; i++) {
		rig_launch_on(&rig, queue, slow, &events[i]);
		CHECK(clFlush(queue));
		if (i % 100 != 99)
			continue;
		rig_launch_on(&rig, queue, NULL, &quick);
		CHECK(clWaitForEvents(1, &quick));
		CHECK(clReleaseEvent(quick));
	}
	release_all(events, count);
	sem_post(&go);
	CHECK(clFinish(queue));
	CHECK(clReleaseCommandQueue(queue));
	rig_close(&rig);
}

static void forgets_one_gate(void)
{
	struct rig rig = warm_rig();
	cl_event forgotten = clCreateUserEvent(rig.session.context, NULL); /* the forgotten one */
	cl_event gates[20];

	for (size_t i = 0; i < ARRAY_LENGTH(gates); i++) {
		gates[i] = i == 15 ? forgotten : session_user_event(&rig.session);
		rig_launch(&rig, gates[i], NULL);
	}
	for (size_t i = 0; i < ARRAY_LENGTH(gates); i++)
		if (gates[i] != forgotten)
			open_gate(gates[i]);
	for (size_t i = 0; i < 1500; i++)
		rig_launch(&rig, NULL, NULL);
	open_gate(forgotten);
	CHECK(clFinish(rig.session.queue));
	rig_close(&rig);
}

static void shares_buffers(void)
{
	struct rig rig = warm_rig();
	cl_command_queue quick = session_queue(&rig.session, 0);
	cl_event gate = session_user_event(&rig.session);
	void *contents = host_array(2 * MIB, 1);

	rig_launch(&rig, gate, NULL);
	for (size_t i = 0; i < 50; i++) {
		cl_mem shared = session_buffer(&rig.session, 2 * MIB, contents);

		CHECK(clEnqueueCopyBuffer(rig.session.queue, shared, rig.buffer, 0, 0, 4, 0, NULL,
		                          NULL));
		CHECK(clEnqueueReadBuffer(quick, shared, CL_TRUE, 0, 4, contents, 0, NULL, NULL));
		CHECK(clReleaseMemObject(shared));
	}
	open_gate(gate);
	CHECK(clFinish(rig.session.queue));
	CHECK(clReleaseCommandQueue(quick));
	free(contents);
	rig_close(&rig);
}

/* Each queue gets `each` launches, and the first `more` besides. One wait covers them all. */
static void crowd(void)
{
	struct rig rig = warm_rig();
	size_t count = parameter("queues", 64);
	cl_command_queue *queues = host_array(count * sizeof(cl_command_queue), 0);
	cl_event *events = host_array(count * sizeof(cl_event), 0);

	for (size_t i = 0; i < count; i++) {
		cl_command_queue queue = session_queue(&rig.session, 0);

		queues[i] = queue;
		for (size_t left = parameter("each", 1) + (i ? 0 : parameter("more", 0)); left--;)
			rig_launch_on(&rig, queue, NULL, left ? NULL : &events[i]);
	}
	CHECK(clWaitForEvents((cl_uint)count, events));
	for (size_t i = 0; i < count; i++)
		CHECK(clReleaseCommandQueue(queues[i]));
	free(queues);
	release_all(events, count);
}

/* PoCL leaves blocks behind for each event in a wait list. */
static void long_wait_lists(void)
{
	struct rig rig = warm_rig();
	cl_event gates[500];

	for (size_t i = 0; i < ARRAY_LENGTH(gates); i++)
		gates[i] = session_user_event(&rig.session);

	int64_t before = heap_in_use();

	for (size_t i = 0; i < 100; i++)
		CHECK(clEnqueueBarrierWithWaitList(rig.session.queue, ARRAY_LENGTH(gates), gates,
		                                   NULL));
	fact("heap_growth", heap_in_use() - before);
	for (size_t i = 0; i < ARRAY_LENGTH(gates); i++)
		open_gate(gates[i]);
	CHECK(clFinish(rig.session.queue));
	rig_close(&rig);
}

/* The first queue drains while the host waits for the second. */
static void drains_unseen(void)
{
	struct rig rig = warm_rig();
	cl_command_queue other = session_queue(&rig.session, 0);
	cl_event gate = session_user_event(&rig.session);
	cl_event last;

	for (size_t i = 0; i < 1000; i++)
		rig_launch(&rig, i ? NULL : gate, i == 999 ? &last : NULL);
	for (size_t i = 0; i < 1100; i++)
		rig_launch_on(&rig, other, last, NULL);
	open_gate(gate);
	CHECK(clFinish(other));
}

/* Of a thousand like launches only the last is slow, and its buffer is released while it runs. */
static void pins_by_habit(void)
{
	static const char source[] = "kernel void late(uint rounds, volatile global uint *cells)"
				     "{ for (uint i = 0; i < rounds; i++) cells[0]++; }";
	struct rig rig = { .session = session_open(NULL) };
	cl_mem buffer = session_buffer(&rig.session, 16 * MIB, NULL);
	cl_event last_quick = NULL;
	cl_uint rounds = 0;
	cl_int error = CL_SUCCESS;

	rig.kernel = session_kernel(&rig.session, source, "late");
	CHECK(clSetKernelArg(rig.kernel, 0, sizeof rounds, &rounds));
	CHECK(clSetKernelArg(rig.kernel, 1, sizeof(cl_mem), &buffer));
	if (parameter("clone", 0))
		rig.kernel = clCloneKernel(rig.kernel, &error);
	CHECK(error);
	for (size_t i = 0; i < 1000; i++)
		rig_launch(&rig, NULL, i == 999 ? &last_quick : NULL);
	rounds = 1000000000;
	CHECK(clSetKernelArg(rig.kernel, 0, sizeof rounds, &rounds));
	rig_launch(&rig, NULL, NULL);
	CHECK(clWaitForEvents(1, &last_quick));
	CHECK(clReleaseMemObject(buffer));
	CHECK(clFinish(rig.session.queue));
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "out-of-order", out_of_order },       { "forgets-one-gate", forgets_one_gate },
		{ "shares-buffers", shares_buffers },   { "crowd", crowd },
		{ "long-wait-lists", long_wait_lists }, { "drains-unseen", drains_unseen },
		{ "pins-by-habit", pins_by_habit },
	};

	return scenario_main(argc, argv, scenarios, ARRAY_LENGTH(scenarios));
}
