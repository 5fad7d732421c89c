#include "findings/rule.h"

#include <inttypes.h>
#include <string.h>

#define DETAILS_MAX 12
#define SITES_MAX 12

struct profile_finding *finding_add(struct inquiry *inquiry, enum severity severity)
{
	struct profile *profile = inquiry->profile;
	struct profile_finding *finding = &inquiry->spare;

	if (profile->finding_count < inquiry->capacity)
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

bool has_warning(const struct profile *profile, const char *kind)
{
	for (size_t i = 0; i < profile->finding_count; i++)
		if (profile->findings[i].severity == SEVERITY_WARNING &&
		    strcmp(profile->findings[i].kind, kind) == 0)
			return true;
	return false;
}

const char *queue_title(struct inquiry *inquiry, const struct profile_queue *queue)
{
	if (queue->folded)
		return finding_text(inquiry, "a group of %s queues", COUNT(queue->folded));
	if (queue->name)
		return finding_text(inquiry, "queue %" PRIu64 " \"%s\"", queue->id, queue->name);
	return finding_text(inquiry, "queue %" PRIu64, queue->id);
}

uint64_t refusal_wanted_bytes(const struct profile_refusal *refusal)
{
	return refusal->call == REFUSED_LAUNCH ? refusal->arriving_bytes + refusal->stack_bytes
	                                       : refusal->buffer_bytes;
}

const char *shortage_text(struct inquiry *inquiry, const struct profile_refusal *refusal)
{
	uint64_t bytes = refusal_wanted_bytes(refusal);
	const char *asked =
		bytes ? finding_text(inquiry, "%s was asked for while ", SIZE(bytes)) : "";

	if (!refusal->on_device)
		return finding_text(inquiry, "%sOpenCL held %s of host memory", asked,
		                    SIZE(refusal->in_use_bytes));
	if (refusal->has_totals)
		return finding_text(
			inquiry,
			"%sthis process held %s of the device, other processes %s, and %s was free",
			asked, SIZE(refusal->in_use_bytes), SIZE(refusal->others_bytes),
			SIZE(refusal->free_bytes));
	return finding_text(inquiry, "%sthis process held %s of the device's %s%s", asked,
	                    SIZE(refusal->in_use_bytes),
	                    inquiry->profile->settings.device_bytes ? "pretended " : "",
	                    SIZE(refusal->limits.global_bytes));
}
