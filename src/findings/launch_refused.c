/* The driver refused a launch or a buffer, or should have; or a command failed after it was
 * accepted. */
#include "findings/piles.h"
#include "kernels/diagnosis.h"
#include "kernels/occupancy.h"

#include <inttypes.h>
#include <string.h>

/* A tuner may try hundreds of kernels, and must not crowd out the other rules' findings. */
#define MOST_FINDINGS 16

struct explanation {
	struct inquiry *inquiry;
	struct profile_finding *finding;
	const struct profile_refusal *refusal;
	bool varied;
	size_t dimension;
	uint64_t group;
};

#define TEXT(...) finding_text(it->inquiry, __VA_ARGS__)
#define DETAIL(...) finding_detail(it->inquiry, it->finding, __VA_ARGS__)

static const char *size_advice(const struct explanation *it)
{
	uint64_t size[3];

	if (it->refusal->required_size[0])
		return "change the kernel's reqd_work_group_size, or the global size, to suit";
	fitting_size(it->refusal, size);
	return TEXT("launch with a local size of %s", SHAPE(size, it->refusal->dimensions));
}

/* Each of these sets the fix, and gives the cause as the end of a sentence. */

static const char *unset_argument(const struct explanation *it)
{
	const struct profile_refusal *refusal = it->refusal;
	uint64_t more = refusal->unset_arguments - 1;

	it->finding->fix = TEXT("call clSetKernelArg for argument %" PRIu64
	                        " first, and check what that call returns",
	                        refusal->unset_index);
	if (!refusal->unset_name)
		DETAIL("its name",
		       "the driver tells it only after a build with -cl-kernel-arg-info");
	return TEXT("argument %" PRIu64 "%s is not set%s", refusal->unset_index,
	            refusal->unset_name ? TEXT(" (%s)", refusal->unset_name) : "",
	            more ? TEXT(", nor %s %s more", more == 1 ? "is" : "are", COUNT(more)) : "");
}

static const char *dimensions(const struct explanation *it)
{
	it->finding->fix = "pass a work_dim of 1, 2 or 3";
	return TEXT("it has %s dimensions, and a launch takes 1 to 3",
	            COUNT(it->refusal->dimensions));
}

static const char *required_size(const struct explanation *it)
{
	const struct profile_refusal *refusal = it->refusal;
	const uint64_t *required = refusal->required_size;
	uint64_t count = max_u64(refusal->dimensions, required[2] > 1   ? 3
	                                              : required[1] > 1 ? 2
	                                                                : 1);

	it->finding->fix = TEXT("launch with a local size of %s, and a global size that it divides",
	                        SHAPE(required, count));
	return TEXT("its local size is %s, and the kernel's reqd_work_group_size is %s",
	            refusal->local_given ? SHAPE(refusal->local_size, refusal->dimensions) : "NULL",
	            SHAPE(required, count));
}

static const char *group_over(const struct explanation *it, const char *whose, uint64_t limit)
{
	it->finding->fix = size_advice(it);
	return TEXT("its work-group has %s work-items, and %s %s", COUNT(it->group), whose,
	            COUNT(limit));
}

static const char *group_size(const struct explanation *it)
{
	return group_over(it, "the device allows", it->refusal->limits.work_group);
}

static const char *kernel_group_size(const struct explanation *it)
{
	DETAIL("why", "what a kernel uses can hold it below the device's limit of %s",
	       COUNT(it->refusal->limits.work_group));
	return group_over(it, "this kernel's CL_KERNEL_WORK_GROUP_SIZE is",
	                  it->refusal->max_work_group);
}

static const char *dimension_size(const struct explanation *it)
{
	it->finding->fix = size_advice(it);
	return TEXT("its local size is %s in dimension %zu, where the device allows %s",
	            COUNT(it->refusal->local_size[it->dimension]), it->dimension,
	            COUNT(it->refusal->limits.work_items[it->dimension]));
}

