/* Programs with small stacks, large thread-local variables, or a heap full of holes. */
#include "rig.h"

#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#define LAUNCHES 2000
#define STACK_BYTES (256 * KIB)
#define PAINT 0x5a

#ifdef THREAD_LOCAL_BYTES
_Thread_local char thread_locals[THREAD_LOCAL_BYTES];
#endif

static struct rig rig;
static atomic_int heap_walks;

/* The program exports this, so that it takes the C library's place and counts the layer's calls. */
struct mallinfo2 mallinfo2(void)
{
	heap_walks++;
	return (struct mallinfo2){ 0 };
}

static void work(void)
{
	cl_event gate = session_user_event(&rig.session);

	for (int i = 0; i < LAUNCHES; i++) {
		cl_mem scratch = session_buffer(&rig.session, 64 * KIB, NULL);

		rig_launch(&rig, i == 0 ? gate : NULL, NULL);
		if (i % 10 == 0)
			CHECK(clEnqueueCopyBuffer(rig.session.queue, rig.buffer, scratch, 0, 0, 4,
			                          0, NULL, NULL));
		CHECK(clReleaseMemObject(scratch));
	}
	open_gate(gate);
	CHECK(clFinish(rig.session.queue));
}

static void default_stack(void)
{
	pthread_attr_t attributes;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes,
	                          max_u64(parameter("kib", 0) * KIB, (uint64_t)PTHREAD_STACK_MIN));
	CHECK(pthread_setattr_default_np(&attributes));
	rig = rig_open();
	work();
	fact("launches_run", rig_launches_run(&rig));
}

/* Works as a coroutine on a painted stack, and says how much of the paint is gone. */
static void stack_use(void)
{
	static char stack[STACK_BYTES];
	static ucontext_t coroutine;
	static ucontext_t caller;

	rig = rig_open();
	memset(stack, PAINT, sizeof stack);
	getcontext(&coroutine);
	coroutine.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof stack };
	coroutine.uc_link = &caller;
	makecontext(&coroutine, work, 0);
	swapcontext(&caller, &coroutine);

	size_t untouched = 0;

	while (stack[untouched] == PAINT)
		untouched++;
	fact("stack_bytes", (int64_t)(sizeof stack - untouched));
}

static void *make_holes(void *unused)
{
	size_t count = parameter("mib", 0) * MIB / 256;
	void **blocks = calloc(count + 1, sizeof *blocks);

	for (size_t i = 0; blocks && i < count; i++)
		blocks[i] = calloc(1, 240);
	for (size_t i = 0; blocks && i < count; i += 2)
		free(blocks[i]);
	free(blocks);
	return unused;
}

static void holes(void)
{
	pthread_t thread;

	if (parameter("on_thread", 0)) {
		CHECK(pthread_create(&thread, NULL, make_holes, NULL));
		pthread_join(thread, NULL);
	} else {
		make_holes(NULL);
	}
	rig = rig_open();
	work();
	fact("heap_walks", heap_walks);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "default-stack", default_stack },
		{ "stack-use", stack_use },
		{ "holes", holes },
	};

	return scenario_main(argc, argv, scenarios, ARRAY_LENGTH(scenarios));
}
