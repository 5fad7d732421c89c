/* Records as text: the merged view of a job, and the layer's own report of one process. */
#include "cli/base/message.h"
#include "cli/views/figure.h"
#include "cli/views/job_owners.h"
#include "cli/views/naming.h"
#include "cli/views/report.h"
#include "text/sections.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MAX_GROUPS_SHOWN 12
#define MAX_PROCESSES_NAMED 3

/* One process's warning. Those of the same name make a group. */
struct sighting {
	const char *name;
	size_t record;
};

static int by_text(const void *one, const void *other)
{
	return strcmp(*(const char *const *)one, *(const char *const *)other);
}

static size_t count_hosts(const struct record_set *set, struct arena *arena)
{
	const char **hosts = need_memory(arena_array(arena, set->count, sizeof *hosts));
	size_t count = 1;

	for (size_t i = 0; i < set->count; i++)
		hosts[i] = or_unknown(set->records[i].profile.process.host);
	qsort(hosts, set->count, sizeof *hosts, by_text);
	for (size_t i = 1; i < set->count; i++)
		count += strcmp(hosts[i - 1], hosts[i]) != 0;
	return count;
}

static void write_verdict(struct strbuf *out, const struct record_set *set, struct arena *arena)
{
	const struct record *first = &set->records[0];
	struct record_totals totals = record_totals(first);
	struct record_peaks usual = record_set_medians(set);
	size_t hosts = count_hosts(set, arena);
	size_t warned = 0;
	size_t partial = 0;

	for (size_t i = 0; i < set->count; i++) {
		warned += record_totals(&set->records[i]).warnings > 0;
		partial += !set->records[i].profile.complete;
	}
	strbuf_printf(out, "clqmem: %s processes on %s host%s", COUNT(set->count), COUNT(hosts),
	              plural(hosts));
	if (partial)
		strbuf_printf(out, ", %s not seen to the end", COUNT(partial));
	if (warned || !partial)
		strbuf_printf(out, ", %s with warnings", warned ? COUNT(warned) : "none");
	strbuf_puts(out, ".\n");
	layout_printf(out, 0,
	              "%s %s, with peaks of %s%s held, %s pinned and %s resident. "
	              "The medians of the others are %s, %s and %s.",
	              record_set_has_outlier(set) ? "The outlier is" : "None stands out. First is",
	              first->label, totals.held_is_estimate ? "about " : "",
	              SIZE(totals.peak_held_bytes), SIZE(totals.peak_pinned_bytes),
	              SIZE(first->profile.process.peak_rss_bytes), SIZE(usual.held_bytes),
	              SIZE(usual.pinned_bytes), SIZE(usual.resident_bytes));
}

static int by_name_and_record(const void *one_sighting, const void *other_sighting)
{
	const struct sighting *one = one_sighting;
	const struct sighting *other = other_sighting;
	int order = strcmp(one->name, other->name);

	return order ? order : compare_numbers(one->record, other->record);
}

static struct sighting *list_sightings(const struct record_set *set, size_t *count,
                                       struct arena *arena)
{
	size_t room = 0;

	for (size_t i = 0; i < set->count; i++)
		room += set->records[i].profile.finding_count;

	struct sighting *sightings = need_memory(arena_array(arena, room, sizeof *sightings));

	*count = 0;
	for (size_t i = 0; i < set->count; i++) {
		const struct profile *profile = &set->records[i].profile;

		for (size_t j = 0; j < profile->finding_count; j++)
			if (profile->findings[j].severity == SEVERITY_WARNING)
				sightings[(*count)++] = (struct sighting){
					naming_finding(arena, &profile->findings[j]), i
				};
	}
	qsort(sightings, *count, sizeof *sightings, by_name_and_record);
	return sightings;
}

