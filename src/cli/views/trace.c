/* clqmem report --format trace: Chrome's trace event JSON, which Perfetto opens. Each record is a
 * process with counter tracks, and with threads that stand for its findings, phases and queues. */
#include "base/utf8.h"
#include "cli/base/compare.h"
#include "cli/base/message.h"
#include "cli/views/encode.h"
#include "cli/views/naming.h"
#include "cli/views/report.h"
#include "profile/causes.h"
#include "profile/schema.h"

#include <stdlib.h>
#include <string.h>

/* A viewer needs one thread's slices to nest, so spans that overlap get further threads: lanes. */
#define MAX_LANES 32

/* Times are in microseconds. This many digits keep their nanoseconds for a run of 100 days. */
#define TIME_DIGITS 16

struct trace {
	struct strbuf *out;
	struct strbuf text; /* scratch */
	struct arena arena;
	bool started;
	uint64_t last_id; /* of any process or thread: real ids repeat from host to host */
	/* Of the record being written. */
	const struct profile *profile;
	uint64_t pid;
	uint64_t offset_ns;
};

/* A viewer names a counter's track by its name and its unit together. */
struct counter {
	const char *name;
	const char *unit;
	size_t offset;  /* of its figure, in a point's memory or in a level */
	uint64_t queue; /* the queue's id; 0 for a figure of memory */
};

#define MEMORY(member) offsetof(struct profile_memory, member)
#define LEVEL(member) offsetof(struct profile_level, member)
#define BYTES "(bytes)"
#define ESTIMATE "(bytes, estimate)"

/* A viewer shows a name as it is, so control characters are spelled out as on a terminal. */
static json_t *printable(struct trace *trace, const char *text)
{
	strbuf_truncate(&trace->text, 0);
	utf8_append_printable(&trace->text, text ? text : "");
	return json_string(strbuf_text(&trace->text));
}

static double microseconds(uint64_t ns)
{
	return (double)ns / MICROSECOND_NS;
}

/* `rest` is an object with the event's other members, and is released. Events are written one by
 * one, since a large job has millions. */
static void write_event(struct trace *trace, const char *type, const char *name, uint64_t tid,
                        uint64_t time_ns, json_t *rest)
{
	json_t *event = json_pack("{ss sI sI so sf}", "ph", type, "pid", (json_int_t)trace->pid,
	                          "tid", (json_int_t)tid, "name", printable(trace, name), "ts",
	                          microseconds(trace->offset_ns + time_ns));

	trace->out->failed |= json_object_update(event, rest) != 0;
	json_decref(rest);
	strbuf_puts(trace->out, trace->started ? ",\n" : "\n");
	trace->started = true;
	encode_write(trace->out, event, JSON_REAL_PRECISION(TIME_DIGITS));
}

/* `what` is "process_name" or "thread_name". */
static uint64_t add_track(struct trace *trace, const char *what, const char *name)
{
	write_event(trace, "M", what, ++trace->last_id, 0,
	            json_pack("{s{so}}", "args", "name", printable(trace, name)));
	return trace->last_id;
}

static const char *queue_name(struct trace *trace, uint64_t id)
{
	const struct profile *profile = trace->profile;

	for (size_t i = 0; i < profile->queue_count; i++)
		if (profile->queues[i].id == id)
			return naming_queue(&trace->arena, &profile->queues[i]);
	return naming_queue(&trace->arena, &(struct profile_queue){ .id = id });
}

static const struct profile_level *find_level(const struct profile_point *point, uint64_t queue)
{
	for (size_t i = 0; i < point->level_count; i++)
		if (point->levels[i].queue == queue)
			return &point->levels[i];
	return NULL;
}

static uint64_t counter_at(const struct counter *counter, const struct profile_point *point)
{
	const void *item =
		counter->queue ? (const void *)find_level(point, counter->queue) : &point->memory;

	return item ? *(const uint64_t *)((const char *)item + counter->offset) : 0;
}

