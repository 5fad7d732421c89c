#include "cli/symbols/kernel_names.h"

#include "cli/base/strings.h"
#include "cli/symbols/demangle.h"

#include <string.h>

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
/* SYCL names a kernel after the type of its function object. */
#define TYPE_PREFIX "typeinfo name for "

static void demangle_within(const char **text, struct arena *arena)
{
	const char *done = "";
	const char *rest = *text;

	for (const char *at = rest; at && (at = strstr(at, "_Z"));) {
		size_t length = strspn(at, NAME_LETTERS);
		const char *plain =
			at > rest && strchr(NAME_LETTERS, at[-1])
				? NULL
				: demangle(arena_printf(arena, "%.*s", (int)length, at), arena);

		if (plain) {
			plain += starts_with(plain, TYPE_PREFIX) ? strlen(TYPE_PREFIX) : 0;
			done = arena_printf(arena, "%s%.*s%s", done, (int)(at - rest), rest, plain);
			rest = at + length;
		}
		at += length;
	}
	if (*done)
		*text = arena_printf(arena, "%s%s", done, rest);
}

static void demangle_finding(struct profile_finding *finding, struct arena *arena)
{
	demangle_within(&finding->message, arena);
	demangle_within(&finding->fix, arena);
	for (size_t i = 0; i < finding->detail_count; i++)
		demangle_within(&finding->details[i].text, arena);
	for (size_t i = 0; i < finding->site_count; i++)
		demangle_within(&finding->sites[i].what, arena);
}

void kernel_names_demangle(struct record_set *set)
{
	for (struct record *record = set->records; record < END_OF(set->records, set->count);
	     record++) {
		struct profile *profile = &record->profile;

		for (size_t i = 0; i < profile->kernel_count; i++)
			demangle_within(&profile->kernels[i].name, &record->arena);
		for (size_t i = 0; i < profile->refusal_count; i++)
			demangle_within(&profile->refusals[i].name, &record->arena);
		for (size_t i = 0; i < profile->owner_count; i++)
			if (profile->owners[i].cause == OWNER_STACK)
				demangle_within(&profile->owners[i].name, &record->arena);
		for (size_t i = 0; i < profile->finding_count; i++)
			demangle_finding(&profile->findings[i], &record->arena);
	}
}
