#include "cli/launch/gather.h"

#include "cli/base/message.h"
#include "cli/base/output.h"
#include "cli/launch/death.h"
#include "cli/record/fate.h"
#include "cli/record/load.h"
#include "profile/end.h"
#include "profile/json.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct gathering {
	struct arena *arena;
	const struct session *session;
	struct record_set *set;
	struct channel_slots slots;
	struct strings troubles;
};

/* Gives NULL, or why the file at `path` is no record of this run. */
static const char *load_own(struct arena *arena, const struct session *session,
                            struct record *record, const char *path)
{
	const char *why = "it ended too soon, or could not write there";

	if (access(path, F_OK) != 0)
		return arena_printf(arena, "A process made a queue but left no record at %s: %s.",
		                    path, why);
	if (!fate_load(record, path))
		return arena_printf(arena, "A process made a queue, but %s is no record of it: %s.",
		                    path, record->error);
	if (record->profile.process.started_unix_ms < session->started_unix_ms)
		return arena_printf(arena,
		                    "A process made a queue but left no record: %s. %s is "
		                    "from an earlier run, and is as it was.",
		                    why, path);
	return NULL;
}

static bool is_kept_for(const struct channel_slots *slots, const char *path)
{
	for (size_t i = 0; i < slots->count; i++)
		if (slots->items[i].record && strcmp(slots->items[i].beacon.path, path) == 0)
			return true;
	return false;
}

static void load_files(struct gathering *all, const struct strings *claims)
{
	struct strings paths = { 0 };

	for (size_t i = 0; i < claims->count; i++) {
		const char *path = path_read(all->arena, claims->items[i]);
		struct record *record = &all->set->records[all->set->count];

		if (!path || !*path || strings_contain(&paths, path))
			continue;
		strings_add(all->arena, &paths, path);

		const char *why = load_own(all->arena, all->session, record, path);

		if (why && !is_kept_for(&all->slots, path))
			strings_add(all->arena, &all->troubles, why);
		if (why)
			record_release(record);
		else
			all->set->count++;
	}
}

/* A process has the same id after exec, and another start. */
static struct record *record_of(const struct record_set *set, const struct beacon *beacon)
{
	for (struct record *record = set->records; record < END_OF(set->records, set->count);
	     record++)
		if (record->profile.process.pid == beacon->pid &&
		    record->profile.process.started_unix_ms == beacon->started_unix_ms)
			return record;
	return NULL;
}

/* A process that could not write in the run's folder could not claim its path either. */
static const char *free_path(struct gathering *all, const struct beacon *beacon)
{
	const char *path = beacon->path;
	const char *dot = strrchr(path_base(path), '.');
	int stem = (int)(dot && dot != path_base(path) ? (size_t)(dot - path) : strlen(path));

	for (size_t i = 0; i < all->set->count; i++)
		if (strcmp(all->set->records[i].path, path) == 0)
			return arena_printf(all->arena, "%.*s.%" PRIu64 "%s", stem, path,
			                    (uint64_t)beacon->pid, path + stem);
	return path;
}

static void take_kept(struct gathering *all, const struct channel_slot *slot)
{
	struct record *older = record_of(all->set, &slot->beacon);
	struct record kept = { 0 };

	if (!record_parse(&kept, slot->record, strlen(slot->record))) {
		strings_add(all->arena, &all->troubles,
		            arena_printf(all->arena,
		                         "The last record of process %" PRIu64 " is lost: %s.",
		                         (uint64_t)slot->beacon.pid, kept.error));
		record_release(&kept);
		return;
	}
	kept.path = arena_copy(&kept.arena, older ? older->path : free_path(all, &slot->beacon));
	fate_look_up(&kept);
	if (older)
		record_release(older);
	*(older ? older : &all->set->records[all->set->count++]) = kept;
}

static void save(struct gathering *all, struct record *record)
{
	struct strbuf json = { 0 };

	json_write_profile(&json, &record->profile);

	int error = output_try(record->path, &json);

	if (!error || session_holds(all->session, record->path))
		return;
	record_fail(record, "%s", strerror(error));
	strings_add(
		all->arena, &all->troubles,
		arena_printf(
			all->arena,
			"cannot write %s: %s. Whatever that file holds is older than this report.",
			record->path, record->error));
}

static const struct channel_slot *slot_of(const struct gathering *all, struct record *record)
{
	for (size_t i = 0; i < all->slots.count; i++)
		if (record_of(&(struct record_set){ record, 1 }, &all->slots.items[i].beacon))
			return &all->slots.items[i];
	return NULL;
}

static void conclude(struct gathering *all, struct record *record, const struct child_end *end)
{
	const struct channel_slot *slot = slot_of(all, record);
	struct profile *profile = &record->profile;

	if (!profile->complete && end && profile->process.pid == (uint64_t)end->pid)
		profile->end.how = WIFSIGNALED(end->status) ? END_KILLED : END_EXITED;

	bool is_cut_off = !profile->complete && profile_has_ended(profile);

	if (is_cut_off && slot) {
		uint64_t commands = profile_commands(profile);

		profile->end.commands =
			min_u64(max_u64(commands, slot->beacon.commands), INT64_MAX);
		profile->end.has_all_commands =
			!slot->beacon.open_queues && slot->beacon.commands == commands;
	}

	bool has_died = end && death_explain(record, all->set, all->slots, end);

	if (is_cut_off || has_died || (slot && slot->record))
		save(all, record);
}

struct strings gather_records(struct arena *arena, const struct session *session,
                              const struct child_end *end, struct record_set *set)
{
	struct strings claims = path_list(arena, session->directory, "record-*");
	struct gathering all = {
		arena, session, set, channel_read(arena, session->channel), { 0 }
	};

	set->records =
		need_memory(calloc(claims.count + all.slots.count + 1, sizeof *set->records));
	load_files(&all, &claims);
	for (size_t i = 0; i < all.slots.count; i++)
		if (all.slots.items[i].record)
			take_kept(&all, &all.slots.items[i]);
	/* A beacon says the last word only if it is read after its process was seen to have ended.
	 */
	all.slots = channel_read(arena, session->channel);
	for (size_t i = 0; i < set->count; i++)
		conclude(&all, &set->records[i], end);
	return all.troubles;
}
