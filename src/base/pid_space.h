/* A process id means something only within one boot of one machine, and one namespace. */
#pragma once

#include "base/arena.h"

#define PID_SPACE_BOOT_FILE "/proc/sys/kernel/random/boot_id"

/* Names the calling process's, given the text of that file. NULL where it cannot be told. */
const char *pid_space(struct arena *arena, const char *boot);

/* The inode of the calling process's namespace, or 0. */
uint64_t pid_namespace(void);
