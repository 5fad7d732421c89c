/* What a rule is given, and how it answers. To add one, write its file, declare it here and list
 * it in the table in findings.c. */
#pragma once

#include "base/arena.h"
#include "base/format.h"
#include "profile/profile.h"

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

/* `queue 2`, `queue 2 "upload"`, or `a group of 64 queues`. */
const char *queue_title(struct inquiry *inquiry, const struct profile_queue *queue);

void rule_open_mapping(struct inquiry *inquiry);
void rule_event_leak(struct inquiry *inquiry);
void rule_object_leak(struct inquiry *inquiry);
void rule_driver_growth(struct inquiry *inquiry);
void rule_launch_refused(struct inquiry *inquiry);
void rule_kernel_resources(struct inquiry *inquiry);
void rule_serialized_queues(struct inquiry *inquiry);
