/* Transfers between the host and a device, by line. It looks at no data. */
#pragma once

#include "base/arena.h"
#include "command/call.h"

/* For a command that was accepted, before its wait is ended. The program's threads. */
void traffic_note(struct command *command);

/* The monitor's. */
void traffic_describe(struct profile *profile, struct arena *arena);
