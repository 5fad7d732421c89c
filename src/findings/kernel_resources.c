/* Registers, spills or local memory hold a kernel back. */
#include "findings/rule.h"
#include "kernels/occupancy.h"

#include <inttypes.h>

#define MOST_NOTES 8

static bool spills(const struct profile_kernel *kernel)
{
	return known_or_zero(kernel->spill_store_bytes) ||
	       known_or_zero(kernel->spill_load_bytes) || known_or_zero(kernel->spill_bytes);
}

static uint64_t group_of(const struct profile_kernel *kernel)
{
	return size_product(kernel->local_size, kernel->dimensions);
}

/* Whether local memory leaves more than half of a compute unit empty. */
static bool short_of_local_memory(const struct profile_kernel *kernel)
{
	struct occupancy occupancy = occupancy_of_kernel(kernel);

	return occupancy.limiter == LIMITER_LOCAL_MEMORY &&
	       2 * occupancy.groups * group_of(kernel) < occupancy.unit_work_items;
}

static bool short_of_registers(const struct profile_kernel *kernel)
{
	return known_or_zero(kernel->registers) && kernel->limits.registers &&
	       group_for_registers(&kernel->limits, known_or_zero(kernel->registers)) <
	               kernel->limits.work_group;
}

static void explain_spills(struct inquiry *inquiry, struct profile_finding *finding,
                           const struct profile_kernel *kernel)
{
	const char *amount =
		finding_text(inquiry, "%s bytes", COUNT(known_or_zero(kernel->spill_bytes)));

	if (!known_or_zero(kernel->spill_bytes))
		amount = finding_text(inquiry, "%s bytes of stores and %s of loads",
		                      COUNT(known_or_zero(kernel->spill_store_bytes)),
		                      COUNT(known_or_zero(kernel->spill_load_bytes)));
	finding->message = finding_text(
		inquiry, "%s spills: values that do not fit its registers go to memory, in %s",
		finding->subject, amount);
	finding->fix = "keep fewer values alive at once: unroll less, or split the kernel";
	if (kernel->register_cap)
		finding->fix = finding_text(
			inquiry,
			"raise or drop -cl-nv-maxrregcount=%" PRIu64
			": a cap trades registers for spills, so time the kernel both ways",
			kernel->register_cap);
}

static void explain_registers(struct inquiry *inquiry, struct profile_finding *finding,
                              const struct profile_kernel *kernel)
{
	finding->message = finding_text(
		inquiry,
		"%s uses %s registers for each work-item, so a work-group can have %s "
		"work-items of the device's %s; it does not spill",
		finding->subject, COUNT(known_or_zero(kernel->registers)),
		COUNT(group_for_registers(&kernel->limits, known_or_zero(kernel->registers))),
		COUNT(kernel->limits.work_group));
	finding->fix = finding_text(
		inquiry,
		"keep fewer values alive at once: private arrays and unrolled loops take a "
		"register for each. -cl-nv-maxrregcount=%" PRIu64 " allows a full work-group, but "
		"trades registers for spills, so time the kernel both ways",
		registers_for_group(&kernel->limits, kernel->limits.work_group));
}

static void explain_local_memory(struct inquiry *inquiry, struct profile_finding *finding,
                                 const struct profile_kernel *kernel)
{
	finding->message = finding_text(
		inquiry,
		"%s takes %s of local memory for each work-group, which leaves most of a "
		"compute unit empty",
		finding->subject, SIZE(kernel->latest_local_bytes));
	finding->fix = "use less local memory, or share it among more work-items in a group";
}

static void explain_frame(struct inquiry *inquiry, struct profile_finding *finding,
                          const struct profile_kernel *kernel)
{
	finding->message =
		finding_text(inquiry, "%s has a stack frame of %s bytes, and does not spill",
	                     finding->subject, COUNT(known_or_zero(kernel->stack_frame_bytes)));
	finding->fix = "index private arrays by constants only, so that they can live in registers";
}

static void add_figures(struct inquiry *inquiry, struct profile_finding *finding,
                        const struct profile_kernel *kernel)
{
	struct occupancy occupancy = occupancy_of_kernel(kernel);

	if (spills(kernel) && known_or_zero(kernel->registers))
		finding_detail(inquiry, finding, "registers", "%s for each work-item",
		               COUNT(known_or_zero(kernel->registers)));
	if (known_or_zero(kernel->stack_frame_bytes))
		finding_detail(
			inquiry, finding, "stack frame", "%s bytes for each work-item. %s",
			COUNT(known_or_zero(kernel->stack_frame_bytes)),
			spills(kernel)
				? "It holds the spills, and any private arrays"
				: "A frame is not a spill: it holds private arrays that are "
				  "indexed at run time, and more registers would not shrink it");
	if (occupancy.limiter)
		finding_detail(inquiry, finding, "compute unit",
		               "holds %s group%s of %s, or %s of its %s work-items; limited by %s",
		               COUNT(occupancy.groups), plural(occupancy.groups),
		               COUNT(group_of(kernel)), COUNT(occupancy.groups * group_of(kernel)),
		               COUNT(occupancy.unit_work_items), limiter_name(occupancy.limiter));
}

static bool check(struct inquiry *inquiry, const struct profile_kernel *kernel)
{
	void (*explain)(struct inquiry *, struct profile_finding *, const struct profile_kernel *);

	if (spills(kernel))
		explain = explain_spills;
	else if (short_of_local_memory(kernel))
		explain = explain_local_memory;
	else if (short_of_registers(kernel))
		explain = explain_registers;
	else if (known_or_zero(kernel->stack_frame_bytes))
		explain = explain_frame;
	else
		return false;

	struct profile_finding *finding = finding_add(inquiry, SEVERITY_NOTE);

	finding->subject = kernel->name ? kernel->name : "a kernel";
	if (kernel->register_cap)
		finding->subject = finding_text(inquiry, "%s, capped at %s registers,",
		                                finding->subject, COUNT(kernel->register_cap));
	finding->figure = kernel->launches;
	explain(inquiry, finding, kernel);
	add_figures(inquiry, finding, kernel);
	return true;
}

/* A kernel that never launched has launch-refused to explain it. */
void rule_kernel_resources(struct inquiry *inquiry)
{
	const struct profile *profile = inquiry->profile;
	size_t notes = 0;

	for (size_t i = 0; profile->settings.kernels && i < profile->kernel_count; i++)
		if (notes < MOST_NOTES && profile->kernels[i].launches)
			notes += check(inquiry, &profile->kernels[i]);
}
