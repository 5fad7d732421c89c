#include "kernels/diagnosis.h"

#include "kernels/occupancy.h"

#include <string.h>

/* Bounds the search for a divisor, whatever limits a device claims. */
#define LARGEST_GROUP 65536

static const struct error {
	uint64_t code;
	const char *name;
	const char *meaning;
} errors[] = {
	{ 3, "CL_COMPILER_NOT_AVAILABLE", "the device has no compiler, and takes only binaries" },
	{ 4, "CL_MEM_OBJECT_ALLOCATION_FAILURE", "the device had no memory left for a buffer" },
	{ 5, "CL_OUT_OF_RESOURCES",
	  "the device lacked some resource, or an earlier kernel faulted on a bad address" },
	{ 6, "CL_OUT_OF_HOST_MEMORY", "the driver ran out of host memory" },
	{ 11, "CL_BUILD_PROGRAM_FAILURE", "the program did not compile or link" },
	{ 13, "CL_MISALIGNED_SUB_BUFFER_OFFSET", "a sub-buffer's offset is not aligned" },
	{ 14, "CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST",
	  "an event that it waited for failed" },
	{ 15, "CL_COMPILE_PROGRAM_FAILURE", "the source did not compile" },
	{ 16, "CL_LINKER_NOT_AVAILABLE", "the device has no linker" },
	{ 17, "CL_LINK_PROGRAM_FAILURE", "the programs did not link" },
	{ 30, "CL_INVALID_VALUE", "a flag or another parameter is not valid" },
	{ 33, "CL_INVALID_DEVICE", "a device is not valid, or is not of this context" },
	{ 34, "CL_INVALID_CONTEXT", "a context is not valid, or objects of two are mixed" },
	{ 36, "CL_INVALID_COMMAND_QUEUE", "the queue is not valid, or a fault has ended it" },
	{ 37, "CL_INVALID_HOST_PTR", "the host pointer and the flags do not agree" },
	{ 38, "CL_INVALID_MEM_OBJECT", "a buffer is not valid; it may have been released" },
	{ 42, "CL_INVALID_BINARY", "the binary is damaged, or is for another device or driver" },
	{ 43, "CL_INVALID_BUILD_OPTIONS", "the driver does not take one of the options" },
	{ 44, "CL_INVALID_PROGRAM", "a program is not valid; it may have been released" },
	{ 45, "CL_INVALID_PROGRAM_EXECUTABLE", "the program is not built for this device" },
	{ 48, "CL_INVALID_KERNEL", "the kernel is not valid; it may have been released" },
	{ 52, "CL_INVALID_KERNEL_ARGS", "an argument is not set, or not valid" },
	{ 53, "CL_INVALID_WORK_DIMENSION", "the number of dimensions is not supported" },
	{ 54, "CL_INVALID_WORK_GROUP_SIZE", "the local size does not suit the kernel" },
	{ 55, "CL_INVALID_WORK_ITEM_SIZE", "one dimension of the local size is too large" },
	{ 56, "CL_INVALID_GLOBAL_OFFSET", "the global offset plus the global size is too large" },
	{ 57, "CL_INVALID_EVENT_WAIT_LIST", "the wait list or one of its events is not valid" },
	{ 58, "CL_INVALID_EVENT", "an event is not valid; it may have been released" },
	{ 59, "CL_INVALID_OPERATION", "the device does not support what was asked" },
	{ 61, "CL_INVALID_BUFFER_SIZE", "the size is 0, or more than a device allows" },
	{ 63, "CL_INVALID_GLOBAL_WORK_SIZE", "the global size is missing, 0 or too large" },
	{ 66, "CL_INVALID_COMPILER_OPTIONS", "the compiler does not take one of the options" },
	{ 67, "CL_INVALID_LINKER_OPTIONS", "the linker does not take one of the options" },
};

static struct error find_error(uint64_t code)
{
	for (size_t i = 0; i < ARRAY_LENGTH(errors); i++)
		if (errors[i].code == code)
			return errors[i];
	return (struct error){ 0 };
}

const char *error_name(uint64_t error)
{
	return find_error(error).name;
}

const char *error_meaning(uint64_t error)
{
	return find_error(error).meaning;
}

const char *log_first_error(const char *log)
{
	const char *at = strcasestr(log, "error:");

	if (!at && !(at = strcasestr(log, "error")))
		at = log;
	while (at > log && at[-1] != '\n')
		at--;
	return at + strspn(at, " \t\r\n");
}

static bool over(uint64_t value, uint64_t limit)
{
	return limit && value > limit;
}

static bool breaks_required_size(const struct profile_refusal *refusal)
{
	for (size_t i = 0; refusal->required_size[0] && i < 3; i++)
		if (!refusal->local_given ||
		    refusal->required_size[i] !=
		            (i < refusal->dimensions ? refusal->local_size[i] : 1))
			return true;
	return false;
}

static struct diagnosis check_dimensions(const struct profile_refusal *refusal)
{
	for (size_t i = 0; i < refusal->dimensions; i++)
		if (over(refusal->local_size[i], refusal->limits.work_items[i]))
			return (struct diagnosis){ CAUSE_DIMENSION_SIZE, i };
	return (struct diagnosis){ 0 };
}

static struct diagnosis only(enum refusal_cause cause)
{
	return (struct diagnosis){ .cause = cause };
}

