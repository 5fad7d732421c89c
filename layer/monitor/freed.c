#include "monitor/freed.h"

#include "heap/heap.h"
#include "os/clock.h"
#include "os/heaps.h"

#include <malloc.h>
#include <signal.h>

/* mallinfo2 walks every free chunk under the allocator's locks, which takes seconds in a large and
 * fragmented heap. Only the heap's size limits their number, so a larger one is not asked. */
#define WALKED_BYTES (32 * MIB)
/* Looking gets this small a part of the time. */
#define DUTY 1000

static atomic_bool may_be_locked;

/* A handler runs with its signal blocked. It may have interrupted malloc, whose lock is then held
 * for good. */
void freed_note_exit(void)
{
	struct sigaction action;
	sigset_t blocked;

	pthread_sigmask(SIG_BLOCK, NULL, &blocked);
	for (int number = 1; number < NSIG; number++)
		if (sigismember(&blocked, number) == 1 && sigaction(number, NULL, &action) == 0 &&
		    action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN)
			may_be_locked = true;
}

static struct freed ask(const struct process_usage *usage)
{
	uint64_t bytes = excess(usage->rss_bytes, usage->file_bytes);

	if (!usage->rss_bytes || bytes > WALKED_BYTES || may_be_locked)
		bytes = heaps_bytes();
	/* What commands hold is in use, and so has no free chunks in it. */
	if (may_be_locked ||
	    excess(bytes, PEEK(heap_accounts[ACCOUNT_COMMANDS].bytes)) > WALKED_BYTES)
		return (struct freed){ bytes, true };
	return (struct freed){ mallinfo2().fordblks, false };
}

struct freed freed_now(const struct process_usage *usage, bool is_final)
{
	static uint64_t due_ns;
	static struct freed then;
	static uint64_t driver_bytes;
	uint64_t start_ns = clock_now_ns();

	if (start_ns >= due_ns || is_final) {
		uint64_t start_cpu_ns = clock_thread_cpu_ns();

		then = ask(usage);
		driver_bytes = heap_total_bytes();
		due_ns = start_ns + DUTY * (clock_thread_cpu_ns() - start_cpu_ns);
	}
	if (then.unknown)
		return then;
	/* Since then, what the drivers took may have come out of it, and what they freed is in it.
	 */
	return (struct freed){ excess(then.bytes + driver_bytes, heap_total_bytes()), false };
}
