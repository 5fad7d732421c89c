/* The profile's objects and their piles, and the lines of its mappings and commands. */
#include "base/sort.h"
#include "base/top.h"
#include "findings/piles.h"
#include "memory/history.h"
#include "memory/mapping.h"
#include "monitor/snapshot.h"
#include "monitor/trends.h"
#include "object/object.h"
#include "object/pile.h"
#include "profile/causes.h"
#include "stack/path.h"
#include "stack/site.h"
#include "store/pool.h"

#define PILES_LISTED 16
#define SITES_LISTED 48
#define KEPT_LISTED 3
/* What a pile keeps alive is not named if it is less than this part of the pile's bytes. */
#define NEGLIGIBLE_PART 2000
/* An object weighs this much beyond its bytes, so that very many cheap ones are listed too. */
#define OBJECT_WEIGHT 256

/* What a census has shown of a pile. */
struct pile_view {
	uint64_t peak_bytes; /* over all of them; the rest is of the latest */
	uint64_t bytes;
	uint64_t device_bytes;
	uint64_t variance;
	struct profile_site kept[KEPT_LISTED];
	struct profile_site retained;
	uint64_t content_bytes;
	uint64_t peak_content_bytes;
	struct profile_site contents[KEPT_LISTED];
};

static void add_kept(struct pile_view *view, const struct census_row *row)
{
	struct profile_site added = census_site(row, ROLE_KEPT);
	struct profile_site *kept = view->kept;

	added.what = owner_noun(row->cause);
	added.sampled = false; /* its count is exact */
	while (kept < &view->kept[KEPT_LISTED - 1] &&
	       (kept->id != added.id || kept->what != added.what))
		kept++;
	if (kept->id == added.id && kept->what == added.what)
		kept->bytes += added.bytes;
	else if (site_rank(&added) > site_rank(kept))
		*kept = added;
	sort_by_rank(view->kept, KEPT_LISTED, sizeof *kept, site_rank);
}

static void view_row(const struct census_row *row)
{
	const struct owner_key *key = &row->key;
	const struct pile *pile = key->state == STATE_KEPT ? key->keeper : key->pile;
	const struct device *device = device_at(census_device(row));
	struct pile_view *view = pile ? pile->view : NULL;
	bool is_memory = row->place == &host_place || (device && device->has_own_memory);

	if (view && key->state == STATE_RETAINED && row->now.count > view->retained.count)
		view->retained = census_site(row, ROLE_RETAINED);
	/* Anything keeps its context, and one context is no pile's doing. */
	if (!view || key->state > STATE_KEPT ||
	    (key->state == STATE_KEPT && key->cause == OWNER_CONTEXT && row->now.count == 1))
		return;
	view->variance += row->variance;
	view->bytes += is_memory ? row->now.bytes : 0;
	view->device_bytes += is_memory && device ? row->now.bytes : 0;
	if (is_memory && key->state == STATE_KEPT && row->now.count)
		add_kept(view, row);
}

/* What a driver has kept of finished commands, where it is known to be for their buffers' sake. */
static uint64_t kept_by_each_buffer(const struct sample *sample)
{
	for (size_t i = 0; device_at(i); i++)
		if (!device_at(i)->driver->keeps_last_command)
			return 0;
	return min_u64(
		scale(sample->backlog.kept_bytes, 1, PEEK(object_counts[OBJECT_BUFFER].live)),
		trends_dearest_bytes());
}

static void view_piles(const struct census *census, uint64_t each_buffer_bytes)
{
	for (struct pile *pile = piles_newest(); pile; pile = pile->older) {
		if (pile->view || (pile->view = lasting_take(sizeof *pile->view)))
			*pile->view =
				(struct pile_view){ .peak_bytes = pile->view->peak_bytes,
				                    .bytes = pile->kind == OBJECT_BUFFER
				                                     ? each_buffer_bytes *
				                                               PEEK(pile->live)
				                                     : 0 };
		else
			layer_out_of_memory();
	}
	for (size_t i = 0; i < census->count; i++)
		view_row(&census->rows[i]);
}

/* Whether there are about as many as there are contexts that they were made in. The caller has the
 * lock. */
static bool follows_contexts(const struct pile *pile)
{
	return pile->contexts >= PILE_FEWEST && 2 * pile->peak_live >= pile->contexts &&
	       2 * pile->contexts >= PEEK(pile->context->created);
}

