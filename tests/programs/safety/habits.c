/* Things that correct programs do, and that a careless layer would trip over. */
#include "rig.h"

#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define LAUNCHES 200
#define OWN_FILES 16
#define RECORD_PERIOD_MS 1300 /* long enough for the layer's thread to write a record */

static atomic_int callbacks;

static void launch_many(const struct rig *rig, cl_event after)
{
	for (int i = 0; i < LAUNCHES; i++)
		rig_launch(rig, i == 0 ? after : NULL, NULL);
}

static struct rig open_used(void)
{
	struct rig rig = rig_open();

	launch_many(&rig, NULL);
	fact("launches_run", rig_launches_run(&rig));
	return rig;
}

static void CL_CALLBACK launch_from_callback(cl_event event, cl_int status, void *rig)
{
	(void)event;
	CHECK(status);
	launch_many(rig, NULL);
	callbacks++;
}

static void enqueue_in_callbacks(void)
{
	struct rig rig = open_used();
	cl_command_queue first = session_queue(&rig.session, 0);

	for (int round = 1; round <= 3; round++) {
		cl_event gate = session_user_event(&rig.session);
		cl_event event;

		CHECK(clEnqueueMarkerWithWaitList(first, 1, &gate, &event));
		CHECK(clSetEventCallback(event, CL_COMPLETE, launch_from_callback, &rig));
		CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
		CHECK(clFinish(first));
		while (callbacks < round)
			sleep_ms(1);
		CHECK(clReleaseEvent(event));
		CHECK(clReleaseEvent(gate));
	}
	fact("launches_run", rig_launches_run(&rig));
}

static void failed_commands(void)
{
	struct rig rig = open_used();
	cl_command_queue doomed = session_queue(&rig.session, 0);
	cl_event gate = session_user_event(&rig.session);
	cl_event event;
	cl_int state;

	rig_set_buffer(&rig, session_buffer(&rig.session, RIG_BUFFER_BYTES, NULL));
	rig_launch_on(&rig, doomed, gate, &event);
	CHECK(clSetUserEventStatus(gate, -1));
	fact("wait", clWaitForEvents(1, &event));
	CHECK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL));
	fact("state", state);
	fact("finish", clFinish(doomed));
	rig_set_buffer(&rig, rig.buffer);
	launch_many(&rig, NULL);
	fact("launches_run", rig_launches_run(&rig));
}

/* As a daemon does. The files that then take the same numbers must get nothing of the layer's. */
static void close_descriptors(void)
{
	struct rig rig = open_used();

	closefrom(3);
	for (int i = 0; i < OWN_FILES; i++)
		if (open("own-file", O_WRONLY | O_CREAT | O_APPEND, 0600) < 0)
			abort();
	launch_many(&rig, NULL);
	sleep_ms(RECORD_PERIOD_MS);
	fact("launches_run", rig_launches_run(&rig));
}

/* A signal that every thread of the program blocks would be fatal to a thread that does not. */
static void wait_for_signal(void)
{
	sigset_t set;
	int received;

	open_used();
	sigemptyset(&set);
	sigaddset(&set, SIGUSR1);
	pthread_sigmask(SIG_BLOCK, &set, NULL);
	kill(getpid(), SIGUSR1);
	sleep_ms(50);
	sigwait(&set, &received);
	fact("received", received);
}

static void no_room_in_files(void)
{
	struct rig rig = open_used();
	struct rlimit limit = { 512, 512 };
	cl_event gate = session_user_event(&rig.session);

	setrlimit(RLIMIT_FSIZE, &limit);
	launch_many(&rig, gate);
	CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
	fact("launches_run", rig_launches_run(&rig));
}

static void print_file(const char *path)
{
	FILE *file = fopen(path, "re");
	char line[4096];

	if (!file)
		abort();
	while (fgets(line, sizeof line, file))
		fputs(line, stdout);
	fclose(file);
}

static void show_process(void)
{
	open_used();
	print_file("/proc/self/maps");
	print_file("/proc/self/status");
}

/* Enough of every kind of object, and of pending work, to make each of the layer's tables grow. */
static void many_objects(void)
{
	enum {
		COUNT = 3000
	};
	static cl_event events[COUNT];
	struct rig rig = rig_open();
	cl_event gate = session_user_event(&rig.session);

	clReleaseCommandQueue(session_queue(&rig.session, 0));
	for (int i = 0; i < COUNT; i++) {
		cl_mem scratch = session_buffer(&rig.session, RIG_BUFFER_BYTES, NULL);

		rig_launch(&rig, i == 0 ? gate : NULL, &events[i]);
		CHECK(clEnqueueCopyBuffer(rig.session.queue, rig.buffer, scratch, 0, 0, 4, 0, NULL,
		                          NULL));
		CHECK(clReleaseMemObject(scratch));
	}
	CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
	fact("launches_run", rig_launches_run(&rig));
	for (int i = 0; i < COUNT; i++)
		CHECK(clReleaseEvent(events[i]));
	CHECK(clReleaseEvent(gate));
	rig_close(&rig);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "enqueue-in-callbacks", enqueue_in_callbacks },
		{ "failed-commands", failed_commands },
		{ "close-descriptors", close_descriptors },
		{ "wait-for-signal", wait_for_signal },
		{ "no-room-in-files", no_room_in_files },
		{ "show-process", show_process },
		{ "many-objects", many_objects },
	};

	return scenario_main(argc, argv, scenarios, ARRAY_LENGTH(scenarios));
}
