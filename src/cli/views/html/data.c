#include "cli/views/html/data.h"

#include "cli/base/compare.h"
#include "cli/base/message.h"
#include "cli/views/encode.h"
#include "cli/views/naming.h"
#include "kernels/occupancy.h"
#include "profile/causes.h"
#include "profile/json.h"
#include "text/text.h"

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

static void append(json_t *list, json_t *item)
{
	if (json_array_append_new(list, item) != 0)
		need_memory(NULL);
}

/* Goes through the record's own writer, so that the page gets exactly what a record holds. */
static json_t *make_object(const struct schema *schema, const void *item)
{
	struct strbuf text = { 0 };

	json_write_object(&text, schema, item);

	json_t *object = json_loads(strbuf_text(&text), 0, NULL);

	strbuf_release(&text);
	return object;
}

/* The highest resident size in each of SPARK_POINTS equal parts of the run. */
static json_t *make_spark(const struct profile *profile)
{
	const struct profile_point *point = profile->timeline;
	size_t left = profile->point_count;
	uint64_t end_ns = left ? point[left - 1].memory.time_ns : 0;
	uint64_t latest = 0;
	json_t *spark = json_array();

	for (size_t part = 1; profile->point_count > 1 && part <= SPARK_POINTS; part++) {
		uint64_t until_ns = scale(end_ns, part, SPARK_POINTS);
		uint64_t highest = 0;

		for (; left && point->memory.time_ns <= until_ns; left--, point++) {
			latest = point->memory.rss_bytes;
			highest = max_u64(highest, latest);
		}
		append(spark, json_integer((json_int_t)(highest ? highest : latest)));
	}
	return spark;
}

/* The kernel's high-water mark can lag a little behind a sample. */
static uint64_t peak_resident_bytes(const struct profile *profile)
{
	uint64_t bytes = profile->process.peak_rss_bytes;

	for (size_t i = 0; i < profile->point_count; i++)
		bytes = max_u64(bytes, profile->timeline[i].memory.rss_bytes);
	return bytes;
}

/* Of the device that needed most; unknown for a record that has none. */
static json_t *make_need(const struct profile *profile)
{
	uint64_t bytes = 0;

	for (size_t i = 0; i < profile->device_count; i++)
		bytes = max_u64(bytes, profile->devices[i].needed_bytes);
	return profile->device_count ? json_integer((json_int_t)bytes) : json_null();
}

