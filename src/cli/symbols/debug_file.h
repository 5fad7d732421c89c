/* Finds the debug information of a recorded module, on this machine's disks and nowhere else. What
 * is opened stays open until exit. Main thread only. */
#pragma once

#include "profile/profile.h"

#include <elfutils/libdw.h>

struct debug_file {
	Dwarf *dwarf;
	const char *problem; /* where `dwarf` is NULL: why, and what to do */
	bool rebuilt;        /* another build stands where the recorded one did */
};

/* Looks in `folder` too, by build id and by file name. It must outlive every search. */
void debug_file_search_in(const char *folder);

/* The debug information of the very build that `frame`, which has a module, was recorded in. */
struct debug_file debug_file_find(const struct profile_frame *frame,
                                  const struct profile_process *process);
