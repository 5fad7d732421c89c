/* What a test program starts from: a session, one kernel of adjustable length and its buffer.
 * Errors end the program. Any thread may launch; one at a time may set arguments. */
#pragma once

#include "base/util.h"
#include "job.h"

#define RIG_BUFFER_BYTES SPIN_BUFFER_BYTES

struct rig {
	struct session session;
	cl_kernel kernel; /* spin(global uint *cells, uint rounds): adds 1 to cells[0], slowly */
	cl_mem buffer;    /* zeros at first */
};

/* Enqueues nothing. A launch takes no time until rig_set_rounds says otherwise. */
struct rig rig_open(void);

/* Releases what rig_open made, and does not wait. */
void rig_close(struct rig *rig);

/* A round takes a few nanoseconds on a CPU. */
void rig_set_rounds(const struct rig *rig, cl_uint rounds);
void rig_set_buffer(const struct rig *rig, cl_mem buffer);

/* One work-item on the session's queue, or on `queue`. `after` and `event` may be NULL. */
void rig_launch(const struct rig *rig, cl_event after, cl_event *event);
void rig_launch_on(const struct rig *rig, cl_command_queue queue, cl_event after, cl_event *event);

/* How many launches have run on the rig's buffer. It is one blocking read. On a stand-in, where
 * kernels write nothing, it is how many the device has completed since the latest rig_open. */
cl_uint rig_launches_run(const struct rig *rig);

/* Sets a user event to CL_COMPLETE, and releases it. */
void open_gate(cl_event gate);

/* An extension function of the rig's platform, or NULL. */
void *rig_extension(const struct rig *rig, const char *name);

/* What a function of standins/standin.h gives, or 0 where the driver is not on a stand-in. */
int64_t standin_count(const char *function);

/* What malloc has given out and not got back. */
int64_t heap_in_use(void);

/* Prints `name=value` at once, for the harness's Result.facts. */
void fact(const char *name, int64_t value);

void sleep_ms(unsigned ms);

struct scenario {
	const char *name;
	void (*run)(void);
};

/* The main of a program used as `PROGRAM SCENARIO [NAME=NUMBER]...`. */
int scenario_main(int argc, char **argv, const struct scenario *scenarios, size_t count);

/* The NUMBER that was given for `name`, or else `otherwise`. */
size_t parameter(const char *name, size_t otherwise);
