/* Plain loops of launches, for tests that need any healthy or any faulty program. */
#include "rig.h"

static bool is_due(size_t launch, size_t interval)
{
	return interval && launch % interval == 0;
}

/* Healthy as it stands; finish=0 never waits, and gated=1 holds it all behind a user event. */
static void launches(void)
{
	struct rig rig = rig_open();
	size_t count = parameter("count", 1000);
	cl_event gate = parameter("gated", 0) ? session_user_event(&rig.session) : NULL;
	size_t flush = parameter("flush", 0);
	size_t finish = gate ? 0 : parameter("finish", 100);

	rig_set_rounds(&rig, (cl_uint)parameter("rounds", 0));
	for (size_t i = 1; i <= count; i++) {
		rig_launch(&rig, i == 1 ? gate : NULL, NULL);
		if (is_due(i, flush))
			CHECK(clFlush(rig.session.queue));
		if (is_due(i, finish))
			CHECK(clFinish(rig.session.queue));
	}
	fact("enqueued", (int64_t)count);
	sleep_ms((unsigned)parameter("linger_ms", 0));
	if (gate)
		open_gate(gate);
	fact("launches_run", rig_launches_run(&rig));
	rig_close(&rig);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = { { "launches", launches } };

	return scenario_main(argc, argv, scenarios, ARRAY_LENGTH(scenarios));
}
