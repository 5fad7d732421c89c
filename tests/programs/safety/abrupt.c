/* Programs that end with no word to the layer, or that lose the means to write their record. */
#include "rig.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOBODY 65534

enum ending {
	BY_EXIT_GROUP,
	BY_EXEC,
	BY_UNDERSCORE_EXIT,
	BY_KILL,
	BY_RETURN
};
enum release {
	OF_NOTHING,
	OF_QUEUE,
	OF_CONTEXT
};

static struct rig rig;

static void launch(cl_command_queue queue, size_t count, cl_event after)
{
	for (size_t i = 0; i < count; i++)
		rig_launch_on(&rig, queue, i ? NULL : after, NULL);
}

static void end(void)
{
	if (parameter("release", OF_NOTHING) == OF_QUEUE)
		CHECK(clReleaseCommandQueue(rig.session.queue));
	if (parameter("release", OF_NOTHING) == OF_CONTEXT)
		CHECK(clReleaseContext(rig.session.context));
	switch (parameter("ending", BY_EXIT_GROUP)) {
	case BY_EXIT_GROUP:
		syscall(SYS_exit_group, 0);
		abort();
	case BY_EXEC:
		execlp("true", "true", NULL);
		abort();
	case BY_UNDERSCORE_EXIT:
		_exit(0);
	case BY_KILL:
		raise(SIGKILL);
		abort();
	default:
		break;
	}
}

static void work(void)
{
	rig = rig_open();
	for (size_t i = 0; i < parameter("waits", 48); i++) {
		launch(rig.session.queue, 100, NULL);
		CHECK(clFinish(rig.session.queue));
	}
	launch(rig.session.queue, parameter("unawaited", 0), NULL);
	end();
}

static bool record_is_new(void)
{
	static struct timespec seen;
	const char *path = getenv("CLQMEM_OUTPUT");
	struct stat file;

	if (!path || stat(path, &file) != 0 ||
	    (file.st_mtim.tv_sec == seen.tv_sec && file.st_mtim.tv_nsec == seen.tv_nsec))
		return false;
	seen = file.st_mtim;
	return true;
}

static void churn(void)
{
	int rewrites = 0;

	rig = rig_open();
	CHECK(clReleaseCommandQueue(rig.session.queue));
	for (size_t i = 0; i < parameter("queues", 0); i++) {
		cl_command_queue queue = session_queue(&rig.session, 0);

		launch(queue, 1, NULL);
		CHECK(clFinish(queue));
		CHECK(clReleaseCommandQueue(queue));
		rewrites += record_is_new();
	}
	fact("rewrites", rewrites);
	end();
}

static void lose_rights(void)
{
	if (parameter("nobody", 0)) {
		CHECK(setgid(NOBODY));
		CHECK(setuid(NOBODY));
	} else {
		CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 2500, 2500 }));
	}
}

static void pile_up(void)
{
	cl_event gate = session_user_event(&rig.session);

	launch(rig.session.queue, 20000, gate);
	open_gate(gate);
	CHECK(clFinish(rig.session.queue));
	end();
}

static void lose_rights_late(void)
{
	rig = rig_open();
	lose_rights();
	pile_up();
}

/* As a server does: the layer loads, and then workers are forked, and each gives up its rights. */
static void lose_rights_in_workers(void)
{
	cl_platform_id platform;

	CHECK(clGetPlatformIDs(1, &platform, NULL));
	for (int i = 0; i < 2; i++) {
		if (fork() == 0) {
			lose_rights();
			rig = rig_open();
			pile_up();
		}
		wait(NULL);
	}
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "work", work },
		{ "churn", churn },
		{ "lose-rights", lose_rights_late },
		{ "lose-rights-in-workers", lose_rights_in_workers },
	};

	return scenario_main(argc, argv, scenarios, ARRAY_LENGTH(scenarios));
}
