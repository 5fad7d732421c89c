/* The storage that a command uses: its kernel's arguments, its own buffers and pointers, and all
 * that its command buffer has. The thread of the command. */
#pragma once

#include "command/call.h"
#include "kernel/kernel.h"

/* The sum of storage_arriving_bytes. */
uint64_t touches_arriving_bytes(const struct command *command, bool with_unused);

/* Before the command is forwarded. Gives false where a device of a pretended size has no room. */
bool touches_survey(struct command *command);

/* After the driver has accepted it. Gives the bytes of storage that the driver allocated in the
 * call. */
uint64_t touches_accept(struct command *command);

/* The same two for a repeat whose arguments have changed, within its glance. The first gives false
 * for storage whose line is wanted, which no repeat takes. The second leaves buffer_use to the
 * caller. */
bool touches_survey_kernel(const struct kernel *kernel, uint64_t *unsettled_bytes);
void touches_accept_kernel(struct kernel *kernel, struct queue *queue);
