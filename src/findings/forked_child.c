/* A child that was forked after the first context has called OpenCL. */
#include "findings/rule.h"

#include <inttypes.h>

void rule_forked_child(struct inquiry *inquiry)
{
	const struct profile_forks *forks = &inquiry->profile->forks;

	if (!forks->site.count)
		return;

	struct profile_finding *finding = finding_add(inquiry, SEVERITY_WARNING);

	finding->subject = "children";
	finding->figure = forks->site.count;
	finding->message =
		finding_text(inquiry, "process %" PRIu64 " " FORKED_CHILD_FAULT, forks->latest_pid);
	finding_site(inquiry, finding, &forks->site);
	if (forks->site.count > 1)
		finding_detail(inquiry, finding, "besides", "%s more did the same",
		               COUNT(forks->site.count - 1));
	finding_detail(inquiry, finding, "not seen", "clqmem measures nothing in such a child");
	finding->fix = FORKED_CHILD_FIX;
}
