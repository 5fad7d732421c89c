/* Never waits, and enqueues through one helper from two callers, one three times as busy. */
#include "rig.h"

#define OWN_FRAME __attribute__((noinline))

static volatile int steps; /* counting after each call keeps it from being a tail call */

static OWN_FRAME void helper(const struct rig *rig)
{
	CHECK(clEnqueueNDRangeKernel(rig->session.queue, rig->kernel, 1, NULL, &one_item, NULL, 0,
	                             NULL, NULL));
}

static OWN_FRAME void busy_caller(const struct rig *rig)
{
	helper(rig); /* the busy call */
	steps += 1;
}

static OWN_FRAME void rare_caller(const struct rig *rig)
{
	helper(rig);
	steps += 2;
}

int main(void)
{
	struct rig rig = rig_open();

	for (int i = 0; i < 40000; i++) {
		if (i % 4 == 0)
			rare_caller(&rig);
		else
			busy_caller(&rig);
	}
	CHECK(clFinish(rig.session.queue));
	rig_close(&rig);
	return 0;
}
