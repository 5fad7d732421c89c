/* The part of a profile about kernels: what they cost, what they use, and when they ran. Plain
 * data. An int64_t is PROFILE_UNKNOWN where the driver does not really report it. */
#pragma once

#include "profile/site.h"

#define PROFILE_UNKNOWN INT64_C(-1)

static inline uint64_t known_or_zero(int64_t figure)
{
	return figure > 0 ? (uint64_t)figure : 0;
}
#define TIMING_PAIRS_MAX 32

/* What a device says that it allows. 0 where it does not say. */
struct profile_limits {
	bool cpu;
	uint64_t compute_units;
	uint64_t work_group;
	uint64_t work_items[3];
	uint64_t local_bytes;
	uint64_t buffer_bytes; /* of one buffer */
	uint64_t global_bytes;
	uint64_t registers;  /* for one work-group; NVIDIA only */
	uint64_t capability; /* 90 for compute capability 9.0; NVIDIA only */
};

/* One kernel, of one source and one set of build options, on one device. */
struct profile_kernel {
	const char *name;
	const char *device;
	uint64_t launches;
	uint64_t refused;
	uint64_t bytes_per_launch;
	uint64_t dimensions; /* these three are of the latest launch */
	uint64_t global_size[3];
	uint64_t local_size[3]; /* zeros where the driver chose */
	uint64_t min_work_items;
	uint64_t max_work_items;
	uint64_t argument_bytes; /* this and the next three are the most that any launch had */
	uint64_t buffers;
	uint64_t buffer_bytes;
	uint64_t dynamic_local_bytes;
	int64_t static_local_bytes;
	uint64_t local_bytes; /* static plus dynamic */
	uint64_t latest_local_bytes;
	int64_t private_bytes;
	int64_t max_work_group;
	/* With CLQMEM_KERNELS. */
	int64_t registers;
	int64_t stack_frame_bytes;
	int64_t spill_store_bytes;
	int64_t spill_load_bytes;
	int64_t spill_bytes;   /* Intel's one figure */
	uint64_t register_cap; /* of -cl-nv-maxrregcount; 0 for none */
	struct profile_limits limits;
	/* With CLQMEM_TIMING: totals over `timed_launches`. */
	uint64_t timed_launches;
	uint64_t device_ns;
	uint64_t queued_ns;
};

enum refused_call {
	REFUSED_LAUNCH,
	REFUSED_BUFFER,
	REFUSED_LATER, /* a command was accepted, and failed afterwards */
};

/* Calls from one site that failed for one cause. The figures are those of the first. */
struct profile_refusal {
	enum refused_call call;
	uint64_t error; /* OpenCL's code, without its sign */
	uint64_t queue;
	const char *name; /* the kernel's, where known */
	const char *device;
	struct profile_site site; /* its count is that of the calls */
	struct profile_limits limits;
	uint64_t buffer_bytes; /* asked for, or in a launch's arguments */
	bool varied;           /* a later call asked for other sizes */
	bool pretended;        /* it was clqmem that refused, for a pretended size */
	bool cancelled;        /* the program had set a user event to an error */
	/* After an error that may mean a lack of memory: what was in use then, and whose it was. */
	bool on_device;
	uint64_t in_use_bytes;
	bool has_totals; /* the system gave the next two */
	uint64_t others_bytes;
	uint64_t free_bytes;
	struct profile_site *holders;
	size_t holder_count;
	/* The rest is of a launch. */
	uint64_t arriving_bytes; /* of its buffers that were not yet on the device */
	uint64_t frame_bytes;
	uint64_t stack_bytes; /* that the driver would have had to reserve for that, beyond what it
	                         had */
	uint64_t dimensions;
	uint64_t global_size[3];
	bool local_given;
	uint64_t local_size[3];
	uint64_t required_size[3]; /* zeros where the kernel requires none */
	uint64_t max_work_group;   /* the driver's figure for this kernel */
	uint64_t static_local_bytes;
	uint64_t dynamic_local_bytes;
	uint64_t local_bytes; /* those two, and what the driver adds */
	uint64_t registers;
	uint64_t unset_arguments;
	uint64_t unset_index; /* of the first */
	const char *unset_name;
};

/* Builds from one site that failed with one error. The device and the log are the first one's. */
struct profile_failed_build {
	const char *call; /* "clBuildProgram", "clCompileProgram" or "clLinkProgram" */
	uint64_t error;   /* OpenCL's code, without its sign */
	const char *device;
	const char *log_line;
	struct profile_site site; /* its count is that of the calls */
};

/* A stretch in which a queue kept its device busy. Times are those of the timeline. */
struct profile_span {
	uint64_t queue;
	const char *name;
	uint64_t start_ns;
	uint64_t end_ns;
	uint64_t commands; /* more than 1 where neighbours were merged to bound the record */
};

/* Why a command did not run beside the one before it, which was another queue's. */
enum turn_cause {
	TURN_DEPENDENCY,
	TURN_DEVICE_FULL,
	TURN_UNKNOWN,
	TURN_HOST_WAIT,
	TURN_CAUSES,
};

/* The turns of one cause. All but the first two figures are of the costliest. */
struct profile_turns {
	uint64_t count;
	uint64_t lost_ns; /* that the two commands could at most have shared */
	const char *first;
	const char *second;
	uint64_t second_queue;
	uint64_t groups; /* of the first */
	uint64_t group_size;
	uint64_t local_bytes;
	uint64_t resident_groups; /* how many of them the device runs at once; 0 if unknown */
};

/* Two queues of one device. */
struct profile_pair {
	uint64_t first_queue;
	uint64_t second_queue;
	uint64_t overlap_ns; /* in which both had a command started */
	uint64_t crowded_ns; /* the part of that in which one kernel filled the device */
	struct profile_turns turns[TURN_CAUSES];
};

struct profile_timing {
	uint64_t timed_commands;
	uint64_t untimed_commands; /* busy times and overlaps are lower bounds if there are any */
	uint64_t late_commands;    /* timed too late to compare: overlaps are lower bounds */
	uint64_t duration_ns;      /* from the first start to the last end */
	struct profile_pair *pairs;
	size_t pair_count;
	struct profile_span *spans;
	size_t span_count;
};
