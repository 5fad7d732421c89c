/* Builds that failed, grouped by site and error. The program's threads note them, holding no lock;
 * the monitor describes them. */
#pragma once

#include "base/arena.h"
#include "core/layer.h"
#include "profile/profile.h"

/* The call has returned `error`. `program` may be NULL, or no program at all. */
void failed_builds_note(const char *call, cl_program program, cl_int error);

bool failed_builds_exist(void);
void failed_builds_describe(struct profile *profile, struct arena *arena);
