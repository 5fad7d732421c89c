/* The peak of the host and of each device, with its largest owners. */
#include "base/top.h"
#include "profile/causes.h"
#include "profile/schema.h"
#include "text/sections.h"

#include <string.h>

#define OWNERS_SHOWN 5
#define DEVICES_SHOWN 4
#define LINE_COLUMNS 46
/* An owner with less than this part of the peak is left to "the others". */
#define NEGLIGIBLE_PART 1000

static void add_what(struct table *table, const struct profile_owner *owner)
{
	const char *noun = owner_noun(owner->cause);
	uint64_t count = owner->peak_count;

	if (owner->cause == OWNER_STACK)
		table_cell(table, "stack of %s", or_unknown(owner->name));
	else if (owner->cause == OWNER_PADDING || owner->cause == OWNER_HOLES)
		table_cell(table, "%s", cause_words[owner->cause]);
	else if (owner->name)
		table_cell(table, "%s", owner->name);
	else if (owner->cause == OWNER_DRIVER)
		table_cell(table, "%s",
		           count && !owner->released ? "other objects" : "kept by the driver");
	else if (owner->cause == OWNER_COMPILER || (owner->cause == OWNER_PROGRAM && !count))
		table_cell(table, "the compiler");
	else if (owner->cause == OWNER_COMMAND || owner->cause == OWNER_EVENT ||
	         owner->cause == OWNER_HEAP)
		table_cell(table, "%s %ss",
		           owner->cause == OWNER_COMMAND ? "pending"
		           : owner->cause == OWNER_EVENT ? "finished"
		                                         : "own",
		           noun);
	else
		table_cell(table, "%s %s%s%s", COUNT(count),
		           owner->released && owner->cause != OWNER_PINNED ? "released " : "", noun,
		           plural(count));
}

static bool is_same_frame(const struct profile_frame *a, const struct profile_frame *b)
{
	return a->offset == b->offset && a->line == b->line &&
	       strcmp(or_unknown(a->function), or_unknown(b->function)) == 0;
}

/* Owners that come through the same helpers are told apart by the caller at which they part. Gives
 * NULL where the nearest caller does that. */
static const struct profile_frame *telling_caller(const struct profile_site *site,
                                                  const struct top *shown)
{
	const struct profile_frame *caller = NULL;
	size_t most_shared = 1;

	for (size_t i = 0; i < shown->count; i++) {
		const struct profile_owner *other = shown->items[i].item;
		const struct profile_frame *ours = text_own_frame(site);
		const struct profile_frame *theirs = text_own_frame(&other->site);
		size_t shared = 0;

		for (; ours && theirs && is_same_frame(ours, theirs); shared++) {
			ours = text_next_frame(site, ours);
			theirs = text_next_frame(&other->site, theirs);
		}
		if (ours && shared > most_shared) {
			most_shared = shared;
			caller = ours;
		}
	}
	return caller;
}

static void write_brief(struct strbuf *line, const char *before, const struct profile_frame *frame)
{
	struct profile_frame brief = *frame;

	if (brief.file && brief.line)
		brief.function = NULL;
	strbuf_puts(line, before);
	text_frame(line, &brief);
}

/* Where there is no room for the functions' names, they are left out before a line is. `caller` is
 * NULL for the nearest. */
static void write_line(struct strbuf *line, const struct profile_site *site,
                       const struct profile_frame *caller)
{
	const struct profile_frame *frame = text_own_frame(site);

	strbuf_clear(line);
	if (!frame)
		return;
	text_site(line, site, 2);
	if (line->length <= LINE_COLUMNS && !caller)
		return;
	strbuf_clear(line);
	write_brief(line, "", frame);
	caller = caller ? caller : text_next_frame(site, frame);
	if (caller)
		write_brief(line, ", from ", caller);
}

static void add_owner(struct table *table, const struct profile_owner *owner,
                      const struct top *shown)
{
	struct strbuf line = { 0 };

	table_cell(table, "%s%s", owner->site.sampled ? "~" : "", SIZE(owner->peak_bytes));
	add_what(table, owner);
	write_line(&line, &owner->site, telling_caller(&owner->site, shown));
	table_cell(table, "%s", strbuf_text(&line));
	if (owner->keeper.id) {
		write_line(&line, &owner->keeper, NULL);
		table_cell(table, "%s", "");
		table_cell(table, "  kept by %ss", or_unknown(owner->keeper.what));
		table_cell(table, "%s", strbuf_text(&line));
	}
	table->arena.failed |= line.failed;
	strbuf_release(&line);
}

