/* A build failed. Many programs then do the work on the CPU, and say nothing. */
#include "findings/rule.h"
#include "kernels/diagnosis.h"

#include <inttypes.h>

/* A tuner may try many, and must not crowd out the other rules' findings. */
#define MOST_FINDINGS 8

static struct profile_finding *explain(struct inquiry *inquiry,
                                       const struct profile_failed_build *build)
{
	struct profile_finding *finding = finding_add(inquiry, SEVERITY_NOTE);
	const char *name = error_name(build->error);
	uint64_t count = build->site.count;

	finding->subject = finding_text(inquiry, "site %" PRIu64 ", error %" PRIu64, build->site.id,
	                                build->error);
	finding->figure = count;
	finding->message =
		finding_text(inquiry, "%s failed%s with %s (-%" PRIu64 ")", build->call,
	                     count > 1 ? finding_text(inquiry, " %s times", COUNT(count)) : "",
	                     name ? name : "an error", build->error);
	finding_site(inquiry, finding, &build->site);
	if (build->device)
		finding_detail(inquiry, finding, "device", "%s", build->device);
	if (build->log_line)
		finding_detail(inquiry, finding, count > 1 ? "first log" : "build log", "%s",
		               build->log_line);
	else if (error_meaning(build->error))
		finding_detail(inquiry, finding, "which means", "%s", error_meaning(build->error));
	finding->fix = "unless the program only meant to try this build, its kernels are missing, "
		       "and it may be doing their work on the CPU. CL_PROGRAM_BUILD_LOG has the "
		       "compiler's messages";
	return finding;
}

void rule_build_failed(struct inquiry *inquiry)
{
	const struct profile *profile = inquiry->profile;
	struct profile_finding *last = NULL;
	uint64_t unlisted = profile->unlisted_failed_builds;

	for (size_t i = 0; i < profile->failed_build_count; i++) {
		if (i < MOST_FINDINGS)
			last = explain(inquiry, &profile->failed_builds[i]);
		else
			unlisted += profile->failed_builds[i].site.count;
	}
	if (last && unlisted)
		finding_detail(inquiry, last, "not listed", "%s more failed build%s",
		               COUNT(unlisted), plural(unlisted));
}
