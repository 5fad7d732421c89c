#include "cli/launch/session.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* A new private directory whose path can stand in any search list; NULL with errno set. */
static const char *make_directory(struct arena *arena)
{
	const char *const parents[] = { variable("TMPDIR"), "/tmp", "/var/tmp", "/dev/shm" };

	for (size_t i = 0; i < ARRAY_LENGTH(parents); i++) {
		char path[PATH_MAX];

		/* Each of these characters means something in LD_PRELOAD or CLQMEM_OUTPUT. */
		if (!parents[i] || parents[i][0] != '/' || strpbrk(parents[i], " :;$%"))
			continue;
		snprintf(path, sizeof path, "%s/clqmem-XXXXXX", parents[i]);
		if (mkdtemp(path))
			return arena_copy(arena, path);
	}
	return NULL;
}

bool session_open(struct arena *arena, struct session *session)
{
	struct timespec now;

	/* The coarse clock lags the fine one, so no record of this run seems to start earlier. */
	clock_gettime(CLOCK_REALTIME_COARSE, &now);
	session->started_unix_ms =
		(uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / MILLISECOND_NS;
	session->directory = make_directory(arena);
	if (!session->directory)
		return false;
	session->channel = channel_open(arena, session->directory);
	if (session->channel < 0)
		rmdir(session->directory);
	return session->channel >= 0;
}

bool session_enter(struct arena *arena, const struct session *session, const struct plan *plan,
                   const char *output)
{
	if (!output)
		output = arena_printf(arena, "%s/clqmem.json", session->directory);
	return plan_apply(arena, plan, session->directory) &&
	       setenv("CLQMEM_RUN", session->directory, 1) == 0 &&
	       setenv("CLQMEM_OUTPUT", output, 1) == 0;
}

bool session_layer_loaded(struct arena *arena, const struct session *session)
{
	return access(arena_printf(arena, "%s/loaded", session->directory), F_OK) == 0;
}

bool session_holds(const struct session *session, const char *path)
{
	return starts_with(path, session->directory) && path[strlen(session->directory)] == '/';
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	(void)status;
	(void)type;
	(void)walk;
	remove(path);
	return 0;
}

void session_close(const struct session *session)
{
	close(session->channel);
	nftw(session->directory, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}