/* Storage that no hook saw is taken at its size. */
static void describe_pile(struct profile_pile *out, struct pile *pile)
{
	struct pile_view *view = pile->view;
	const struct path *path = pile->owner->key.site->path;

	lock_take(&owners_lock, RANK_OWNERS);
	*out = (struct profile_pile){
		.site = { .id = pile->owner->key.site->id,
		          .role = ROLE_MADE,
		          .count = PEEK(pile->live),
		          .bytes = max_u64(view->bytes, pile->live_bytes),
		          .sampled = view->variance > 0,
		          .count_error = 2 * square_root(view->variance) },
		.cause = pile->owner->key.cause,
		.reused = pile->reused,
		.device_bytes = view->device_bytes,
		.kept = view->kept,
		.retained = view->retained,
		.in_library = path && path->frame->library,
		.use_unseen = pile->kind == OBJECT_SVM && PEEK(traits_of_pointers) & LIFE_UNSEEN,
		.context_site = follows_contexts(pile) ? pile->context->owner->key.site->id : 0,
		.contexts = follows_contexts(pile) ? pile->contexts : 0,
		.content_bytes = view->content_bytes,
		.peak_content_bytes = view->peak_content_bytes,
		.contents = view->contents,
		.created = PEEK(pile->created),
		.ever_reused = pile->ever_reused,
		.created_bytes = pile->created_bytes,
		.repeats = pile->repeats,
		.handling_ns = PEEK(pile->handling_ns),
		.handling_span_ns =
			excess(PEEK(pile->last_handled_ns), PEEK(pile->first_handled_ns)),
		.cached = pile->cached,
		.amid_work = pile->amid.launches,
		.amid_waits = pile->amid.waits,
		.amid_reads = pile->amid.reads,
		.bursts = pile->bursts,
		.peak_count = pile->peak_live,
		.peak_bytes = max_u64(view->peak_bytes, pile->peak_bytes),
		.created_at_peak = pile->created_at_peak,
		.launches_at_first = pile->launches_at_first,
		.launches_at_peak = pile->launches_at_peak,
		.growing_ns = excess(pile->peak_ns, pile->first_ns),
	};
	lock_drop(&owners_lock);
	out->peak_bytes = view->peak_bytes = max_u64(out->peak_bytes, out->site.bytes);
	while (out->kept_count < KEPT_LISTED && view->kept[out->kept_count].id &&
	       NEGLIGIBLE_PART * view->kept[out->kept_count].bytes > view->bytes)
		out->kept_count++;
	while (out->content_count < KEPT_LISTED && view->contents[out->content_count].id)
		out->content_count++;
}

/* Each pile counts, since a library may have hundreds of lines that each make a little. */
static void view_contents(void)
{
	for (struct pile *pile = piles_newest(); pile; pile = pile->older) {
		struct profile_pile seen;

		lock_take(&owners_lock, RANK_OWNERS);

		struct pile_view *root =
			pile->view && follows_contexts(pile) ? pile->context->view : NULL;

		lock_drop(&owners_lock);
		if (!root)
			continue;
		describe_pile(&seen, pile);

		struct profile_site site = { seen.site.id,           ROLE_KEEPER,
			                     owner_noun(seen.cause), seen.peak_count,
			                     seen.peak_bytes,        .frames = NULL };

		root->content_bytes += seen.site.bytes;
		root->peak_content_bytes += seen.peak_bytes;
		if (site_rank(&site) > site_rank(&root->contents[KEPT_LISTED - 1]))
			root->contents[KEPT_LISTED - 1] = site;
		sort_by_rank(root->contents, KEPT_LISTED, sizeof site, site_rank);
	}
}

static struct profile_pile *list_piles(struct top *top, size_t *count, struct arena *arena)
{
	struct profile_pile *piles = arena_array(arena, top->count, sizeof *piles);

	top_sort(top);
	for (size_t i = 0; piles && i < top->count; i++) {
		describe_pile(&piles[(*count)++], top->items[i].item);
		schema_adopt(&profile_pile_schema, &piles[i], arena);
	}
	return piles;
}

