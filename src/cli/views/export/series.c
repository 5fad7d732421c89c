#include "cli/views/export/series.h"

#include "base/top.h"
#include "cli/base/message.h"
#include "cli/views/naming.h"
#include "findings/findings.h"
#include "profile/end.h"
#include "profile/schema.h"
#include "text/text.h"

#include <stdlib.h>
#include <string.h>

#define DEVICES_MAX 8
#define QUEUES_MAX 8
#define OWNERS_MAX 10
#define OTHERS "others"

enum {
	PROCESSES,
	EXITED,
	CUT_SHORT,
	UPDATED,
	WARNINGS,
	FINDINGS,
	COMMANDS,
	RESIDENT,
	RESIDENT_PEAK,
	HOST,
	HOST_PEAK,
	DEVICE,
	DEVICE_PEAK,
	DEVICE_NEEDED,
	DEVICE_SIZE,
	QUEUE_DEPTH,
	QUEUE_UNFLUSHED,
	QUEUE_HELD,
	QUEUE_HELD_PEAK,
	QUEUE_PINNED,
	OWNER,
	OWNER_PEAK,
	METRICS,
};

static const struct metric table[METRICS] = {
	[PROCESSES] = { "clqmem_processes", COMBINE_SUM, "Processes that these labels stand for." },
	[EXITED] = { "clqmem_exited_processes", COMBINE_SUM,
	             "Processes that have exited, and were not killed." },
	[CUT_SHORT] = { "clqmem_cut_short_processes", COMBINE_SUM,
	                "Processes that have ended, and whose record may lack their last "
	                "commands." },
	[UPDATED] = { "clqmem_record_timestamp_seconds", COMBINE_LEAST,
	              "When the process last wrote its record." },
	[WARNINGS] = { "clqmem_warnings", COMBINE_SUM, "Warnings in the record." },
	[FINDINGS] = { "clqmem_findings", COMBINE_SUM,
	               "Warnings and notes in the record, by kind." },
	[COMMANDS] = { "clqmem_commands_total", COMBINE_SUM, "Commands enqueued." },
	[RESIDENT] = { "clqmem_resident_bytes", COMBINE_SUM,
	               "Resident size of the whole process." },
	[RESIDENT_PEAK] = { "clqmem_resident_peak_bytes", COMBINE_MOST,
	                    "Peak resident size of the whole process." },
	[HOST] = { "clqmem_host_bytes", COMBINE_SUM,
	           "Host memory allocated, by cause. Small allocations are sampled." },
	[HOST_PEAK] = { "clqmem_host_peak_bytes", COMBINE_MOST,
	                "Peak of host memory allocated, over all causes." },
	[DEVICE] = { "clqmem_device_bytes", COMBINE_SUM,
	             "Buffers on the device. With memory=\"host\", what a discrete one would "
	             "hold." },
	[DEVICE_PEAK] = { "clqmem_device_peak_bytes", COMBINE_MOST,
	                  "Peak of buffers on the device." },
	[DEVICE_NEEDED] = { "clqmem_device_needed_bytes", COMBINE_MOST,
	                    "That peak, had each buffer been placed as it was made." },
	[DEVICE_SIZE] = { "clqmem_device_size_bytes", COMBINE_LEAST, "Size of the device." },
	[QUEUE_DEPTH] = { "clqmem_queue_pending_commands", COMBINE_SUM, "Depth of the queue." },
	[QUEUE_UNFLUSHED] = { "clqmem_queue_unflushed_commands", COMBINE_SUM,
	                      "Commands since the queue's last flush." },
	[QUEUE_HELD] = { "clqmem_queue_held_bytes", COMBINE_SUM,
	                 "Host memory that the queue's commands hold." },
	[QUEUE_HELD_PEAK] = { "clqmem_queue_held_peak_bytes", COMBINE_MOST,
	                      "Peak of host memory that the queue's commands held." },
	[QUEUE_PINNED] = { "clqmem_queue_pinned_bytes", COMBINE_SUM,
	                   "Released buffers that the queue's commands keep alive." },
	[OWNER] = { "clqmem_owner_bytes", COMBINE_SUM,
	            "Memory of the largest owners, by the program's own line." },
	[OWNER_PEAK] = { "clqmem_owner_peak_bytes", COMBINE_SUM,
	                 "What the largest owners had at their place's peak." },
};

struct process {
	struct metrics *metrics;
	const struct profile *profile;
	const char *labels;
	bool is_listed; /* if not, it shares its labels with the other light ones */
};