static json_t *make_summary(const struct record *record)
{
	const struct profile_process *process = &record->profile.process;
	struct record_totals totals = record_totals(record);
	bool has_file = strcmp(record->path, RECORD_STANDARD_INPUT) != 0;

	/* clang-format off */
	return json_pack("{sb so so so so ss ss sI sI sI sI sI sI sI so so}",
		"complete", record->profile.complete,
		"label", encode_text(record->label),
		"file", encode_text(has_file ? record->path : NULL),
		"host", encode_text(process->host),
		"command", encode_text(process->command),
		"depth_basis", depth_basis_words[totals.depth_basis],
		"bytes_basis", totals.held_is_estimate ? "estimate" : "measured",
		"elapsed_ns", (json_int_t)process->elapsed_ns,
		"peak_rss_bytes", (json_int_t)peak_resident_bytes(&record->profile),
		"warnings", (json_int_t)totals.warnings,
		"commands", (json_int_t)totals.commands,
		"peak_depth", (json_int_t)totals.peak_depth,
		"peak_held_bytes", (json_int_t)totals.peak_held_bytes,
		"peak_pinned_bytes", (json_int_t)totals.peak_pinned_bytes,
		"needed_bytes", make_need(&record->profile),
		"rss_bytes", make_spark(&record->profile));
	/* clang-format on */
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

static json_t *make_findings(const struct record_set *set, struct arena *arena)
{
	json_t *findings = json_array();
	struct occurrence *all;
	size_t count = 0;

	for (size_t i = 0; i < set->count; i++)
		count += set->records[i].profile.finding_count;
	all = need_memory(arena_array(arena, count + 1, sizeof *all));
	count = 0;
	for (size_t i = 0; i < set->count; i++) {
		const struct profile *profile = &set->records[i].profile;

		for (size_t j = 0; j < profile->finding_count; j++)
			all[count++] =
				(struct occurrence){ finding_key(arena, &profile->findings[j]), i,
				                     &profile->findings[j] };
	}
	qsort(all, count, sizeof *all, by_key);
	for (size_t first = 0, end = 0; first < count; first = end) {
		json_t *positions = json_array();

		for (; end < count && strcmp(all[end].key, all[first].key) == 0; end++)
			if (end == first || all[end].position != all[end - 1].position)
				append(positions, json_integer((json_int_t)all[end].position));
		append(findings, json_pack("{so so}", "finding",
		                           make_object(&profile_finding_schema, all[first].finding),
		                           "processes", positions));
	}
	return findings;
}

static json_t *make_occupancy(const struct profile_kernel *kernel)
{
	struct occupancy occupancy = occupancy_of_kernel(kernel);

	if (occupancy.limiter == LIMITER_UNKNOWN)
		return json_pack("{sn sn}", "limiter", "unit_groups");
	return json_pack("{ss sI}", "limiter", limiter_name(occupancy.limiter), "unit_groups",
	                 (json_int_t)occupancy.groups);
}

static json_t *make_coverage(const struct profile *profile, struct arena *arena)
{
	if (profile->complete)
		return json_null();
	return encode_text(arena_printf(arena, "This covers %s. %s", text_coverage(arena, profile),
	                                text_ending(arena, profile)));
}

/* Gives about the bytes that the record adds to the page. */
static size_t add_record(json_t *records, const struct record_set *set, size_t position,
                         struct arena *arena)
{
	const struct record *record = &set->records[position];
	json_t *occupancy = json_array();

	for (size_t i = 0; i < record->profile.kernel_count; i++)
		append(occupancy, make_occupancy(&record->profile.kernels[i]));

	json_t *whole =
		json_pack("{so so so so}", "coverage", make_coverage(&record->profile, arena),
	                  "lines_missing", encode_text(record->lines_missing), "occupancy",
	                  occupancy, "profile", make_object(&profile_schema, &record->profile));

	if (json_object_set_new(records, arena_printf(arena, "%zu", position), whole) != 0)
		need_memory(NULL);
	return json_dumpb(whole, NULL, 0, JSON_COMPACT | JSON_ENSURE_ASCII);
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
static json_t *make_records(const struct record_set *set, struct arena *arena)
{
	json_t *records = json_object();
	size_t next[] = { next_record(set, 0, false), next_record(set, 0, true) };
	size_t bytes = add_record(records, set, 0, arena);

	for (bool warned = false; bytes < RECORDS_BYTES && min_u64(next[0], next[1]) < set->count;
	     warned = !warned) {
		if (next[warned] == set->count)
			continue;
		bytes += add_record(records, set, next[warned], arena);
		next[warned] = next_record(set, next[warned], warned);
	}
	return records;
}

static json_t *make_causes(void)
{
	json_t *causes = json_array();

	for (size_t i = 0; i < MEMORY_CAUSES; i++)
		append(causes,
		       json_pack("{ss ss sb}", "key", memory_causes[i].key, "label",
		                 memory_causes[i].label, "estimate", memory_causes[i].is_estimate));
	return causes;
}

void html_data(struct strbuf *out, const struct record_set *set)
{
	struct arena arena = { 0 };
	json_t *processes = json_array();

	for (size_t i = 0; i < set->count; i++)
		append(processes, make_summary(&set->records[i]));
	encode_write(out,
	             json_pack("{sb so so so so}", "stands_out", record_set_has_outlier(set),
	                       "causes", make_causes(), "processes", processes, "findings",
	                       make_findings(set, &arena), "records", make_records(set, &arena)),
	             0);
	out->failed |= arena.failed;
	arena_release(&arena);
}
