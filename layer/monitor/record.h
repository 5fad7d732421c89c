/* The record on disk, and the layer's side of `clqmem run`: CLQMEM_RUN names a folder in which the
 * layer says that it has loaded, and where its record is. */
#pragma once

#include "profile/profile.h"

/* Called once, before any hook can run. */
void record_start(void);

/* Whether `clqmem run` will print the report. */
bool record_has_runner(void);
bool record_is_wanted(void);

/* Adds what a reader needs to tell whether the process has ended. */
void record_describe(struct profile *profile);

/* What cannot be written is left in the beacon, and the file is tried again next time. False if
 * memory ran out. */
bool record_write(const struct profile *profile);

/* Shows readers that the process lives, where writing the record again would be too dear. */
void record_touch(void);