static const char *indivisible(const struct explanation *it)
{
	uint64_t global = it->refusal->global_size[it->dimension];
	uint64_t local = it->refusal->local_size[it->dimension];

	it->finding->fix = size_advice(it);
	if (local)
		it->finding->fix =
			TEXT("%s; or round the global size up to %s, and have the kernel "
		             "skip the extra work-items",
		             it->finding->fix, COUNT(global - global % local + local));
	return TEXT("its local size of %s does not divide its global size of %s in dimension %zu",
	            COUNT(local), COUNT(global), it->dimension);
}

static const char *local_memory(const struct explanation *it)
{
	const struct profile_refusal *refusal = it->refusal;
	uint64_t fixed = excess(refusal->local_bytes, refusal->dynamic_local_bytes);
	uint64_t padding = excess(fixed, refusal->static_local_bytes);
	uint64_t limit = refusal->limits.local_bytes;

	DETAIL("local memory", "%s bytes static + %s in __local arguments%s",
	       COUNT(refusal->static_local_bytes), COUNT(refusal->dynamic_local_bytes),
	       padding ? TEXT(" + %s that the driver adds", COUNT(padding)) : "");
	if (fixed < limit)
		it->finding->fix =
			TEXT("pass at most %s bytes in __local arguments", COUNT(limit - fixed));
	else
		it->finding->fix = TEXT("declare at least %s bytes less of __local arrays",
		                        COUNT(refusal->local_bytes - limit));
	return TEXT("it needs %s bytes of local memory, and the device has %s",
	            COUNT(refusal->local_bytes), COUNT(limit));
}

static const char *registers(const struct explanation *it)
{
	const struct profile_refusal *refusal = it->refusal;
	uint64_t needed = scale(refusal->registers, it->group, 1);

	DETAIL("what fits", "%s work-items, since registers are given out in blocks",
	       COUNT(group_for_registers(&refusal->limits, refusal->registers)));
	it->finding->fix =
		TEXT("%s; or build with -cl-nv-maxrregcount=%" PRIu64 ", which may cause spills",
	             size_advice(it), registers_for_group(&refusal->limits, it->group));
	return TEXT("%s registers x %s work-items is %s%s the %s that a work-group can have",
	            COUNT(refusal->registers), COUNT(it->group), COUNT(needed),
	            needed > refusal->limits.registers ? ", over"
	                                               : ", which rounds up to more than",
	            COUNT(refusal->limits.registers));
}

static const char *device_memory(const struct explanation *it)
{
	it->finding->fix = "work on the data in parts that fit the device";
	return TEXT("its buffers take %s, and the device has %s", SIZE(it->refusal->buffer_bytes),
	            SIZE(it->refusal->limits.global_bytes));
}

static const char *empty_buffer(const struct explanation *it)
{
	it->finding->severity = SEVERITY_NOTE;
	it->finding->fix = "make no buffer for empty data; a kernel argument may be NULL";
	return "its size is 0";
}

static const char *buffer_size(const struct explanation *it)
{
	it->finding->fix = TEXT("split the data into buffers of at most %s bytes",
	                        COUNT(it->refusal->limits.buffer_bytes));
	return TEXT("it has %s bytes, and the device allows %s in one buffer",
	            COUNT(it->refusal->buffer_bytes), COUNT(it->refusal->limits.buffer_bytes));
}

static const char *failed_later(const struct explanation *it)
{
	if (it->refusal->cancelled) {
		it->finding->severity = SEVERITY_NOTE;
		it->finding->fix = "nothing, if the program meant to cancel that work";
		return "the program had set a user event to an error, which ends the commands "
		       "behind it";
	}
	it->finding->fix = "do not trust its results. To find the command, call clFinish after "
			   "each one; Oclgrind finds a kernel's bad addresses";
	return "the cause cannot be told from the host";
}

/* CL_OUT_OF_RESOURCES has many meanings, and this is one only where the device is nearly full. */
static bool is_shortage(const struct profile_refusal *refusal)
{
	uint64_t size_bytes = refusal->limits.global_bytes;

	uint64_t free_bytes = refusal->has_totals ? refusal->free_bytes
	                                          : excess(size_bytes, refusal->in_use_bytes);

	return refusal->in_use_bytes &&
	       (refusal->error != ERROR_RESOURCES ||
	        (refusal->on_device &&
	         refusal_wanted_bytes(refusal) + size_bytes / 8 > free_bytes));
}

