#include "profile/end.h"
#include "text/sections.h"

const char *text_coverage(struct arena *arena, const struct profile *profile)
{
	uint64_t commands = profile_commands(profile);

	if (profile->end.has_all_commands)
		return arena_printf(arena, "all %s command%s", COUNT(commands), plural(commands));
	if (profile->end.commands > commands)
		return arena_printf(arena, "the first %s and %s of at least %s commands",
		                    DURATION(profile->process.elapsed_ns), COUNT(commands),
		                    COUNT(profile->end.commands));
	return arena_printf(arena, "the first %s and %s command%s",
	                    DURATION(profile->process.elapsed_ns), COUNT(commands),
	                    plural(commands));
}

const char *text_ending(struct arena *arena, const struct profile *profile)
{
	static const char *const endings[] = {
		[END_ENDED] = "has ended",
		[END_EXITED] = "exited",
		[END_KILLED] = "was killed",
	};

	if (profile->end.how == END_UNKNOWN)
		return "The record was written before the process's end, and shows nothing later.";
	return arena_printf(
		arena, "The process %s without a last record, so %s.", endings[profile->end.how],
		profile->end.has_all_commands ? "leaks that show only at exit were not judged"
					      : "whatever it did after this one is not seen");
}