static void describe_kinds(struct profile *profile, struct arena *arena)
{
	struct top tops[OBJECT_KINDS][2];
	struct profile_pile seen;

	for (enum object_kind kind = 0; kind < OBJECT_KINDS; kind++)
		for (size_t i = 0; i < 2; i++)
			tops[kind][i] = top_start(arena, PILES_LISTED);
	for (struct pile *pile = piles_newest(); pile; pile = pile->older) {
		if (!pile->view)
			continue;
		describe_pile(&seen, pile);
		if (seen.site.count)
			top_offer(&tops[pile->kind][0], pile,
			          seen.site.bytes + seen.peak_bytes +
			                  OBJECT_WEIGHT * seen.site.count);
		else if ((seen.peak_count >= PILE_FEWEST || seen.handling_ns) &&
		         pile->kind != OBJECT_EVENT)
			top_offer(&tops[pile->kind][1], pile,
			          seen.peak_count >= PILE_FEWEST
			                  ? seen.peak_bytes + seen.handling_ns
			                  : seen.handling_ns);
	}
	for (enum object_kind kind = 0; kind < OBJECT_KINDS; kind++) {
		struct object_totals totals = object_totals(kind);
		struct profile_objects *objects = &profile->objects[kind];

		objects->created = totals.created;
		objects->live = totals.live;
		objects->peak_live = totals.peak_live;
		objects->peak_live_bound = totals.peak_live_bound;
		objects->live_bytes = PEEK(object_counts[kind].live_bytes);
		objects->piles = list_piles(&tops[kind][0], &objects->pile_count, arena);
		objects->emptied = list_piles(&tops[kind][1], &objects->emptied_count, arena);
	}
}

/* A sample gives the lines' proportions, and their total is known. */
static void fit_to_total(struct profile_site *site, uint64_t total, uint64_t sampled_total)
{
	if (!site->sampled)
		return;
	site->count = scale(site->count, total, sampled_total);
	site->bytes = scale(site->bytes, total, sampled_total);
}

static uint64_t counted_total(const struct census *census, enum cause cause, enum owner_state state,
                              struct top *top)
{
	uint64_t total = 0;

	for (struct census_row *row = census->rows; row < END_OF(census->rows, census->count);
	     row++) {
		if (row->place != &counted_place || row->cause != cause ||
		    row->key.state != state || !row->now.count)
			continue;
		total += row->now.count;
		top_offer(top, row, row->now.bytes + row->now.count);
	}
	return total;
}

static struct profile_site *list_lines(const struct census *census, enum cause cause,
                                       enum owner_state state, uint64_t total, size_t *count,
                                       struct arena *arena)
{
	struct top top = top_start(arena, SITES_LISTED);
	uint64_t sampled_total = counted_total(census, cause, state, &top);
	struct profile_site *sites = arena_array(arena, top.count, sizeof *sites);

	top_sort(&top);
	for (size_t i = 0; sites && i < top.count; i++) {
		sites[(*count)++] = census_site(
			top.items[i].item, cause == OWNER_COMMAND ? ROLE_ENQUEUED : ROLE_MAPPED);
		fit_to_total(&sites[i], total, sampled_total);
	}
	return sites;
}

void snapshot_objects(struct profile *profile, const struct sample *sample, struct arena *arena)
{
	const struct census *census = &sample->census;
	struct profile_mappings *mappings = &profile->mappings;
	struct profile_objects *events = &profile->objects[OBJECT_EVENT];
	uint64_t sampled_events =
		counted_total(census, OWNER_EVENT, STATE_LIVE, &(struct top){ 0 });
	uint64_t commands = 0;

	view_piles(census, kept_by_each_buffer(sample));
	if (PEEK(object_counts[OBJECT_CONTEXT].created) >= PILE_FEWEST)
		view_contents();
	describe_kinds(profile, arena);
	for (size_t i = 0; i < events->pile_count; i++) {
		fit_to_total(&events->piles[i].site, events->live, sampled_events);
		fit_to_total(&events->piles[i].retained, events->live, sampled_events);
	}
	*mappings = (struct profile_mappings){
		.open = PEEK(mapping_counts.open),
		.open_bytes = PEEK(mapping_counts.open_bytes),
		.repeated_bytes = PEEK(mapping_counts.repeated_bytes),
		.released = PEEK(mapping_counts.released),
		.released_bytes = PEEK(mapping_counts.released_bytes),
		.queue = PEEK(mapping_counts.latest_queue),
	};
	mappings->sites =
		list_lines(census, OWNER_BUFFER, STATE_MAPPED, mappings->open + mappings->released,
	                   &mappings->site_count, arena);
	for (size_t i = 0; i < profile->queue_count; i++)
		commands += profile->queues[i].commands;
	for (size_t i = 0; i < profile->kernel_count; i++)
		profile->launches += profile->kernels[i].launches;
	profile->work = max_u64(profile->launches, work_launches());
	profile->sites = list_lines(census, OWNER_COMMAND, STATE_LIVE, commands,
	                            &profile->site_count, arena);
}