static const char *shortage(const struct explanation *it)
{
	const struct profile_refusal *refusal = it->refusal;
	uint64_t wanted_bytes = refusal_wanted_bytes(refusal);
	uint64_t unnamed_bytes = refusal->in_use_bytes;

	for (size_t i = 0; i < refusal->holder_count; i++) {
		finding_site(it->inquiry, it->finding, &refusal->holders[i]);
		unnamed_bytes = excess(unnamed_bytes, refusal->holders[i].bytes);
	}
	it->finding->bytes = refusal->in_use_bytes;
	if (refusal->on_device && unnamed_bytes > refusal->in_use_bytes / 20)
		DETAIL("the rest", "%s is smaller owners', or the driver's", SIZE(unnamed_bytes));
	if (refusal->on_device && !refusal->pretended && !refusal->has_totals)
		DETAIL("not seen",
		       "other processes' share of the device, and some of the driver's own");
	if (2 * refusal->stack_bytes > wanted_bytes) {
		DETAIL("why",
		       "its %s stack frame is reserved for every thread that the card can hold, "
		       "which takes %s more",
		       SIZE(refusal->frame_bytes), SIZE(refusal->stack_bytes));
		it->finding->fix =
			"make the kernel's private arrays smaller, or move them to a buffer";
	} else if (refusal->others_bytes > refusal->in_use_bytes &&
	           refusal->others_bytes + refusal->free_bytes >= wanted_bytes) {
		it->finding->fix = "wait for the other processes, or use another card: alone, this "
				   "call would have had room";
	} else {
		it->finding->fix = "the device is too small for all that at once: release what "
				   "those lines hold sooner, or work on the data in smaller parts";
	}
	return shortage_text(it->inquiry, refusal);
}

static const char *unknown(const struct explanation *it)
{
	const struct profile_refusal *refusal = it->refusal;

	if (is_shortage(refusal))
		return shortage(it);
	if (error_meaning(refusal->error) && !refusal->cancelled)
		DETAIL("which means", "%s", error_meaning(refusal->error));
	if (refusal->call == REFUSED_LATER)
		return failed_later(it);
	if (refusal->call == REFUSED_BUFFER)
		DETAIL("asked", "%s bytes", COUNT(refusal->buffer_bytes));
	it->finding->fix = "check what this call returns; a callback given to clCreateContext may "
			   "get the driver's own words";
	if (refusal->error == ERROR_RESOURCES && refusal->max_work_group &&
	    it->group > refusal->max_work_group && !refusal->registers)
		it->finding->fix = TEXT("it may be short of registers: %s", size_advice(it));
	return "the cause cannot be told from the limits that the driver states";
}

static const char *(*const explainers[])(const struct explanation *) = {
	[CAUSE_UNKNOWN] = unknown,
	[CAUSE_UNSET_ARGUMENT] = unset_argument,
	[CAUSE_DIMENSIONS] = dimensions,
	[CAUSE_REQUIRED_SIZE] = required_size,
	[CAUSE_GROUP_SIZE] = group_size,
	[CAUSE_DIMENSION_SIZE] = dimension_size,
	[CAUSE_INDIVISIBLE] = indivisible,
	[CAUSE_LOCAL_MEMORY] = local_memory,
	[CAUSE_REGISTERS] = registers,
	[CAUSE_KERNEL_GROUP_SIZE] = kernel_group_size,
	[CAUSE_DEVICE_MEMORY] = device_memory,
	[CAUSE_EMPTY_BUFFER] = empty_buffer,
	[CAUSE_BUFFER_SIZE] = buffer_size,
};

