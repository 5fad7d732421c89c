#include "monitor/settle.h"

#include "heap/account.h"
#include "os/clock.h"
#include "os/process.h"

#define NAP_NS MILLISECOND_NS
/* No driver may be called now. But a compiler keeps allocating and a kernel does not, so threads
 * that run for QUIET_NS without such a rise are not compiling. */
#define RISE_BYTES (128 * KIB)
#define QUIET_NS (50 * MILLISECOND_NS)
#define PATIENCE_NS (2 * SECOND_NS)
/* For threads that get no processor. */
#define LONGEST_NS (5 * SECOND_NS)

struct moment {
	uint64_t wall_ns;
	uint64_t cpu_ns; /* of the threads but this one */
};

static struct moment now(void)
{
	return (struct moment){ clock_now_ns(),
		                excess(clock_process_cpu_ns(), clock_thread_cpu_ns()) };
}

/* The clock runs ahead on a busy machine, and processor time where there are many threads. */
static bool has_passed(uint64_t ns, struct moment from, struct moment to)
{
	return excess(to.wall_ns, from.wall_ns) >= ns && excess(to.cpu_ns, from.cpu_ns) >= ns;
}

static uint64_t working_bytes(void)
{
	return PEEK(heap_accounts[ACCOUNT_COMPILE].bytes) +
	       PEEK(heap_accounts[ACCOUNT_DRIVER].bytes);
}

bool settle_drivers(void)
{
	struct moment start = now();
	struct moment rise = start;
	uint64_t lowest_bytes = working_bytes();

	while (process_others_run()) {
		struct moment moment = now();
		uint64_t bytes = working_bytes();

		if (bytes >= lowest_bytes + RISE_BYTES) {
			rise = moment;
			lowest_bytes = bytes;
		}
		lowest_bytes = min_u64(lowest_bytes, bytes);
		if (has_passed(QUIET_NS, rise, moment))
			return true;
		if (has_passed(PATIENCE_NS, start, moment) ||
		    moment.wall_ns > start.wall_ns + LONGEST_NS)
			return rise.wall_ns == start.wall_ns;
		clock_sleep(NAP_NS);
	}
	return true;
}