/* Only changes are written, and a figure that stays 0 has no track. */
static void write_counter(struct trace *trace, const struct counter *counter)
{
	const struct profile_point *points = trace->profile->timeline;
	size_t count = trace->profile->point_count;
	bool used = false;

	for (size_t i = 0; i < count && !used; i++)
		used = counter_at(counter, &points[i]) > 0;
	for (size_t i = 0; i < count && used; i++) {
		uint64_t value = counter_at(counter, &points[i]);
		uint64_t time_ns = points[i].memory.time_ns;

		if (i > 0 && value == counter_at(counter, &points[i - 1]))
			continue;
		/* A queue's figure is its highest since the previous point, so it starts there. */
		if (counter->queue)
			time_ns = i > 0 ? points[i - 1].memory.time_ns : 0;
		write_event(trace, "C", counter->name, trace->pid, time_ns,
		            json_pack("{s{sI}}", "args", counter->unit, (json_int_t)value));
	}
}

static void write_memory(struct trace *trace)
{
	bool estimate = false;

	for (size_t i = 0; i < trace->profile->queue_count; i++)
		estimate |= trace->profile->queues[i].bytes_basis == BYTES_ESTIMATE;

	for (const struct memory_cause *cause = memory_causes;
	     cause < memory_causes + MEMORY_CAUSES; cause++) {
		bool is_estimate =
			cause->is_estimate || (estimate && cause->offset == MEMORY(command_bytes));
		char name[64];

		snprintf(name, sizeof name, "host allocated: %s", cause->label);
		write_counter(trace, &(struct counter){ name, is_estimate ? ESTIMATE : BYTES,
		                                        cause->offset, 0 });
	}

	const struct counter counters[] = {
		{ "host resident: whole process", BYTES, MEMORY(rss_bytes), 0 },
		{ "host resident: unattributed growth", "(bytes, lower bound)",
		  MEMORY(unattributed_bytes), 0 },
		{ "device: buffers", BYTES, MEMORY(device_bytes), 0 },
	};

	for (size_t i = 0; i < ARRAY_LENGTH(counters); i++)
		write_counter(trace, &counters[i]);
}

static void write_levels(struct trace *trace, const struct profile_queue *queue)
{
	static const char *const depth_units[] = {
		[DEPTH_EXACT] = "depth",
		[DEPTH_SAMPLED] = "depth (sampled)",
		[DEPTH_UPPER_BOUND] = "depth (upper bound)",
	};
	const char *name = naming_queue(&trace->arena, queue);
	const struct counter counters[] = {
		{ name, depth_units[queue->depth_basis], LEVEL(depth), queue->id },
		{ name, "unflushed", LEVEL(unflushed), queue->id },
		{ name, queue->bytes_basis == BYTES_ESTIMATE ? "held " ESTIMATE : "held " BYTES,
		  LEVEL(held_bytes), queue->id },
	};

	for (size_t i = 0; queue->id && i < ARRAY_LENGTH(counters); i++)
		write_counter(trace, &counters[i]);
}

static void write_finding(struct trace *trace, uint64_t tid, const struct profile_finding *finding)
{
	const char *name = arena_printf(&trace->arena, "%s: %s", severity_words[finding->severity],
	                                finding->kind);
	json_t *args = json_pack("{so so so}", "message", printable(trace, finding->message), "fix",
	                         printable(trace, finding->fix), "what",
	                         printable(trace, naming_finding(&trace->arena, finding)));

	write_event(trace, "i", name, tid, finding->time_ns,
	            json_pack("{ss ss so}", "s", "t", "cat", "finding", "args", args));
}

static void write_findings(struct trace *trace)
{
	const struct profile *profile = trace->profile;
	uint64_t tid = profile->finding_count ? add_track(trace, "thread_name", "findings") : 0;

	for (size_t i = 0; i < profile->finding_count; i++)
		write_finding(trace, tid, &profile->findings[i]);
}

/* A mark is the start of a phase, and a record keeps only the first ones. If later marks were
 * dropped, the last phase has no known end, and is shown as an instant. */
