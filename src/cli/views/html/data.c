#include "cli/views/html/data.h"

#include "cli/base/message.h"
#include "cli/views/figure.h"
#include "cli/views/naming.h"
#include "kernels/occupancy.h"
#include "profile/json.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Whole records are added until they take this much. */
#define RECORDS_BYTES (2 * MIB)
#define SPARK_POINTS 24

/* One finding of one process. */
struct occurrence {
	const char *key;
	size_t position;
	const struct profile_finding *finding;
};

static void write_string(struct strbuf *out, const char *key, const char *text)
{
	strbuf_printf(out, "\"%s\":", key);
	json_write_string(out, text);
	strbuf_puts(out, ",");
}

static void write_number(struct strbuf *out, const char *key, uint64_t number)
{
	strbuf_printf(out, "\"%s\":%" PRIu64 ",", key, number);
}

/* The highest resident size in each of SPARK_POINTS equal parts of the run. */
static void write_spark(struct strbuf *out, const struct profile *profile)
{
	const struct profile_point *point = profile->timeline;
	size_t left = profile->point_count;
	uint64_t end_ns = left ? point[left - 1].memory.time_ns : 0;
	uint64_t latest = 0;

	strbuf_puts(out, "\"rss_bytes\":[");
	for (size_t part = 1; profile->point_count > 1 && part <= SPARK_POINTS; part++) {
		uint64_t until_ns = scale(end_ns, part, SPARK_POINTS);
		uint64_t highest = 0;

		for (; left && point->memory.time_ns <= until_ns; left--, point++) {
			latest = point->memory.rss_bytes;
			highest = max_u64(highest, latest);
		}
		strbuf_printf(out, "%s%" PRIu64, part > 1 ? "," : "", highest ? highest : latest);
	}
	strbuf_puts(out, "]");
}

static void write_summary(struct strbuf *out, const struct record *record)
{
	const struct profile *profile = &record->profile;
	struct record_totals totals = record_totals(record);
	const char *slash = strrchr(record->path, '/');

	strbuf_printf(out, "\n{\"complete\":%s,", profile->complete ? "true" : "false");
	write_string(out, "label", record->label);
	write_string(out, "file", slash ? slash + 1 : record->path);
	write_string(out, "host", profile->process.host);
	write_string(out, "command", profile->process.command);
	write_string(out, "depth_basis", depth_basis_words[totals.depth_basis]);
	write_string(out, "bytes_basis", totals.held_is_estimate ? "estimate" : "measured");
	write_number(out, "elapsed_ns", profile->process.elapsed_ns);
	write_number(out, "peak_rss_bytes", profile->process.peak_rss_bytes);
	write_number(out, "warnings", totals.warnings);
	write_number(out, "commands", totals.commands);
	write_number(out, "peak_depth", totals.peak_depth);
	write_number(out, "peak_held_bytes", totals.peak_held_bytes);
	write_number(out, "peak_pinned_bytes", totals.peak_pinned_bytes);
	write_spark(out, profile);
	strbuf_puts(out, "}");
}

static const char *finding_key(struct arena *arena, const struct profile_finding *finding)
{
	return arena_printf(arena, "%s %s %s", severity_words[finding->severity],
	                    naming_finding(arena, finding),
	                    finding->subject ? finding->subject : "");
}

static int by_key(const void *first, const void *second)
{
	const struct occurrence *a = first;
	const struct occurrence *b = second;
	int order = strcmp(a->key, b->key);

	return order ? order : compare_numbers(a->position, b->position);
}

static void write_findings(struct strbuf *out, const struct record_set *set)
{
	struct arena arena = { 0 };
	struct occurrence *all;
	size_t count = 0;

	for (size_t i = 0; i < set->count; i++)
		count += set->records[i].profile.finding_count;
	all = need_memory(arena_array(&arena, count + 1, sizeof *all));
	count = 0;
	for (size_t i = 0; i < set->count; i++) {
		const struct profile *profile = &set->records[i].profile;

		for (size_t j = 0; j < profile->finding_count; j++)
			all[count++] =
				(struct occurrence){ finding_key(&arena, &profile->findings[j]), i,
				                     &profile->findings[j] };
	}
	qsort(all, count, sizeof *all, by_key);
	for (size_t first = 0, end = 0; first < count; first = end) {
		strbuf_printf(out, "%s\n{\"finding\":", first ? "," : "");
		json_write_object(out, &profile_finding_schema, all[first].finding);
		strbuf_printf(out, ",\"processes\":[%zu", all[first].position);
		for (end++; end < count && strcmp(all[end].key, all[first].key) == 0; end++)
			if (all[end].position != all[end - 1].position)
				strbuf_printf(out, ",%zu", all[end].position);
		strbuf_puts(out, "]}");
	}
	out->failed |= arena.failed;
	arena_release(&arena);
}

static void write_occupancy(struct strbuf *out, const struct profile_kernel *kernel)
{
	struct occupancy occupancy = occupancy_of_kernel(kernel);

	if (occupancy.limiter == LIMITER_UNKNOWN) {
		strbuf_puts(out, "{\"limiter\":null,\"unit_groups\":null}");
		return;
	}
	strbuf_puts(out, "{");
	write_string(out, "limiter", limiter_name(occupancy.limiter));
	strbuf_printf(out, "\"unit_groups\":%" PRIu64 "}", occupancy.groups);
}

static void write_record(struct strbuf *out, const struct record_set *set, size_t position)
{
	const struct record *record = &set->records[position];

	strbuf_printf(out, "%s\n\"%zu\":{", position ? "," : "", position);
	write_string(out, "lines_missing", record->lines_missing);
	strbuf_puts(out, "\"occupancy\":[");
	for (size_t i = 0; i < record->profile.kernel_count; i++) {
		strbuf_puts(out, i ? "," : "");
		write_occupancy(out, &record->profile.kernels[i]);
	}
	strbuf_puts(out, "],\"profile\":");
	json_write_object(out, &profile_schema, &record->profile);
	strbuf_puts(out, "}");
}

/* The first record after `position` that has warnings, or that has none; else the set's count. */
static size_t next_record(const struct record_set *set, size_t position, bool warned)
{
	while (++position < set->count)
		if ((record_totals(&set->records[position]).warnings > 0) == warned)
			return position;
	return set->count;
}

/* After the outlier come records with warnings and without in turn, so that both can be seen. */
static void write_records(struct strbuf *out, const struct record_set *set)
{
	size_t limit = out->length + RECORDS_BYTES;
	size_t next[] = { next_record(set, 0, false), next_record(set, 0, true) };

	write_record(out, set, 0);
	for (bool warned = false; out->length < limit && min_u64(next[0], next[1]) < set->count;
	     warned = !warned) {
		if (next[warned] == set->count)
			continue;
		write_record(out, set, next[warned]);
		next[warned] = next_record(set, next[warned], warned);
	}
}

void html_data(struct strbuf *out, const struct record_set *set)
{
	strbuf_puts(out, "{\"processes\":[");
	for (size_t i = 0; i < set->count; i++) {
		strbuf_puts(out, i ? "," : "");
		write_summary(out, &set->records[i]);
	}
	strbuf_puts(out, "],\n\"findings\":[");
	write_findings(out, set);
	strbuf_puts(out, "],\n\"records\":{");
	write_records(out, set);
	strbuf_puts(out, "}}");
}
