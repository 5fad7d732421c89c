#include "cli/analysis/advice.h"

#include "base/format.h"
#include "cli/base/message.h"

#include <string.h>

/* The lives that a step changes. */
struct changed {
	const struct profile *profile;
	struct arena *arena;
	struct profile_saving *saving;
	uint64_t traits;
	uint64_t written; /* and never read */
	uint64_t unread;
	uint64_t largest_bytes;
	uint64_t fitted_bytes; /* what that one becomes */
};

#define TEXT(...) arena_printf(it->arena, __VA_ARGS__)

static const char *in_language(const struct changed *it, const char *c, const char *pyopencl)
{
	return it->profile->process.pyopencl ? pyopencl : c;
}

static const char *these(const struct changed *it)
{
	const char *noun = it->traits & LIFE_POINTER ? "allocation" : "buffer";

	return it->saving->count == 1 ? TEXT("this %s", noun)
	                              : TEXT("these %s %ss", COUNT(it->saving->count), noun);
}

static const char *each(const struct changed *it)
{
	return it->saving->count == 1 ? these(it) : TEXT("each of %s", these(it));
}

static const char *waiting(const struct changed *it)
{
	const char *call = in_language(it, "clFinish", "queue.finish()");

	return it->profile->queue_count > 1
	               ? TEXT("flush every queue, and call %s on each that used it", call)
	               : TEXT("call %s", call);
}

static const char *added_waits(const struct changed *it)
{
	return TEXT("That adds %s wait%s, which can cost time", COUNT(it->saving->waits),
	            plural(it->saving->waits));
}

static const char *releasing(const struct changed *it)
{
	const char *call =
		in_language(it, it->traits & LIFE_POINTER ? "free it" : "call clReleaseMemObject",
	                    "drop every reference to it");

	return TEXT("%s%s%s", call, it->traits & LIFE_VIEWS ? ", and release its views" : "",
	            in_language(it, "", " (in a MemoryPool, call free_held() too)"));
}

static void word_unused(const struct changed *it)
{
	it->saving->message =
		TEXT("do not make %s; nothing %s %s", these(it), it->written ? "reads" : "uses",
	             it->saving->count == 1 ? "it" : "them");
	it->saving->fix =
		it->written
			? "leave out the writes too, or make each only on the path that needs it"
			: "leave that out, or make each only on the path that needs it";
}

static void word_shorten(const struct changed *it)
{
	const struct profile_saving *saving = it->saving;
	const char *later = it->traits & LIFE_FILLED
	                            ? "put off making and filling it until the first command that "
	                              "reads it, and keep the host's data until then"
	                            : "put off making it until its first command";
	const char *earlier = saving->waits ? TEXT("after its last command, %s, then %s. %s",
	                                           waiting(it), releasing(it), added_waits(it))
	                                    : TEXT("after the wait that follows its last command, "
	                                           "%s. That adds no wait",
	                                           releasing(it));

	if (saving->makes_later && saving->releases_earlier) {
		it->saving->message =
			TEXT("make %s just before it is needed, and release it after its last use",
		             each(it));
		it->saving->fix = TEXT("%s; %s", later, earlier);
	} else {
		it->saving->message = saving->makes_later
		                              ? TEXT("make %s just before it is needed", each(it))
		                              : TEXT("release %s after its last use", each(it));
		it->saving->fix = saving->makes_later ? later : earlier;
	}
	if (it->unread)
		it->saving->message =
			TEXT("%s; %s of them nothing reads", saving->message, COUNT(it->unread));
}

static void word_wait(const struct changed *it)
{
	it->saving->message =
		TEXT("wait before releasing %s, since pending commands keep it", each(it));
	it->saving->fix = TEXT("%s before the release. %s", waiting(it), added_waits(it));
}

static void word_trim(const struct changed *it)
{
	it->saving->message =
		TEXT("trim the pool: %s lie idle, and are never used again", these(it));
	it->saving->fix = TEXT(
		"%s after each wait. That adds no wait. If they are in no pool, release each there",
		in_language(it, "release its idle buffers", "call its free_held()"));
}

static void word_oversized(const struct changed *it)
{
	it->saving->message = TEXT("make %s smaller: with this run's input, commands touched at "
	                           "most the first %s of %s",
	                           these(it), SIZE(it->fitted_bytes), SIZE(it->largest_bytes));
	it->saving->fix = "work the size out from the input. This holds for this run's input, and "
			  "is known only to a page, or to a huge page";
}

static void add_last_site(struct changed *it, const struct profile_life *life)
{
	const struct profile_history *history = &it->profile->history;
	struct profile_saving *saving = it->saving;

	for (size_t i = 0; life->last_site && i < history->site_count; i++) {
		if (history->sites[i].id == life->last_site) {
			saving->sites[saving->site_count] = history->sites[i];
			saving->sites[saving->site_count++].role =
				life->traits & LIFE_GUESSED ? ROLE_LAST_LIKE : ROLE_LAST;
			return;
		}
	}
}

static void add_line(struct changed *it, const struct study *study, const struct line *line,
                     const struct stay *before)
{
	struct profile_saving *saving = it->saving;
	struct profile_site site = { line->site->id, ROLE_MADE, .frames = line->site->frames,
		                     .frame_count = line->site->frame_count };
	const struct profile_life *latest = NULL;

	for (const size_t *index = line->lives; index < END_OF(line->lives, line->count); index++) {
		const struct profile_life *life = study->replay.lives[*index];
		struct stay stay = study->replay.stays[*index];

		if (memcmp(&stay, &before[*index], sizeof stay) == 0)
			continue;
		site.count++;
		site.bytes += life->bytes;
		latest = life;
		it->traits |= life->traits;
		it->unread += !life->first_read;
		it->written += life->first_use && !life->first_read;
		saving->makes_later |= stay.from != before[*index].from ||
		                       (!life->first_read && saving->kind == SAVING_SHORTEN);
		saving->releases_earlier |= life->first_read && stay.to != before[*index].to &&
		                            saving->kind != SAVING_WAIT;
		saving->waits +=
			stay.to != before[*index].to &&
			(saving->kind == SAVING_WAIT || study_needs_wait(study, *index, stay));
		if (before[*index].bytes > it->largest_bytes) {
			it->largest_bytes = before[*index].bytes;
			it->fitted_bytes = stay.bytes;
		}
	}
	if (!latest)
		return;
	saving->count += site.count;
	saving->sites[saving->site_count++] = site;
	add_last_site(it, latest);
}

struct profile_saving advice_for(const struct study *study, struct change change,
                                 const struct stay *before, struct arena *arena)
{
	static void (*const worders[])(const struct changed *) = {
		[SAVING_UNUSED] = word_unused,       [SAVING_SHORTEN] = word_shorten,
		[SAVING_WAIT] = word_wait,           [SAVING_TRIM_POOL] = word_trim,
		[SAVING_OVERSIZED] = word_oversized,
	};
	struct profile_saving saving = { change.kind, .sites = need_memory(arena_array(
							      arena, 2 * study->line_count,
							      sizeof *saving.sites)) };
	struct changed changed = { study->profile, arena, .saving = &saving };

	for (size_t i = study->line_count; i-- > 0;)
		add_line(&changed, study, &study->lines[i], before);
	worders[change.kind](&changed);
	return saving;
}