static void write_phases(struct trace *trace)
{
	const struct profile *profile = trace->profile;
	uint64_t tid = profile->mark_count ? add_track(trace, "thread_name", "phases") : 0;
	uint64_t entered = 0;

	for (size_t i = 0; i < profile->phase_count; i++)
		entered += profile->phases[i].entered;
	for (size_t i = 0; i < profile->mark_count; i++) {
		const struct profile_phase_start *mark = &profile->marks[i];
		bool last = i + 1 == profile->mark_count;
		bool whole = !last || entered <= profile->mark_count;
		uint64_t end_ns = last ? profile->process.elapsed_ns : mark[1].time_ns;
		double length = microseconds(excess(end_ns, mark->time_ns));

		if (mark->name)
			write_event(trace, whole ? "X" : "i", mark->name, tid, mark->time_ns,
			            json_pack("{so* ss}", "dur", whole ? json_real(length) : NULL,
			                      "cat", "phase"));
	}
}

static int by_queue_and_start(const void *first, const void *second)
{
	const struct profile_span *a = first;
	const struct profile_span *b = second;

	return a->queue != b->queue ? compare_numbers(a->queue, b->queue)
	                            : compare_numbers(a->start_ns, b->start_ns);
}

/* The spans of one queue, in order of their start. */
static void write_queue_spans(struct trace *trace, const struct profile_span *spans, size_t count)
{
	const char *name =
		arena_printf(&trace->arena, "%s on the device", queue_name(trace, spans->queue));
	uint64_t tids[MAX_LANES] = { 0 };
	uint64_t ends_ns[MAX_LANES] = { 0 };

	for (const struct profile_span *span = spans; span < END_OF(spans, count); span++) {
		size_t lane = 0;

		while (lane + 1 < MAX_LANES && ends_ns[lane] > span->start_ns)
			lane++;
		if (!tids[lane])
			tids[lane] = add_track(trace, "thread_name", name);
		ends_ns[lane] = span->end_ns;
		write_event(trace, "X", span->name ? span->name : "several commands", tids[lane],
		            span->start_ns,
		            json_pack("{sf ss s{sI}}", "dur",
		                      microseconds(excess(span->end_ns, span->start_ns)), "cat",
		                      "device", "args", "commands", (json_int_t)span->commands));
	}
}

static void write_spans(struct trace *trace)
{
	size_t count = trace->profile->timing.span_count;

	if (!count)
		return;

	struct profile_span *spans = need_memory(arena_array(&trace->arena, count, sizeof *spans));

	memcpy(spans, trace->profile->timing.spans, count * sizeof *spans);
	qsort(spans, count, sizeof *spans, by_queue_and_start);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && spans[end].queue == spans[first].queue)
			end++;
		write_queue_spans(trace, spans + first, end - first);
	}
}

static void write_record(struct trace *trace, const struct record *record, uint64_t first_unix_ms)
{
	const struct profile *profile = &record->profile;
	const char *command = profile->process.command;
	uint64_t late_ms = excess(profile->process.started_unix_ms, first_unix_ms);

	trace->profile = profile;
	trace->offset_ns = scale(late_ms, MILLISECOND_NS, 1);
	trace->pid = trace->last_id + 1;
	add_track(trace, "process_name",
	          arena_printf(&trace->arena, "%s: %s", record->label, command ? command : ""));
	write_findings(trace);
	write_phases(trace);
	write_spans(trace);
	write_memory(trace);
	for (size_t i = 0; i < profile->queue_count; i++)
		write_levels(trace, &profile->queues[i]);
	trace->out->failed |= trace->arena.failed || trace->text.failed;
	arena_release(&trace->arena);
}

void report_trace(struct strbuf *out, const struct record_set *set)
{
	struct trace trace = { .out = out };
	uint64_t first_unix_ms = UINT64_MAX;

	for (size_t i = 0; i < set->count; i++)
		if (set->records[i].profile.process.started_unix_ms)
			first_unix_ms = min_u64(first_unix_ms,
			                        set->records[i].profile.process.started_unix_ms);
	strbuf_puts(out, "{\"displayTimeUnit\":\"ms\",\"traceEvents\":[");
	for (size_t i = 0; i < set->count; i++)
		write_record(&trace, &set->records[i], first_unix_ms);
	strbuf_puts(out, "\n]}\n");
	strbuf_release(&trace.text);
}