static const char *what_happened(const struct explanation *it, uint64_t count)
{
	const struct profile_refusal *refusal = it->refusal;

	if (refusal->call == REFUSED_BUFFER)
		return TEXT("%s refused %s buffer%s",
		            refusal->pretended ? "the pretended size (--device-memory)"
		                               : "the driver",
		            COUNT(count), plural(count));
	if (!refusal->error)
		return TEXT("a launch of %s asks for too much",
		            refusal->name ? refusal->name : "a kernel");
	if (refusal->call == REFUSED_LAUNCH)
		return TEXT("the driver refused %s launch%s of %s", COUNT(count),
		            count == 1 ? "" : "es", refusal->name ? refusal->name : "a kernel");
	return TEXT("a command on queue %" PRIu64 " failed after it was enqueued", refusal->queue);
}

static void explain(struct explanation *it)
{
	const struct profile_refusal *refusal = it->refusal;
	struct diagnosis diagnosis = diagnose(refusal);
	const char *name = error_name(refusal->error);

	it->dimension = diagnosis.dimension;
	it->group =
		refusal->local_given ? size_product(refusal->local_size, refusal->dimensions) : 0;
	if (refusal->call == REFUSED_LAUNCH && refusal->dimensions >= 1 && refusal->dimensions <= 3)
		DETAIL("asked", "global size %s, local size %s",
		       SHAPE(refusal->global_size, refusal->dimensions),
		       refusal->local_given ? SHAPE(refusal->local_size, refusal->dimensions)
		                            : "NULL");
	if (refusal->error)
		DETAIL("error", "%s%s(-%" PRIu64 ")", name ? name : "", name ? " " : "",
		       refusal->error);
	else
		DETAIL("the driver", "may refuse it, or accept it and then abort, as PoCL does");
	it->finding->message =
		TEXT("%s%s: %s", what_happened(it, it->finding->figure),
	             it->varied ? "; the first" : "", explainers[diagnosis.cause](it));
}

/* The same for refusals that one finding explains. */
static const char *subject_of(struct inquiry *inquiry, const struct profile_refusal *refusal)
{
	static const char *const calls[] = { "launch", "buffer", "failure" };
	enum refusal_cause cause = diagnose(refusal).cause;
	/* That is told before the driver answers, and stays one finding once it has. */
	uint64_t error = cause == CAUSE_LOCAL_MEMORY ? ERROR_RESOURCES : refusal->error;

	return finding_text(inquiry, "%s%s%s, error %" PRIu64 ", cause %d%s%s",
	                    calls[refusal->call], refusal->name ? " of " : "",
	                    refusal->name ? refusal->name : "", error,
	                    (int)cause + refusal->cancelled, refusal->device ? ", on " : "",
	                    refusal->device ? refusal->device : "");
}

void rule_launch_refused(struct inquiry *inquiry)
{
	const struct profile *profile = inquiry->profile;
	struct explanation groups[MOST_FINDINGS];
	uint64_t unlisted = profile->unlisted_refusals;
	size_t count = 0;

	for (size_t i = 0; i < profile->refusal_count; i++) {
		const struct profile_refusal *refusal = &profile->refusals[i];
		const char *subject = subject_of(inquiry, refusal);
		size_t at = 0;

		if (piles_explain(profile, refusal))
			continue;
		while (at < count && strcmp(groups[at].finding->subject, subject) != 0)
			at++;
		if (at == MOST_FINDINGS) {
			unlisted += refusal->site.count;
			continue;
		}
		if (at == count) {
			groups[count++] = (struct explanation){
				.inquiry = inquiry,
				.finding = finding_add(inquiry, SEVERITY_WARNING),
				.refusal = refusal,
			};
			groups[at].finding->subject = subject;
			groups[at].finding->queue = refusal->queue;
		}
		groups[at].varied |= refusal->varied || !same_request(refusal, groups[at].refusal);
		groups[at].finding->figure += refusal->site.count;
		finding_site(inquiry, groups[at].finding, &refusal->site);
	}
	for (size_t i = 0; i < count; i++)
		explain(&groups[i]);
	if (count && unlisted)
		finding_detail(inquiry, groups[count - 1].finding, "not listed",
		               "%s more failed call%s", COUNT(unlisted), plural(unlisted));
}
