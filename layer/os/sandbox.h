/* A seccomp filter that the program installs after set-up may kill it for a system call of ours.
 * What a filter forbids cannot be read, so after one the layer uses only the files that it has
 * open. A filter from before set-up, as a container's is, has let the loader open ours. Any thread.
 */
#pragma once

#include "base/util.h"

/* Called once, at set-up. */
void sandbox_start(void);

/* For the monitor: `status` is its /proc/thread-self/status, and stays open. */
void sandbox_watch(int status);

/* Whether this thread has its first filter since set-up, or the monitor any further one. */
bool sandbox_came(void);
