/* Workloads whose unit should cost the same whatever `size` is. */
#include "rig.h"
#include "stopwatch.h"

#define BATCH 256

/* A unit is a user event that is made, waited for by a launch and set, beside `size` queues. */
static void user_events(void)
{
	struct rig rig = rig_open();
	size_t units = parameter("units", 1);

	for (size_t left = parameter("size", 1); left > 0; left--) {
		cl_command_queue queue = session_queue(&rig.session, 0);

		rig_launch_on(&rig, queue, NULL, NULL);
		CHECK(clFinish(queue));
	}
	stopwatch_start();
	for (size_t i = 1; i <= units; i++) {
		cl_event gate = session_user_event(&rig.session);

		rig_launch(&rig, gate, NULL);
		open_gate(gate);
		if (i % BATCH == 0 || i == units)
			CHECK(clFinish(rig.session.queue));
	}
	stopwatch_stop();
}

/* A unit asks for the reference count of the first, middle or last of `size` pending launches. */
static void references(void)
{
	struct rig rig = rig_open();
	cl_event gate = session_user_event(&rig.session);
	size_t units = parameter("units", 1);
	cl_event events[3];
	cl_uint count;

	rig_launch(&rig, gate, &events[0]);
	for (size_t half = 1; half < ARRAY_LENGTH(events); half++) {
		for (size_t left = parameter("size", 1) / 2; left > 1; left--)
			rig_launch(&rig, NULL, NULL);
		rig_launch(&rig, NULL, &events[half]);
	}
	stopwatch_start();
	for (size_t i = 0; i < units; i++)
		CHECK(clGetEventInfo(events[i % ARRAY_LENGTH(events)], CL_EVENT_REFERENCE_COUNT,
		                     sizeof count, &count, NULL));
	stopwatch_stop();
	open_gate(gate);
	CHECK(clFinish(rig.session.queue));
	for (size_t i = 0; i < ARRAY_LENGTH(events); i++)
		CHECK(clReleaseEvent(events[i]));
	rig_close(&rig);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = { { "user_events", user_events },
		                                     { "references", references } };

	return scenario_main(argc, argv, scenarios, ARRAY_LENGTH(scenarios));
}