/* NVIDIA states 256 for kernels that launch with 1,024. */
static bool breaks_kernel_limit(const struct profile_refusal *refusal, uint64_t group)
{
	return !refusal->limits.registers && over(group, refusal->max_work_group);
}

/* The kernel's own limit comes last, since rusticl states one that it does not enforce. */
static struct diagnosis check_group(const struct profile_refusal *refusal, uint64_t group)
{
	if (breaks_required_size(refusal))
		return only(CAUSE_REQUIRED_SIZE);
	if (!refusal->local_given)
		return only(CAUSE_UNKNOWN);
	if (over(group, refusal->limits.work_group))
		return only(CAUSE_GROUP_SIZE);
	if (check_dimensions(refusal).cause)
		return check_dimensions(refusal);
	for (size_t i = 0; i < refusal->dimensions; i++)
		if (!refusal->local_size[i] || refusal->global_size[i] % refusal->local_size[i])
			return (struct diagnosis){ CAUSE_INDIVISIBLE, i };
	return only(breaks_kernel_limit(refusal, group) ? CAUSE_KERNEL_GROUP_SIZE : CAUSE_UNKNOWN);
}

static enum refusal_cause check_resources(const struct profile_refusal *refusal, uint64_t group)
{
	if (over(refusal->local_bytes, refusal->limits.local_bytes))
		return CAUSE_LOCAL_MEMORY;
	if (refusal->registers &&
	    over(group, group_for_registers(&refusal->limits, refusal->registers)))
		return CAUSE_REGISTERS;
	return breaks_kernel_limit(refusal, group) ? CAUSE_KERNEL_GROUP_SIZE : CAUSE_UNKNOWN;
}

static struct diagnosis diagnose_launch(const struct profile_refusal *refusal)
{
	uint64_t group =
		refusal->local_given ? size_product(refusal->local_size, refusal->dimensions) : 0;

	if (!refusal->error && over(refusal->local_bytes, refusal->limits.local_bytes))
		return only(CAUSE_LOCAL_MEMORY);
	if (refusal->error == ERROR_ARGUMENTS && refusal->unset_arguments)
		return only(CAUSE_UNSET_ARGUMENT);
	if (refusal->dimensions < 1 || refusal->dimensions > 3)
		return only(refusal->error == ERROR_DIMENSIONS ? CAUSE_DIMENSIONS : CAUSE_UNKNOWN);
	switch (refusal->error) {
	case ERROR_GROUP_SIZE:
		return check_group(refusal, group);
	case ERROR_ITEM_SIZE:
	case ERROR_ARGUMENTS: /* NVIDIA's answer to a third dimension that is too large */
		return check_dimensions(refusal);
	case ERROR_RESOURCES:
		return only(check_resources(refusal, group));
	case ERROR_ALLOCATION:
		return only(over(refusal->buffer_bytes, refusal->limits.global_bytes)
		                    ? CAUSE_DEVICE_MEMORY
		                    : CAUSE_UNKNOWN);
	default:
		return only(CAUSE_UNKNOWN);
	}
}

struct diagnosis diagnose(const struct profile_refusal *refusal)
{
	if (refusal->call == REFUSED_LAUNCH)
		return diagnose_launch(refusal);
	if (refusal->call != REFUSED_BUFFER)
		return only(CAUSE_UNKNOWN);
	if (refusal->error == ERROR_BUFFER_SIZE && !refusal->buffer_bytes)
		return only(CAUSE_EMPTY_BUFFER);
	if ((refusal->error == ERROR_BUFFER_SIZE || refusal->error == ERROR_ALLOCATION) &&
	    over(refusal->buffer_bytes, refusal->limits.buffer_bytes))
		return only(CAUSE_BUFFER_SIZE);
	return only(CAUSE_UNKNOWN);
}

bool same_request(const struct profile_refusal *a, const struct profile_refusal *b)
{
	return a->dimensions == b->dimensions && a->buffer_bytes == b->buffer_bytes &&
	       a->local_bytes == b->local_bytes && a->unset_index == b->unset_index &&
	       memcmp(a->global_size, b->global_size, sizeof a->global_size) == 0 &&
	       memcmp(a->local_size, b->local_size, sizeof a->local_size) == 0;
}

static uint64_t within(uint64_t value, uint64_t limit)
{
	return over(value, limit) ? limit : value;
}

static uint64_t largest_divisor(uint64_t value, uint64_t at_most)
{
	while (at_most > 1 && value % at_most)
		at_most--;
	return max_u64(at_most, 1);
}

void fitting_size(const struct profile_refusal *refusal, uint64_t size[3])
{
	const struct profile_limits *limits = &refusal->limits;
	uint64_t most = within(LARGEST_GROUP, limits->work_group);

	most = within(most, refusal->registers ? group_for_registers(limits, refusal->registers)
	                                       : refusal->max_work_group);
	for (size_t i = 0; i < 3; i++) {
		uint64_t wanted = i < refusal->dimensions ? refusal->local_size[i] : 1;

		size[i] = largest_divisor(refusal->global_size[i],
		                          within(within(wanted, most), limits->work_items[i]));
	}
	while (size_product(size, 3) > most) {
		size_t largest = 0;

		/* At a tie the first dimension stays, being the one that is adjacent in memory. */
		for (size_t i = 1; i < 3; i++)
			if (size[i] >= size[largest])
				largest = i;
		size[largest] = largest_divisor(refusal->global_size[largest], size[largest] - 1);
	}
}
