#include "findings/ledger.h"

#include "base/sort.h"
#include "profile/schema.h"

#include <string.h>

/* Most pools, rings and models are full by then. */
#define NOTE_PATIENCE_NS (3 * SECOND_NS)
#define NOTABLE_BYTES MIB
/* A warning is repeated only if it goes on growing for so long. */
#define REPEAT_NS (10 * SECOND_NS)

static bool names_site(const struct profile_finding *finding, uint64_t id)
{
	for (size_t i = 0; i < finding->site_count; i++)
		if (finding->sites[i].id == id)
			return true;
	return false;
}

/* A later batch of one queue is another fault if it comes from other lines. */
static bool same_cause(const struct ledger_entry *entry, const struct profile_finding *b)
{
	const struct profile_finding *a = &entry->finding;

	if (!same_text(a->kind, b->kind) || !same_text(a->subject, b->subject))
		return false;
	if (a->subject || (a->queue == b->queue &&
	                   (entry->latest_batch == b->batch || !a->site_count || !b->site_count)))
		return true;
	return a->site_count && b->site_count &&
	       (names_site(a, b->sites[0].id) || names_site(b, a->sites[0].id));
}

static bool is_lighter(const struct profile_finding *a, const struct profile_finding *b)
{
	return a->severity != b->severity ? a->severity < b->severity : a->bytes < b->bytes;
}

static void drop(struct ledger *ledger, size_t index)
{
	arena_release(&ledger->entries[index].arena);
	ledger->count--;
	memmove(&ledger->entries[index], &ledger->entries[index + 1],
	        (ledger->count - index) * sizeof ledger->entries[0]);
}

/* One batch has one cause, although it may look like another as it drains: the flush that ends an
 * unflushed batch leaves a backlog. Gives false if a better finding stands for it already. */
static bool settle_rivals(struct ledger *ledger, const struct profile_finding *finding)
{
	for (size_t i = 0; finding->batch && i < ledger->count; i++) {
		const struct ledger_entry *rival = &ledger->entries[i];

		if (same_text(rival->finding.kind, finding->kind) ||
		    (rival->finding.batch != finding->batch &&
		     rival->latest_batch != finding->batch))
			continue;
		if (findings_rank(rival->finding.kind) < findings_rank(finding->kind)) {
			if (rival->finding.severity == SEVERITY_WARNING &&
			    !rival->finding.provisional)
				return false;
		} else if (rival->finding.batch == finding->batch && !finding->provisional) {
			drop(ledger, i--);
		}
	}
	return true;
}

/* Where the ledger is full, the lightest finding goes. */
static struct ledger_entry *entry_for(struct ledger *ledger, const struct profile_finding *finding)
{
	size_t lightest = 0;

	for (size_t i = 0; i < ledger->count; i++) {
		if (same_cause(&ledger->entries[i], finding))
			return &ledger->entries[i];
		if (!is_lighter(&ledger->entries[lightest].finding, &ledger->entries[i].finding))
			lightest = i;
	}
	if (ledger->count == FINDINGS_MAX) {
		if (!is_lighter(&ledger->entries[lightest].finding, finding))
			return NULL;
		drop(ledger, lightest);
	}
	ledger->entries[ledger->count] = (struct ledger_entry){ 0 };
	return &ledger->entries[ledger->count++];
}

/* At an equal figure the newer text wins, since it may know more, unless it is about a batch:
 * that has stopped growing, and its rate and depth would only fade. */
static bool supersedes(const struct profile_finding *finding, const struct profile_finding *kept)
{
	if (!kept->kind || finding->severity > kept->severity)
		return true;
	if (finding->severity < kept->severity)
		return kept->provisional && !finding->provisional &&
		       finding->figure >= kept->figure;
	if (kept->provisional && !finding->provisional && !finding->batch)
		return true;
	if (finding->figure == kept->figure && finding->batch && !finding->provisional)
		return finding->bytes > kept->bytes || kept->provisional;
	return finding->figure >= kept->figure;
}

static bool keep(struct ledger_entry *entry, const struct profile_finding *finding)
{
	struct profile_finding copy = *finding;
	struct arena arena = { 0 };

	if (entry->finding.kind && entry->finding.severity >= finding->severity) {
		copy.time_ns = entry->finding.time_ns;
		copy.phase = entry->finding.phase;
	}
	schema_adopt(&profile_finding_schema, &copy, &arena);
	arena_release(&entry->arena);
	entry->arena = arena;
	entry->finding = copy;
	return !arena.failed;
}

