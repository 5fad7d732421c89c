#include "profile/causes.h"
#include "text/sections.h"

/* Below this, free memory in the allocator explains nothing that a user would ask about. */
#define NOTABLE_BYTES (16 * MIB)

void text_freed(struct strbuf *out, const struct profile *profile)
{
	/* Where malloc was not asked, this would be said of every program with a heap. */
	if (profile->memory.freed_unknown &&
	    (profile->memory.freed_bytes < profile->memory.rss_bytes / 2 ||
	     profile->outside.bytes > NOTABLE_BYTES) &&
	    profile->host.peak_bytes < profile->host.bytes + profile->memory.freed_bytes / 2)
		return;
	if (profile->memory.freed_bytes <= max_u64(NOTABLE_BYTES, profile->memory.rss_bytes / 5))
		return;
	layout_printf(out, 2, "  Of the %s resident at the end, up to %s %s",
	              SIZE(profile->memory.rss_bytes), SIZE(profile->memory.freed_bytes),
	              profile->memory.freed_unknown
	                      ? "was in malloc's heap. How much of that is free is unknown, since "
	                        "asking could stall the program; malloc_trim(0) may give it back."
	                      : "had been freed and the allocator kept it; malloc_trim(0) may give "
	                        "it back.");
}
