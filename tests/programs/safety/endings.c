/* The ways in which a process ends, forks or replaces itself while it has OpenCL work. */
#include "rig.h"

#include <clqmem.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define LAUNCHES 300
#define CHOSEN_STATUS 7

static struct rig rig;
static atomic_bool stopping;

static void launch_batch(cl_event after)
{
	for (int i = 0; i < LAUNCHES; i++)
		rig_launch(&rig, i == 0 ? after : NULL, NULL);
}

static void work(void)
{
	launch_batch(NULL);
	fact("launches_run", rig_launches_run(&rig));
}

static void open_and_work(void)
{
	rig = rig_open();
	work();
}

static void exit_blocked(void)
{
	open_and_work();
	launch_batch(session_user_event(&rig.session));
	exit(CHOSEN_STATUS);
}

static void exit_running(void)
{
	open_and_work();
	rig_set_rounds(&rig, 1000000);
	launch_batch(NULL);
	exit(CHOSEN_STATUS);
}

static void exit_at_once(void)
{
	open_and_work();
	sleep_ms((unsigned)parameter("linger_ms", 0));
	_exit(CHOSEN_STATUS);
}

static void exec_listing(void)
{
	open_and_work();
	execlp("ls", "ls", "/proc/self/fd", NULL);
	abort();
}

static void *exit_here(void *unused)
{
	(void)unused;
	exit(CHOSEN_STATUS);
}

static void *keep_launching(void *unused)
{
	while (!stopping) {
		launch_batch(NULL);
		CHECK(clFinish(rig.session.queue));
	}
	return unused;
}

static pthread_t start_thread(void *(*function)(void *))
{
	pthread_t thread;

	CHECK(pthread_create(&thread, NULL, function, NULL));
	return thread;
}

static void exit_from_thread(void)
{
	open_and_work();
	pthread_join(start_thread(exit_here), NULL);
}

static void exit_amid_enqueues(void)
{
	open_and_work();
	start_thread(keep_launching);
	start_thread(keep_launching);
	sleep_ms(5);
	exit(CHOSEN_STATUS);
}

static void exit_on_signal(int signal_number)
{
	(void)signal_number;
	exit(CHOSEN_STATUS); /* NOLINT(bugprone-signal-handler,cert-sig30-c): programs do */
}

/* With busy=1 the signal lands anywhere in an enqueue. */
static void exit_from_handler(void)
{
	struct itimerval soon = { .it_value.tv_usec = (long)parameter("after_us", 1000) };

	open_and_work();
	signal(SIGALRM, exit_on_signal);
	setitimer(ITIMER_REAL, &soon, NULL);
	while (parameter("busy", 0))
		work();
	for (;;)
		pause();
}

static ssize_t raise_alarm(void *cookie, const char *text, size_t length)
{
	(void)cookie;
	(void)text;
	raise(SIGALRM);
	return (ssize_t)length;
}

/* malloc_stats writes to stderr while it holds malloc's lock. */
static void exit_inside_malloc(void)
{
	open_and_work();
	signal(SIGALRM, exit_on_signal);
	stderr = fopencookie(NULL, "w", (cookie_io_functions_t){ .write = raise_alarm });
	setvbuf(stderr, NULL, _IONBF, 0);
	malloc_stats();
}

/* The layer reads a queue's new name while it holds that queue's lock. */
static void exit_inside_layer(void)
{
	char *unreadable = mmap(NULL, KIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	open_and_work();
	if (parameter("in_handler", 0))
		atexit(work);
	signal(SIGSEGV, exit_on_signal);
	clqmem_name_queue(rig.session.queue, unreadable);
}

/* The process ends only when its last thread does. */
static void main_thread_leaves(void)
{
	open_and_work();
	rig_close(&rig);
	pthread_exit(NULL);
}

/* Registered before the layer is loaded, so it runs after any handler of the layer's. */
static void work_in_exit_handler(void)
{
	atexit(work);
	open_and_work();
}

static void *work_here(void *unused)
{
	open_and_work();
	return unused;
}

static void work_in_thread(void)
{
	pthread_join(start_thread(work_here), NULL);
}

static bool child_succeeds(void (*leave)(int))
{
	pid_t child = fork();
	int status;

	if (child == 0) {
		free(host_array(MIB, 1));
		leave(0);
	}
	return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

static void fork_and_exit(void)
{
	open_and_work();
	fact("children", child_succeeds(exit));
	work();
}

static void fork_amid_enqueues(void)
{
	int children = 0;

	open_and_work();

	pthread_t thread = start_thread(keep_launching);

	for (int i = 0; i < 30; i++)
		children += child_succeeds(parameter("handlers", 0) ? exit : _exit);
	stopping = true;
	pthread_join(thread, NULL);
	fact("children", children);
}

static void work_and_exit(int status)
{
	open_and_work();
	exit(status);
}

static void fork_and_work(void)
{
	open_and_work();
	fact("children", child_succeeds(work_and_exit));
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "exit-blocked", exit_blocked },
		{ "exit-running", exit_running },
		{ "exit-at-once", exit_at_once },
		{ "exec", exec_listing },
		{ "exit-from-thread", exit_from_thread },
		{ "exit-amid-enqueues", exit_amid_enqueues },
		{ "exit-from-handler", exit_from_handler },
		{ "exit-inside-malloc", exit_inside_malloc },
		{ "exit-inside-layer", exit_inside_layer },
		{ "main-thread-leaves", main_thread_leaves },
		{ "work-in-exit-handler", work_in_exit_handler },
		{ "work-in-thread", work_in_thread },
		{ "fork-and-exit", fork_and_exit },
		{ "fork-amid-enqueues", fork_amid_enqueues },
		{ "fork-and-work", fork_and_work },
	};

	return scenario_main(argc, argv, scenarios, ARRAY_LENGTH(scenarios));
}
