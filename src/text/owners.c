/* The peak of the host and of each device, with its largest owners. */
#include "text/sections.h"
#include "text/tree.h"

#define DEVICES_SHOWN 4
/* Less than this is not worth a line. */
#define NOTABLE_BYTES MIB

static void write_unused(struct strbuf *out, const struct profile_device *device)
{
	struct strbuf line = { 0 };

	text_site(&line, &device->unused[0], 1);
	layout_printf(out, 2,
	              "  Apart from that, %s of buffers were made and never used, most at %s.",
	              SIZE(device->unused_bytes), strbuf_text(&line));
	strbuf_release(&line);
}

static void write_basis(struct strbuf *out, const struct profile_device *device)
{
	if (device->basis != DEVICE_MODELLED)
		layout_printf(out, 2, "  Not measured: %s.", device->unmeasured);
	else
		layout_printf(
			out, 2,
			"  Not measured: %s. The model leaves out compiled code, printf's buffer "
			"and CUDA's memory%s.",
			device->unmeasured,
			device->lacks_context
				? ", and on this card the contexts and queues, and maybe the stacks"
				: "");
}

static void write_device(struct strbuf *out, const struct profile *profile, size_t index,
                         const struct text_room *room)
{
	static const char *const bases[] = {
		[DEVICE_REQUESTED] = "without the driver's own share",
		[DEVICE_MODELLED] = "by a model",
		[DEVICE_MEASURED] = "as measured",
	};
	const struct profile_device *device = &profile->devices[index];
	const char *pretended = profile->settings.device_bytes ? "a pretended " : "";

	if (!device->own_memory)
		layout_printf(out, 2,
		              "device: this one uses host memory; a discrete one would need %s%s%s",
		              SIZE(device->needed_bytes),
		              *pretended ? ". Its size was pretended to be " : "",
		              *pretended ? SIZE(device->global_bytes) : "");
	else
		layout_printf(
			out, 2, "device %s: %s%s of %s%s at its peak, %s%s%s",
			or_unknown(device->name), device->basis == DEVICE_MODELLED ? "about " : "",
			SIZE(device->peak_bytes), pretended, SIZE(device->global_bytes),
			bases[device->basis], room->is_verbose ? "; its buffers ask for " : "",
			room->is_verbose ? SIZE(device->needed_bytes) : "");
	if (device->own_memory)
		text_tree(out, profile, index, device->peak_bytes, room->owner_rows,
		          room->is_verbose);
	if (device->unmeasured)
		write_basis(out, device);
	if (room->is_verbose)
		layout_printf(out, 2, "  Its largest allocation was of %s.",
		              SIZE(device->largest_bytes));
	if (device->unused_count && (room->is_verbose || device->unused_bytes >= NOTABLE_BYTES))
		write_unused(out, device);
}

void text_host(struct strbuf *out, const struct profile *profile, const struct text_room *room)
{
	uint64_t peak_bytes = profile->host.peak_bytes;

	for (size_t i = 0; i < profile->owner_count; i++)
		if (profile->owners[i].cause == OWNER_COMPILER)
			peak_bytes = excess(peak_bytes, profile->owners[i].peak_bytes);
	strbuf_puts(out, "\n");
	if (room->is_verbose)
		layout_printf(out, 2,
		              "host: %s allocated%s at its peak, %s into the run; the whole "
		              "process reached %s resident",
		              SIZE(peak_bytes), profile->settings.heap ? "" : " for OpenCL",
		              DURATION(profile->host.peak_ns),
		              SIZE(profile->process.peak_rss_bytes));
	else
		layout_printf(out, 2, "host: %s allocated%s at its peak; %s resident in all",
		              SIZE(peak_bytes), profile->settings.heap ? "" : " for OpenCL",
		              SIZE(profile->process.peak_rss_bytes));
	text_tree(out, profile, SIZE_MAX, peak_bytes, room->owner_rows, room->is_verbose);
	if (profile->host.compiler_bytes >=
	    (room->is_verbose ? 1 : max_u64(NOTABLE_BYTES, peak_bytes / 100)))
		strbuf_printf(out,
		              "  Besides, the driver's compiler took up to about %s for itself.\n",
		              SIZE(profile->host.compiler_bytes));
}

void text_devices(struct strbuf *out, const struct profile *profile, const struct text_room *room)
{
	size_t shown = 0;

	for (size_t i = 0; i < profile->device_count; i++)
		if ((profile->devices[i].needed_bytes || profile->devices[i].peak_bytes) &&
		    shown++ < DEVICES_SHOWN)
			write_device(out, profile, i, room);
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
