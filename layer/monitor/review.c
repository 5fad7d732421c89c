#include "monitor/review.h"

#include "command/overlap.h"
#include "core/beacon.h"
#include "core/coverage.h"
#include "core/log.h"
#include "core/settings.h"
#include "findings/ledger.h"
#include "kernel/failed_builds.h"
#include "memory/storage.h"
#include "monitor/copy.h"
#include "monitor/record.h"
#include "monitor/sampler.h"
#include "monitor/snapshot.h"
#include "monitor/timeline.h"
#include "profile/json.h"
#include "queue/registry.h"
#include "stack/site.h"
#include "text/text.h"

#include <string.h>

static struct ledger ledger;

/* Many processes only look at the devices. One whose build failed may do no more, for that reason.
 */
static bool has_subject(void)
{
	return queues_made() || failed_builds_exist();
}

static void describe_findings(struct profile *profile, struct arena *arena)
{
	for (size_t i = 0; i < profile->finding_count; i++)
		sites_describe(&profile_finding_schema, &profile->findings[i], arena);
}

static bool has_news(void)
{
	bool any = false;

	for (size_t i = 0; i < ledger.count; i++)
		any |= ledger.entries[i].due;
	return any;
}

/* Only the command can look up source lines. */
static void write_finding(struct strbuf *text, const struct profile *profile,
                          struct profile_finding *finding, const struct text_style *style)
{
	struct strbuf json = { 0 };

	if (beacon_is_shared())
		json_write_profile(&json,
		                   &(struct profile){ profile->format, profile->version,
		                                      .process = profile->process,
		                                      .findings = finding, .finding_count = 1 });
	if (!beacon_word_finding(text, &json, style->colour, style->is_verbose))
		text_finding(text, "clqmem: ", finding, style);
	strbuf_release(&json);
}

/* A warning that arises only at exit gets its line like any other; the report has the rest. */
static void write_text(struct strbuf *text, const struct profile *profile)
{
	struct text_style style = { .colour = log_has_colour(),
		                    .is_verbose = settings.is_verbose,
		                    .is_layers = !record_has_runner() };

	for (size_t i = 0; i < ledger.count; i++) {
		struct ledger_entry *entry = &ledger.entries[i];

		bool in_report = profile->complete &&
		                 (entry->repeated || entry->finding.severity == SEVERITY_NOTE);

		/* A forked child has spoken for itself. */
		if (entry->due && !in_report && strcmp(entry->finding.kind, "forked-child") != 0) {
			if (entry->repeated || profile->complete)
				text_finding_again(text, "clqmem: ", &entry->finding, &style);
			else
				write_finding(text, profile, &entry->finding, &style);
			text_whose(text, &profile->process);
		}
		entry->due = false;
	}
	if (profile->complete && !record_has_runner())
		text_report(text, profile, &style);
}

static void examine(const struct sample *sample, enum review_kind kind, struct copy_tickets copies,
                    bool wants_record)
{
	unsigned copy = copies.of[COPY_WHOLE];
	static bool recorded;
	struct profile profile = { .complete = kind == REVIEW_FINAL };
	struct strbuf text = { 0 };
	struct arena arena = { 0 };

	snapshot_take(&profile, sample, &arena);
	record_describe(&profile);
	if (!arena.failed)
		findings_evaluate(&profile, &arena);
	describe_findings(&profile, &arena);

	bool whole = !arena.failed && ledger_update(&ledger, &profile, &arena);

	bool is_due =
		record_is_wanted() && has_subject() && (has_news() || !recorded || wants_record);

	if (whole && (is_due || copy || profile.complete)) {
		timeline_describe(&profile, &arena);
		if (is_due && profile.complete)
			storages_measure();
		if (is_due || copy)
			history_describe(&profile.history, &arena);
		sites_describe(&profile_schema, &profile, &arena);
		whole = !arena.failed && (!copy || copy_deliver_record(copy, &profile));
	}
	if (whole)
		write_text(&text, &profile);
	if (whole && copies.of[COPY_PHASE])
		whole = copy_deliver_phase(copies.of[COPY_PHASE], &profile, &arena);
	/* The record comes first: whoever reads a warning may well kill the program. */
	if (whole && is_due)
		whole = recorded = record_write(&profile);
	if (whole && !text.failed)
		log_text(text.data, text.length);
	else
		layer_out_of_memory();
	strbuf_release(&text);
	arena_release(&arena);
}

uint64_t review(enum review_kind kind)
{
	struct copy_tickets copies = copy_wanted();
	bool wants_record = coverage_take_request(kind == REVIEW_TICK) || kind >= REVIEW_SECOND;
	struct arena arena = { 0 };
	struct sample sample;

	overlap_digest();
	sample_take(&sample, kind == REVIEW_FINAL, &arena);
	timeline_add(&sample);
	if (copies.of[COPY_WHOLE] || copies.of[COPY_PHASE] ||
	    (has_subject() && (kind != REVIEW_TICK || sample.has_news || wants_record)))
		examine(&sample, kind, copies, wants_record);
	if (arena.failed)
		layer_out_of_memory();
	arena_release(&arena);
	return sample.usage.threads;
}
