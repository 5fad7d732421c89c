/* The patterns %p, %h and %r in the path of a record or a log. Any thread. */
#pragma once

#include "base/util.h"

#include <limits.h>

/* Under MPI or Slurm; else -1. */
extern int64_t pattern_rank;

/* Called once, before any hook can run: the program may change its environment later. */
void pattern_start(void);

/* `path` has room for PATH_MAX bytes. */
void pattern_expand(char *path, const char *pattern);
