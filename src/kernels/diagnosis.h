/* Which limit a refused call broke. Drivers accept launches past some limits that they state, so
 * a broken limit counts only where the error is one that drivers give for it. Any thread. */
#pragma once

#include "profile/kernels.h"

/* OpenCL's error codes, without their sign. */
enum {
	ERROR_ALLOCATION = 4,
	ERROR_RESOURCES = 5,
	ERROR_HOST_MEMORY = 6,
	ERROR_WAIT_LIST_FAILED = 14,
	ERROR_ARGUMENTS = 52,
	ERROR_DIMENSIONS = 53,
	ERROR_GROUP_SIZE = 54,
	ERROR_ITEM_SIZE = 55,
	ERROR_BUFFER_SIZE = 61,
};

enum refusal_cause {
	CAUSE_UNKNOWN,
	CAUSE_UNSET_ARGUMENT,
	CAUSE_DIMENSIONS,
	CAUSE_REQUIRED_SIZE,
	CAUSE_GROUP_SIZE,
	CAUSE_DIMENSION_SIZE,
	CAUSE_INDIVISIBLE,
	CAUSE_LOCAL_MEMORY,
	CAUSE_REGISTERS,
	CAUSE_KERNEL_GROUP_SIZE,
	CAUSE_DEVICE_MEMORY,
	CAUSE_EMPTY_BUFFER,
	CAUSE_BUFFER_SIZE,
};

struct diagnosis {
	enum refusal_cause cause;
	size_t dimension; /* that is too large, or does not divide */
};

struct diagnosis diagnose(const struct profile_refusal *refusal);

/* Whether two refused calls asked for the same. */
bool same_request(const struct profile_refusal *a, const struct profile_refusal *b);

/* A local size near the refused one that keeps to every limit and divides the global size. */
void fitting_size(const struct profile_refusal *refusal, uint64_t size[3]);

/* "CL_OUT_OF_RESOURCES", and what that says on its own. NULL for a code that is not listed. */
const char *error_name(uint64_t error);
const char *error_meaning(uint64_t error);

/* Where the first line of a build log that tells of an error starts; failing that, its first. */
const char *log_first_error(const char *log);