/* One that is about no batch may flicker while its cause lasts, so it counts once in a phase, and
 * not at all in a phase that began with it. */
static void count_episode(struct ledger_entry *entry, const struct profile_finding *finding)
{
	if (finding->severity == SEVERITY_WARNING) {
		entry->episodes += !entry->counted || (!entry->current && finding->batch &&
		                                       finding->batch != entry->latest_batch);
		entry->counted = true;
	}
	entry->finding.episodes = entry->episodes;
}

static bool is_suspicion(const struct profile_finding *finding)
{
	return finding->provisional && !finding->batch && finding->severity == SEVERITY_NOTE;
}

/* A suspicion is worth printing only if it has stood for a while, and still grows. */
static void consider_announcing(struct ledger_entry *entry, bool has_grown, uint64_t now_ns)
{
	const struct profile_finding *finding = &entry->finding;

	if (finding->is_quiet ||
	    (is_suspicion(finding) && (!has_grown || finding->bytes < NOTABLE_BYTES ||
	                               now_ns < finding->time_ns + NOTE_PATIENCE_NS)))
		return;
	if (entry->announced && finding->severity <= entry->announced_severity &&
	    (finding->severity == SEVERITY_NOTE || finding->figure < 2 * entry->announced_figure ||
	     !finding->figure || now_ns < entry->announced_ns + REPEAT_NS))
		return;
	entry->repeated = entry->announced && finding->severity <= entry->announced_severity;
	entry->due = entry->announced = true;
	entry->announced_ns = now_ns;
	entry->announced_figure = finding->figure;
	entry->announced_severity = finding->severity;
}

/* A wait that ended was no hang, and a pile that was needed after all no leak. */
static bool sink(struct ledger_entry *entry)
{
	struct profile_finding *finding = &entry->finding;

	finding->severity = SEVERITY_NOTE;
	if (!finding->batch)
		finding->message = arena_printf(&entry->arena,
		                                "an earlier warning no longer holds; it read: %s",
		                                finding->message);
	return !entry->arena.failed;
}

static uint64_t finding_order(const void *item)
{
	const struct profile_finding *finding = item;

	return (uint64_t)finding->severity << 32 | (UINT32_MAX - findings_rank(finding->kind));
}

bool ledger_update(struct ledger *ledger, struct profile *profile, struct arena *arena)
{
	bool whole = true;

	for (size_t i = 0; i < ledger->count; i++) {
		struct ledger_entry *entry = &ledger->entries[i];

		entry->counted &= entry->current || profile->process.phase == ledger->phase;
		entry->current = false;
	}
	ledger->phase = profile->process.phase;
	for (size_t i = 0; i < profile->finding_count; i++) {
		const struct profile_finding *finding = &profile->findings[i];
		struct ledger_entry *entry =
			settle_rivals(ledger, finding) ? entry_for(ledger, finding) : NULL;

		if (!entry)
			continue;

		bool has_grown = finding->figure > entry->finding.figure;

		if (supersedes(finding, &entry->finding))
			whole &= keep(entry, finding);
		count_episode(entry, finding);
		entry->current = true;
		entry->latest_batch = finding->batch;
		consider_announcing(entry, has_grown, profile->process.elapsed_ns);
	}

	/* What only looked like a leak for a while is no news. */
	for (size_t i = ledger->count; i-- > 0;)
		if (is_suspicion(&ledger->entries[i].finding) && !ledger->entries[i].current)
			drop(ledger, i);
	profile->findings = arena_array(arena, ledger->count, sizeof *profile->findings);
	profile->finding_count = profile->findings ? ledger->count : 0;
	for (size_t i = 0; i < profile->finding_count; i++) {
		struct ledger_entry *entry = &ledger->entries[i];

		if (entry->finding.provisional && (entry->finding.batch || profile->complete) &&
		    !entry->current)
			whole &= sink(entry);
		profile->findings[i] = entry->finding;
	}
	sort_by_rank(profile->findings, profile->finding_count, sizeof *profile->findings,
	             finding_order);
	return whole && !arena->failed;
}

void ledger_release(struct ledger *ledger)
{
	while (ledger->count)
		drop(ledger, ledger->count - 1);
}
