/* A copy of the record, for the program itself. */
#pragma once

#include "base/arena.h"
#include "profile/profile.h"

enum copy_kind {
	COPY_WHOLE,
	COPY_PHASE,
	COPY_KINDS,
};

/* The monitor's: 0 for a kind that nobody wants. */
struct copy_tickets {
	unsigned of[COPY_KINDS];
};

/* Any of the program's threads. Gives the length of a record that is current to this call, and puts
 * it in `text` if that has room. Gives 0 before the first context, or if the monitor is stuck. */
size_t copy_record(char *text, size_t room);

/* The same with only the process, the findings, and the owners that have gained in the present
 * phase. Its length does not grow with the run. */
size_t copy_phase(char *text, size_t room);

/* The monitor's side. A review asks before it takes its sample. */
struct copy_tickets copy_wanted(void);

/* Both give false if memory runs out. The first needs the profile's sites described. */
bool copy_deliver_record(unsigned ticket, const struct profile *profile);
bool copy_deliver_phase(unsigned ticket, const struct profile *profile, struct arena *arena);
