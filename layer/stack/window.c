#include "stack/window.h"

#include "os/probe.h"

#include <pthread.h>
#include <sys/auxv.h>

/* Nothing else is mapped this near to the top of the main thread's stack. */
#define MAIN_STACK_BYTES (8 * MIB - 256 * KIB)
/* glibc's record of a thread is at least this long, and starts this near to its stack's end. */
#define THREAD_RECORD_BYTES 1792
#define THREAD_RECORD_DEPTH (16 * KIB)

/* From a frame between these, all up to `top` is mapped while the thread lives. */
static FAST_THREAD_LOCAL struct {
	uintptr_t low;
	uintptr_t top;
} own;

/* pthread_getattr_np would allocate, and open a file. But a thread's record lies at the end of its
 * stack and holds that stack's start and size side by side, so the pair is known by its sum. The
 * main thread's has none, and the kernel puts its random bytes above that thread's frames. */
static SELDOM __attribute__((no_sanitize("address", "thread"))) void find_own_stack(void)
{
	uintptr_t self = (uintptr_t)pthread_self();
	const uintptr_t *words = (const uintptr_t *)self; /* NOLINT(performance-no-int-to-ptr) */
	uintptr_t top = getauxval(AT_RANDOM);
	uintptr_t low = top - MAIN_STACK_BYTES;

	for (size_t i = 0; i + 1 < THREAD_RECORD_BYTES / sizeof *words; i++) {
		uintptr_t depth = words[i] + words[i + 1] - self;

		if (words[i] && words[i] < self && words[i + 1] < words[i] &&
		    depth >= THREAD_RECORD_BYTES && depth < THREAD_RECORD_DEPTH) {
			low = words[i];
			top = self;
			break;
		}
	}
	own.low = low;
	own.top = top;
}

static struct window between(uintptr_t start, uintptr_t end)
{
	return (struct window){ start, excess(end - start, sizeof(uintptr_t) - 1) };
}

static uintptr_t page_of(uintptr_t address)
{
	return address & ~(SMALLEST_PAGE_BYTES - 1);
}

bool window_is_own(uintptr_t address)
{
	if (!own.top)
		find_own_stack();
	return address >= own.low && address <= own.top - sizeof(uintptr_t);
}

struct window window_from(uintptr_t frame)
{
	return between(frame,
	               window_is_own(frame) ? own.top : page_of(frame) + SMALLEST_PAGE_BYTES);
}

struct window window_at(uintptr_t address)
{
	if (!probe_readable((const void *)address)) /* NOLINT(performance-no-int-to-ptr) */
		return (struct window){ 0 };
	return between(page_of(address),
	               page_of(address + sizeof(uintptr_t) - 1) + SMALLEST_PAGE_BYTES);
}