static void add_findings(const struct process *process)
{
	struct metrics *metrics = process->metrics;

	metrics_add(metrics, WARNINGS, process->labels, 0);
	for (size_t i = 0; i < process->profile->finding_count; i++) {
		const struct profile_finding *finding = &process->profile->findings[i];
		bool is_known = findings_rank(finding->kind) != findings_rank("");
		const char *labels = metrics_label(metrics, process->labels, "kind",
		                                   is_known ? finding->kind : OTHERS);

		metrics_add(metrics, WARNINGS, process->labels,
		            finding->severity == SEVERITY_WARNING);
		metrics_add(metrics, FINDINGS,
		            metrics_label(metrics, labels, "severity",
		                          severity_words[finding->severity]),
		            1);
	}
}

static void add_host(const struct process *process)
{
	const struct profile *profile = process->profile;
	uint64_t bytes[OWNER_CAUSES] = { 0 };

	for (size_t i = 0; i < profile->owner_count; i++) {
		const struct profile_owner *owner = &profile->owners[i];

		if (owner->place == PLACE_HOST)
			bytes[owner->cause] =
				min_u64(bytes[owner->cause] + owner->bytes, INT64_MAX);
	}
	for (size_t cause = 0; cause < OWNER_STACK; cause++)
		if (cause != OWNER_HEAP || profile->settings.heap || bytes[cause])
			metrics_add(process->metrics, HOST,
			            metrics_label(process->metrics, process->labels, "cause",
			                          cause_words[cause]),
			            bytes[cause]);
	metrics_add(process->metrics, HOST_PEAK, process->labels, profile->host.peak_bytes);
}

static void add_device(const struct process *process, const struct profile_device *device,
                       bool is_listed)
{
	struct metrics *metrics = process->metrics;
	uint64_t index = (uint64_t)(device - process->profile->devices);
	const char *labels =
		is_listed ? metrics_number_label(metrics, process->labels, "device", index)
			  : metrics_label(metrics, process->labels, "device", OTHERS);
	bool is_pretended = device->global_bytes &&
	                    device->global_bytes == process->profile->settings.device_bytes;

	labels = metrics_label(metrics, labels, "name", is_listed ? device->name : NULL);
	labels = metrics_label(metrics, labels, "memory", device->own_memory ? "own" : "host");
	metrics_add(metrics, DEVICE, labels, device->bytes);
	metrics_add(metrics, DEVICE_PEAK, labels, device->peak_bytes);
	metrics_add(metrics, DEVICE_NEEDED, labels, device->needed_bytes);
	if (is_listed)
		metrics_add(
			metrics, DEVICE_SIZE,
			metrics_label(metrics, labels, "basis", is_pretended ? "pretended" : NULL),
			device->global_bytes);
}

static void add_devices(const struct process *process)
{
	const struct profile *profile = process->profile;
	struct top top = top_start(&process->metrics->arena, process->is_listed ? DEVICES_MAX : 0);

	for (size_t i = 0; i < profile->device_count; i++) {
		const struct profile_device *light =
			top_offer(&top, &profile->devices[i], profile->devices[i].needed_bytes);

		if (light)
			add_device(process, light, false);
	}
	for (size_t i = 0; i < top.count; i++)
		add_device(process, top.items[i].item, true);
}

static void add_queue(const struct process *process, const struct profile_queue *queue,
                      bool is_listed)
{
	struct metrics *metrics = process->metrics;
	const char *labels =
		is_listed ? metrics_number_label(metrics, process->labels, "queue", queue->id)
			  : metrics_label(metrics, process->labels, "queue", OTHERS);

	labels = metrics_label(metrics, labels, "name", is_listed ? queue->name : NULL);

	const char *held =
		metrics_label(metrics, labels, "basis",
	                      queue->bytes_basis == BYTES_ESTIMATE ? "estimate" : "measured");

	metrics_add(metrics, QUEUE_DEPTH,
	            metrics_label(metrics, labels, "basis", depth_basis_words[queue->depth_basis]),
	            queue->depth);
	metrics_add(metrics, QUEUE_UNFLUSHED, labels, queue->unflushed);
	metrics_add(metrics, QUEUE_HELD, held, queue->held_bytes);
	metrics_add(metrics, QUEUE_HELD_PEAK, held, queue->peak_held_bytes);
	metrics_add(metrics, QUEUE_PINNED, labels, queue->pinned_bytes);
}

static void add_queues(const struct process *process)
{
	const struct profile *profile = process->profile;
	struct top top = top_start(&process->metrics->arena, process->is_listed ? QUEUES_MAX : 0);

	for (size_t i = 0; i < profile->queue_count; i++) {
		struct profile_queue *queue = &profile->queues[i];
		const struct profile_queue *light =
			top_offer(&top, queue, queue->peak_held_bytes + queue->peak_pinned_bytes);

		if (light)
			add_queue(process, light, false);
	}
	for (size_t i = 0; i < top.count; i++)
		add_queue(process, top.items[i].item, true);
}

