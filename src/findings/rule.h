/* What a rule is given, and how it answers. To add one, write its file, declare it here and list
 * it in the table in findings.c. */
#pragma once

#include "base/arena.h"
#include "base/format.h"
#include "profile/profile.h"

/* A forked child prints these itself, since it has no monitor. */
#define FORKED_CHILD_FAULT                                                                   \
	"was forked after the first context and calls OpenCL; the driver's threads did not " \
	"survive the fork, so it may hang or fail"
#define FORKED_CHILD_FIX                                                                      \
	"fork before the first OpenCL call, or start the child afresh (exec; in Python, the " \
	"spawn start method)"

struct inquiry {
	struct profile *profile;
	struct arena *arena;
	size_t capacity;              /* of the profile's findings */
	const char *kind;             /* of the rule that is running */
	struct profile_finding spare; /* takes what no longer fits, so rules need not check */
};

/* Starts a finding of the running rule's kind. The rule fills in the rest. Findings of one kind
 * are one finding over the run if they share a subject or, having none, a queue or a first site. */
struct profile_finding *finding_add(struct inquiry *inquiry, enum severity severity);
const char *finding_text(struct inquiry *inquiry, const char *format, ...) PRINTF_LIKE(2, 3);
void finding_detail(struct inquiry *inquiry, struct profile_finding *finding, const char *label,
                    const char *format, ...) PRINTF_LIKE(4, 5);
void finding_site(struct inquiry *inquiry, struct profile_finding *finding,
                  const struct profile_site *site);

/* Whether a rule above this one has given a warning of that kind. */
bool has_warning(const struct profile *profile, const char *kind);

/* Advice names the calls that the program makes. */
static inline const char *in_language(const struct inquiry *inquiry, const char *c,
                                      const char *pyopencl)
{
	return inquiry->profile->process.pyopencl ? pyopencl : c;
}

/* What a refused call needed that it did not have. */
uint64_t refusal_wanted_bytes(const struct profile_refusal *refusal);

/* "1.0 GiB was asked for while ...", of a refusal that has `in_use_bytes`. */
const char *shortage_text(struct inquiry *inquiry, const struct profile_refusal *refusal);

/* `queue 2`, `queue 2 "upload"`, or `a group of 64 queues`. */
const char *queue_title(struct inquiry *inquiry, const struct profile_queue *queue);

void rule_open_mapping(struct inquiry *inquiry);
void rule_event_leak(struct inquiry *inquiry);
void rule_object_leak(struct inquiry *inquiry);
void rule_device_overhead(struct inquiry *inquiry);
void rule_small_transfers(struct inquiry *inquiry);
void rule_allocation_churn(struct inquiry *inquiry);
void rule_forked_child(struct inquiry *inquiry);
void rule_outside_opencl(struct inquiry *inquiry);
void rule_driver_growth(struct inquiry *inquiry);
void rule_launch_refused(struct inquiry *inquiry);
void rule_build_failed(struct inquiry *inquiry);
void rule_kernel_resources(struct inquiry *inquiry);
void rule_serialized_queues(struct inquiry *inquiry);
