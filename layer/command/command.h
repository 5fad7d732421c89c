/* The one begin and end that every enqueue shares, but for a repeated launch. The usual command
 * takes no lock, event, system call or stack walk, and gets only a glance at its blocks. */
#pragma once

#include "command/call.h"
#include "kernel/kernel.h"

/* Gives an error where the call is not to be forwarded. It needs its end either way. */
cl_int command_begin(struct command *command, const struct request *request);

/* Gives `error`. */
cl_int command_end(struct command *command, cl_int error);

/* For hooks whose parameters have the usual names. The rest of the request follows the type. */
#define COMMAND_BEGIN(command, ...)                                         \
	command_begin(command, &(struct request){ .queue = queue,           \
	                                          .wait_count = wait_count, \
	                                          .waits = waits,           \
	                                          .event = event,           \
	                                          .type = __VA_ARGS__ })
#define WAIT_LIST cl_uint wait_count, const cl_event *waits, cl_event *event
#define FORWARD(command) wait_count, waits, (command).event
#define USING(...)                                  \
	.buffers = (const cl_mem[]){ __VA_ARGS__ }, \
	.buffer_count = sizeof((cl_mem[]){ __VA_ARGS__ }) / sizeof(void *)
#define POINTING(...)                                     \
	.pointers = (const void *const[]){ __VA_ARGS__ }, \
	.pointer_count = sizeof((const void *[]){ __VA_ARGS__ }) / sizeof(void *)

/* The whole body of a hook that enqueues by `call`, in which `command` is declared. */
#define FORWARD_COMMAND(call, ...)                             \
	struct command command;                                \
	cl_int refusal = COMMAND_BEGIN(&command, __VA_ARGS__); \
	return command_end(&command, refusal ? refusal : (call))