static void write_largest(struct strbuf *out, const struct profile *profile, enum place_kind place,
                          size_t device)
{
	struct table table = { .align = "rll", .indent = 2 };
	struct top top = top_start(&table.arena, OWNERS_SHOWN);
	uint64_t peak_bytes = place == PLACE_HOST ? profile->host.peak_bytes
	                                          : profile->devices[device].peak_bytes;
	uint64_t rest_bytes = peak_bytes;

	for (size_t i = 0; i < profile->owner_count; i++) {
		struct profile_owner *owner = &profile->owners[i];

		if (owner->place == place &&
		    (place == PLACE_HOST || owner->device_index == device) && !owner->folded &&
		    owner->peak_bytes > peak_bytes / NEGLIGIBLE_PART)
			top_offer(&top, owner, owner->peak_bytes);
	}
	top_sort(&top);
	for (size_t i = 0; i < top.count; i++) {
		const struct profile_owner *owner = top.items[i].item;

		add_owner(&table, owner, &top);
		rest_bytes = excess(rest_bytes, owner->peak_bytes);
	}
	if (rest_bytes) {
		table_cell(&table, "%s", SIZE(rest_bytes));
		table_cell(&table, "the others");
	}
	table_finish(&table, out);
}

static void write_device(struct strbuf *out, const struct profile *profile, size_t index)
{
	const struct profile_device *device = &profile->devices[index];
	const char *pretended = profile->settings.device_bytes ? "a pretended " : "";

	if (!device->own_memory) {
		layout_printf(out, 2,
		              "device: this one uses host memory; a discrete one would need %s, "
		              "with a largest allocation of %s%s%s",
		              SIZE(device->needed_bytes), SIZE(device->largest_bytes),
		              *pretended ? ". Its size was pretended to be " : "",
		              *pretended ? SIZE(device->global_bytes) : "");
		return;
	}
	layout_printf(out, 2, "device %s: %s%s of %s%s at its peak, %s; its buffers ask for %s",
	              or_unknown(device->name), device->basis == DEVICE_MODELLED ? "about " : "",
	              SIZE(device->peak_bytes), pretended, SIZE(device->global_bytes),
	              device->basis == DEVICE_MEASURED   ? "as measured"
	              : device->basis == DEVICE_MODELLED ? "by a model"
	                                                 : "without the driver's own share",
	              SIZE(device->needed_bytes));
	write_largest(out, profile, PLACE_DEVICE, index);
	if (device->unmeasured)
		layout_printf(out, 2, "  Not measured: %s.%s%s", device->unmeasured,
		              device->basis == DEVICE_MODELLED
		                      ? " The model leaves out compiled code, printf's buffer and "
		                        "CUDA's memory"
		                      : "",
		              device->basis != DEVICE_MODELLED ? ""
		              : device->lacks_context ? ", and on this card the contexts and "
		                                        "queues, and maybe the stacks."
		                                      : ".");
	if (!device->unused_count)
		return;

	struct strbuf line = { 0 };

	text_site(&line, &device->unused[0], 1);
	layout_printf(out, 2,
	              "  Apart from that, %s of buffers were made and never used, most at %s.",
	              SIZE(device->unused_bytes), strbuf_text(&line));
	strbuf_release(&line);
}

void text_host(struct strbuf *out, const struct profile *profile)
{
	strbuf_puts(out, "\n");
	layout_printf(out, 2,
	              "host: %s allocated%s at its peak, %s into the run; the whole process "
	              "reached %s resident",
	              SIZE(profile->host.peak_bytes), profile->settings.heap ? "" : " for OpenCL",
	              DURATION(profile->host.peak_ns), SIZE(profile->process.peak_rss_bytes));
	write_largest(out, profile, PLACE_HOST, 0);
}

void text_devices(struct strbuf *out, const struct profile *profile)
{
	size_t shown = 0;

	for (size_t i = 0; i < profile->device_count; i++)
		if ((profile->devices[i].needed_bytes || profile->devices[i].peak_bytes) &&
		    shown++ < DEVICES_SHOWN)
			write_device(out, profile, i);
	if (shown > DEVICES_SHOWN)
		layout_printf(out, 2, "and %s more devices, in the record",
		              COUNT(shown - DEVICES_SHOWN));
	if (!profile->device_count && profile->queue_count)
		layout_printf(
			out, 2, "device: not measured by the release that wrote this record%s%s",
			profile->peak_memory.device_bytes ? "; buffers there came to at least "
							  : "",
			profile->peak_memory.device_bytes ? SIZE(profile->peak_memory.device_bytes)
							  : "");
	else if (!shown)
		layout_wrap(out, 2, "device: no buffers were made");
}
