#include "core/layer.h"

#include "core/log.h"
#include "heap/heap.h"
#include "monitor/monitor.h"

#include <unistd.h>

struct _cl_icd_dispatch next;
atomic_bool layer_switch;

static atomic_bool started;
static _Atomic pid_t failed_in;

void layer_fail(const char *reason)
{
	heap_stop();
	if (!atomic_exchange(&layer_switch, false))
		return;
	failed_in = getpid();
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

void layer_start(void)
{
	if (!layer_on() || atomic_exchange(&started, true))
		return;
	heap_start(layer_out_of_memory);
	monitor_start();
}

bool layer_started(void)
{
	return started;
}
