#include "findings/rule.h"

#include <inttypes.h>
#include <string.h>

#define DETAILS_MAX 12
#define SITES_MAX 12

/* In order of precedence: a rule leaves alone what one above it has explained. */
static const struct {
	const char *kind;
	void (*run)(struct inquiry *inquiry);
} rules[] = {
	{ "blocked-queue", rule_blocked_queue },
	{ "open-mapping", rule_open_mapping },
	{ "pinned-buffers", rule_pinned_buffers },
	{ "unflushed-batch", rule_unflushed_batch },
	{ "backlog", rule_backlog },
	{ "event-leak", rule_event_leak },
	{ "object-leak", rule_object_leak },
	{ "driver-growth", rule_driver_growth },
	{ "unflushed-poll", rule_unflushed_poll },
	{ "launch-refused", rule_launch_refused },
	{ "kernel-resources", rule_kernel_resources },
	{ "serialized-queues", rule_serialized_queues },
};

void findings_evaluate(struct profile *profile, struct arena *arena)
{
	struct inquiry inquiry = { .profile = profile, .arena = arena };

	profile->finding_count = 0;
	profile->findings = arena_array(arena, FINDINGS_MAX, sizeof *profile->findings);
	for (size_t i = 0; profile->findings && i < ARRAY_LENGTH(rules); i++) {
		inquiry.kind = rules[i].kind;
		rules[i].run(&inquiry);
	}
}

size_t findings_rank(const char *kind)
{
	size_t rank = 0;

	while (rank < ARRAY_LENGTH(rules) && (!kind || strcmp(kind, rules[rank].kind) != 0))
		rank++;
	return rank;
}

struct profile_finding *finding_add(struct inquiry *inquiry, enum severity severity)
{
	struct profile *profile = inquiry->profile;
	struct profile_finding *finding = &inquiry->spare;

	if (profile->finding_count < FINDINGS_MAX)
		finding = &profile->findings[profile->finding_count++];
	*finding = (struct profile_finding){
		.kind = inquiry->kind,
		.severity = severity,
		.time_ns = profile->process.elapsed_ns,
		.phase = profile->process.phase,
		.details = arena_array(inquiry->arena, DETAILS_MAX, sizeof *finding->details),
		.sites = arena_array(inquiry->arena, SITES_MAX, sizeof *finding->sites),
	};
	return finding;
}

const char *finding_text(struct inquiry *inquiry, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	const char *text = arena_vprintf(inquiry->arena, format, args);
	va_end(args);
	return text;
}

void finding_detail(struct inquiry *inquiry, struct profile_finding *finding, const char *label,
                    const char *format, ...)
{
	va_list args;

	if (!finding->details || finding->detail_count == DETAILS_MAX)
		return;
	va_start(args, format);
	finding->details[finding->detail_count++] =
		(struct profile_detail){ label, arena_vprintf(inquiry->arena, format, args) };
	va_end(args);
}

void finding_site(struct inquiry *inquiry, struct profile_finding *finding,
                  const struct profile_site *site)
{
	(void)inquiry;
	if (finding->sites && finding->site_count < SITES_MAX)
		finding->sites[finding->site_count++] = *site;
}

const char *queue_title(struct inquiry *inquiry, const struct profile_queue *queue)
{
	if (queue->name)
		return finding_text(inquiry, "queue %" PRIu64 " \"%s\"", queue->id, queue->name);
	return finding_text(inquiry, "queue %" PRIu64, queue->id);
}