/* The owners of one place, cause and name whose stacks meet in one line of the program's. */
struct line {
	const char *labels;
	uint64_t bytes;
	uint64_t peak_bytes;
	bool sampled;
};

static const char *owner_labels(const struct process *process, const struct profile_owner *owner)
{
	struct metrics *metrics = process->metrics;
	const struct profile_frame *frame = text_own_frame(&owner->site);
	const char *labels =
		metrics_label(metrics, process->labels, "place", place_words[owner->place]);

	if (owner->place == PLACE_DEVICE)
		labels = metrics_number_label(metrics, labels, "device", owner->device_index);
	labels = metrics_label(metrics, labels, "cause", cause_words[owner->cause]);
	labels = metrics_label(metrics, labels, "name", owner->name);
	return metrics_label(metrics, labels, "line",
	                     frame ? naming_line(&metrics->arena, frame) : NULL);
}

static int by_labels(const void *one, const void *other)
{
	return strcmp(((const struct line *)one)->labels, ((const struct line *)other)->labels);
}

static size_t list_lines(const struct process *process, struct line *lines)
{
	const struct profile *profile = process->profile;
	size_t count = 0;
	size_t merged = 0;

	for (size_t i = 0; i < profile->owner_count; i++) {
		const struct profile_owner *owner = &profile->owners[i];

		if (!owner->folded && (owner->bytes || owner->peak_bytes) &&
		    (owner->place == PLACE_HOST ||
		     profile->devices[owner->device_index].own_memory))
			lines[count++] = (struct line){ owner_labels(process, owner), owner->bytes,
				                        owner->peak_bytes, owner->site.sampled };
	}
	qsort(lines, count, sizeof *lines, by_labels);
	for (size_t i = 0; i < count; i++) {
		struct line *last = merged ? &lines[merged - 1] : NULL;

		if (!last || by_labels(last, &lines[i]) != 0) {
			lines[merged++] = lines[i];
			continue;
		}
		last->bytes = min_u64(last->bytes + lines[i].bytes, INT64_MAX);
		last->peak_bytes = min_u64(last->peak_bytes + lines[i].peak_bytes, INT64_MAX);
		last->sampled |= lines[i].sampled;
	}
	return merged;
}

/* Each metric has its own largest, so that an old peak does not hide what grows now. */
static void add_owners(const struct process *process)
{
	struct metrics *metrics = process->metrics;
	struct line *lines = need_memory(
		arena_array(&metrics->arena, process->profile->owner_count, sizeof *lines));
	size_t count = list_lines(process, lines);

	for (size_t metric = OWNER; metric <= OWNER_PEAK; metric++) {
		struct top top = top_start(&metrics->arena, OWNERS_MAX);

		for (size_t i = 0; i < count; i++)
			top_offer(&top, &lines[i],
			          metric == OWNER ? lines[i].bytes : lines[i].peak_bytes);
		top_sort(&top);
		for (size_t i = 0; i < top.count && top.items[i].weight; i++) {
			const struct line *line = top.items[i].item;

			metrics_add(metrics, metric,
			            metrics_label(metrics, line->labels, "basis",
			                          line->sampled ? "sampled" : "exact"),
			            top.items[i].weight);
		}
	}
}

struct metrics series_start(void)
{
	return (struct metrics){ .table = table, .count = METRICS };
}

void series_add(struct metrics *metrics, const struct record *record, const char *labels,
                bool is_listed)
{
	const struct profile *profile = &record->profile;
	const struct process process = { metrics, profile, labels, is_listed };

	metrics_add(metrics, PROCESSES, labels, 1);
	metrics_add(metrics, EXITED, labels, profile->complete || profile->end.how == END_EXITED);
	metrics_add(metrics, CUT_SHORT, labels,
	            !profile->complete && profile_has_ended(profile) &&
	                    !profile->end.has_all_commands);
	metrics_add(
		metrics, UPDATED, labels,
		(profile->process.started_unix_ms + profile->process.elapsed_ns / MILLISECOND_NS) /
			1000);
	metrics_add(metrics, RESIDENT, labels, profile->memory.rss_bytes);
	metrics_add(metrics, RESIDENT_PEAK, labels, profile->process.peak_rss_bytes);
	/* A counter for the others would fall when one of them becomes heavy. */
	if (is_listed)
		metrics_add(metrics, COMMANDS, labels, record_totals(record).commands);
	add_findings(&process);
	add_queues(&process);
	add_host(&process);
	add_devices(&process);
	if (is_listed)
		add_owners(&process);
}
