#include "cli/views/naming.h"

#include "text/text.h"

#include <inttypes.h>

const char *naming_queue(struct arena *arena, const struct profile_queue *queue)
{
	if (queue->name)
		return arena_printf(arena, "queue %" PRIu64 " (%s)", queue->id, queue->name);
	if (queue->folded)
		return arena_printf(arena, "queue %" PRIu64 " (%" PRIu64 " folded)", queue->id,
		                    queue->folded);
	return arena_printf(arena, "queue %" PRIu64, queue->id);
}

const struct profile_frame *naming_frame(const struct profile_finding *finding)
{
	return finding->site_count && finding->sites[0].frame_count ? finding->sites[0].frames
	                                                            : NULL;
}

const char *naming_finding(struct arena *arena, const struct profile_finding *finding)
{
	const struct profile_frame *frame = naming_frame(finding);
	struct strbuf text = { 0 };

	strbuf_puts(&text, finding->kind);
	if (frame) {
		strbuf_puts(&text, " at ");
		text_frame(&text, frame);
	}

	const char *name = arena_copy(arena, strbuf_text(&text));

	arena->failed |= text.failed;
	strbuf_release(&text);
	return name;
}