static void write_group(struct strbuf *out, const struct record_set *set,
                        const struct sighting *group, size_t count, struct arena *arena)
{
	const char *names = "";
	size_t processes = 0;

	for (size_t i = 0; i < count; i++) {
		if (i > 0 && group[i].record == group[i - 1].record)
			continue;
		if (++processes <= MAX_PROCESSES_NAMED)
			names = arena_printf(arena, "%s%s%s", names, i ? ", " : "",
			                     set->records[group[i].record].label);
	}
	if (processes == set->count)
		names = "every process";
	else if (processes > MAX_PROCESSES_NAMED)
		names = arena_printf(arena, "%s and %s more", names,
		                     COUNT(processes - MAX_PROCESSES_NAMED));
	layout_printf(out, 4, "  %s: %s", group->name, names);
}

static void write_groups(struct strbuf *out, const struct record_set *set, struct arena *arena)
{
	size_t count;
	const struct sighting *sightings = list_sightings(set, &count, arena);
	size_t groups = 0;

	if (count)
		strbuf_puts(out, "\nwarnings\n");
	for (size_t first = 0, end = 1; first < count; end++) {
		if (end < count && strcmp(sightings[first].name, sightings[end].name) == 0)
			continue;
		if (++groups <= MAX_GROUPS_SHOWN)
			write_group(out, set, sightings + first, end - first, arena);
		first = end;
	}
	if (groups > MAX_GROUPS_SHOWN)
		strbuf_printf(out, "  and %s more\n", COUNT(groups - MAX_GROUPS_SHOWN));
}

/* `marked` says that an estimate was shown above, so the legend is needed. */
static void write_processes(struct strbuf *out, const struct record_set *set, bool marked)
{
	struct table table = { .align = "lrrrrrrr" };
	bool cut_off = false;

	table_headings(&table, "host|rank|commands|depth|held|pinned|resident|warnings");
	for (size_t i = 0; i < set->count; i++) {
		const struct profile *profile = &set->records[i].profile;
		struct record_totals totals = record_totals(&set->records[i]);
		struct figure depth = figure_depth(totals.depth_basis, totals.peak_depth);
		struct figure held = { totals.peak_held_bytes, UNIT_BYTES,
			               totals.held_is_estimate ? ESTIMATED : CERTAIN };
		const char *mark = profile->complete ? "" : "*";

		table_cell(&table, "%s", or_unknown(profile->process.host));
		if (profile->process.rank == PROFILE_UNKNOWN)
			table_cell(&table, "%spid %" PRIu64, mark, profile->process.pid);
		else
			table_cell(&table, "%s%" PRId64, mark, profile->process.rank);
		table_cell(&table, "%s", COUNT(totals.commands));
		table_cell(&table, "%s", FIGURE(depth));
		table_cell(&table, "%s", FIGURE(held));
		table_cell(&table, "%s", SIZE(totals.peak_pinned_bytes));
		table_cell(&table, "%s", SIZE(profile->process.peak_rss_bytes));
		table_cell(&table, "%s", COUNT(totals.warnings));
		marked |= depth.certainty != CERTAIN || held.certainty != CERTAIN;
		cut_off |= !profile->complete;
	}
	strbuf_puts(out, "\n");
	table_finish(&table, out);
	layout_printf(out, 0,
	              "Depth, held and pinned are the peaks of a process's highest queue.%s%s",
	              marked ? " " FIGURE_LEGEND : "",
	              cut_off ? " * marks a record that stops before its process's end." : "");
}

void report_text(struct strbuf *out, const struct record_set *set, const struct text_style *style)
{
	const struct record *first = &set->records[0];
	struct arena arena = { 0 };

	if (set->count > 1) {
		write_verdict(out, set, &arena);
		write_groups(out, set, &arena);

		bool marked = job_owners(out, set);

		write_processes(out, set, marked);
		strbuf_puts(out, "\n");
		layout_printf(out, 0, "The report of %s, from %s:", first->label, first->path);
		strbuf_puts(out, "\n");
	}
	text_report(out, &first->profile, style);
	if (first->lines_missing) {
		strbuf_puts(out, "\n");
		layout_wrap(out, 0, first->lines_missing);
	}
	out->failed |= arena.failed;
	arena_release(&arena);
}
