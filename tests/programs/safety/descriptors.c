/* Programs that count on their table of descriptors being theirs alone. */
#include "rig.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define LAUNCHES 200
#define CLOSE_RANGE_CALL 436

static void forbid(uint32_t call, uint32_t action, unsigned flags)
{
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, action),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = { ARRAY_LENGTH(steps), steps };

	CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	CHECK((int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &filter));
}

static void work(const struct rig *rig)
{
	cl_event gate = session_user_event(&rig->session);

	for (int i = 0; i < LAUNCHES; i++)
		rig_launch(rig, i == 0 ? gate : NULL, NULL);
	open_gate(gate);
	fact("launches_run", rig_launches_run(rig));
}

/* POSIX promises the lowest free number. */
static void lowest_number(void)
{
	struct rig rig = rig_open();
	int64_t wrong = 0;

	work(&rig);
	close(STDIN_FILENO);
	for (time_t end = time(NULL) + 3; time(NULL) < end;) {
		int descriptor = open("/dev/null", O_RDONLY);

		wrong += descriptor != STDIN_FILENO;
		close(descriptor);
	}
	fact("wrong", wrong);
}

/* Whatever the layer opens from here on cannot be in this table. */
static void none_left(void)
{
	if (parameter("old_kernel", 0))
		forbid(CLOSE_RANGE_CALL, SECCOMP_RET_ERRNO | ENOSYS, 0);

	struct rig rig = rig_open();

	CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 64, 64 }));
	while (dup(STDIN_FILENO) >= 0)
		continue;
	work(&rig);
}

static void pipe_ends(void)
{
	int ends[2];

	CHECK(pipe(ends));

	struct rig rig = rig_open();
	struct pollfd reader = { ends[0], POLLIN, 0 };

	work(&rig);
	close(ends[1]);
	fact("hung_up", poll(&reader, 1, 20000) == 1 && reader.revents & POLLHUP);
}

static void redirect(void)
{
	struct rig rig = rig_open();
	int file = open("own-log", O_WRONLY | O_CREAT | O_APPEND, 0600);

	if (file < 0 || dup2(file, STDERR_FILENO) < 0)
		abort();
	work(&rig);
}

/* The text is flushed by whichever thread ends last. */
static void flushed_last(void)
{
	struct rig rig = rig_open();

	work(&rig);
	printf("flushed=1\n");
	pthread_exit(NULL);
}

static void sandboxed(void)
{
	forbid(CLOSE_RANGE_CALL, SECCOMP_RET_ERRNO | EPERM, 0);
	if (parameter("no_unshare", 0))
		forbid(SYS_unshare, SECCOMP_RET_ERRNO | EPERM, 0);
	pipe_ends();
}

static void forbid_files(void)
{
	uint32_t action =
		parameter("fatal", 1) ? SECCOMP_RET_KILL_PROCESS : SECCOMP_RET_ERRNO | EPERM;
	unsigned flags = parameter("all_threads", 1) ? SECCOMP_FILTER_FLAG_TSYNC : 0;

	forbid(SYS_openat, action, flags);
	forbid(SYS_ftruncate, action, flags);
}

/* The commands are reads, since a real driver opens files to launch a kernel. */
static void no_files(void)
{
	static cl_uint cell;
	cl_uint platforms;

	if (parameter("in_container", 0))
		forbid(SYS_acct, SECCOMP_RET_ERRNO | EPERM, 0);
	CHECK(clGetPlatformIDs(0, NULL, &platforms));
	if (parameter("early", 0))
		forbid_files();

	struct rig rig = rig_open();

	forbid_files();

	void *memory = host_array(32 * MIB, 1);
	cl_event gate = session_user_event(&rig.session);

	for (int i = 0; i < LAUNCHES; i++)
		CHECK(clEnqueueReadBuffer(rig.session.queue, rig.buffer, CL_FALSE, 0, sizeof cell,
		                          &cell, i == 0, i == 0 ? &gate : NULL, NULL));
	open_gate(gate);
	fact("launches_run", rig_launches_run(&rig));
	free(memory);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "lowest-number", lowest_number }, { "none-left", none_left },
		{ "pipe-ends", pipe_ends },         { "redirect", redirect },
		{ "flushed-last", flushed_last },   { "sandboxed", sandboxed },
		{ "no-files", no_files },
	};

	return scenario_main(argc, argv, scenarios, ARRAY_LENGTH(scenarios));
}
