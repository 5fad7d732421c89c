/* One run under the layer, as the command sees it. The layer is told of a private directory in
 * CLQMEM_RUN; there it notes that it has loaded, and where each process keeps its record. Main
 * thread only. */
#pragma once

#include "cli/launch/channel.h"
#include "cli/launch/plan.h"

struct session {
	const char *directory;
	uint64_t started_unix_ms;
	int channel; /* for channel_read */
};

/* False with errno set. */
bool session_open(struct arena *arena, struct session *session);

/* Sets this process's environment for the program. With a NULL `output`, records go into the
 * session's directory. False with errno set. */
bool session_enter(struct arena *arena, const struct session *session, const struct plan *plan,
                   const char *output);

bool session_layer_loaded(struct arena *arena, const struct session *session);

/* Whether the file is in its directory, and so is temporary. */
bool session_holds(const struct session *session, const char *path);

void session_close(const struct session *session);
