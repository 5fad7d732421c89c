#include "core/layer.h"

#include "core/beacon.h"
#include "core/log.h"
#include "os/atomic.h"

#include <unistd.h>

struct _cl_icd_dispatch next;
atomic_bool layer_switch;
atomic_bool layer_measuring;

static atomic_bool started;
static _Atomic pid_t failed_in;

bool layer_stop(void)
{
	layer_measuring = false;
	return atomic_exchange(&layer_switch, false);
}

void layer_fail(const char *reason)
{
	if (!layer_stop())
		return;
	failed_in = getpid();
	/* Queues go unseen from here on, so the command must not take them all for released. */
	beacon->open_queues = INT64_MAX;
	log_line("profiling is off from here on: %s", reason);
}

bool layer_claim_clean_up(void)
{
	return PEEK(failed_in) && atomic_exchange(&failed_in, 0) == getpid();
}

void layer_out_of_memory(void)
{
	layer_fail("there is no memory for clqmem's own tables");
}

bool layer_start(void)
{
	if (!layer_on() || atomic_exchange(&started, true))
		return false;
	beacon_take();
	layer_measuring = true;
	return true;
}

bool layer_started(void)
{
	return started;
}
