/* Tells the gates of commands that wait for user events, and of user events that are set. While no
 * gate is shut, none of this runs. The program's threads, holding no lock. */
#pragma once

#include "command/call.h"

/* Before a command with a wait list is forwarded. */
void gating_prepare(const struct command *command);

/* Once the driver has accepted it. Gives the gate of its event, or 0. */
uint32_t gating_accept(const struct command *command);

/* Before clSetUserEventStatus is forwarded. */
void gating_set(cl_event handle);
