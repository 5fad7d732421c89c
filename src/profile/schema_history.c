#include "profile/profile.h"
#include "profile/schema.h"

/* Lives, waits, floors and needs are written as rows, so a new field goes at the end. */

#define OWNER struct profile_life
static const struct field life_fields[] = {
	NUMBER(device),   NUMBER(bytes),     NUMBER(site),          NUMBER(last_site),
	NUMBER(made),     NUMBER(first_use), NUMBER(first_read),    NUMBER(last_use),
	NUMBER(released), NUMBER(ended),     NUMBER(queue),         NUMBER(command),
	NUMBER(thread),   NUMBER(traits),    NUMBER(touched_bytes),
};
static const struct schema life_schema = ROW_SCHEMA(life_fields);
#undef OWNER

#define OWNER struct profile_wait
static const struct field wait_fields[] = { NUMBER(tick), NUMBER(queue), NUMBER(commands),
	                                    NUMBER(time_ns) };
static const struct schema wait_schema = ROW_SCHEMA(wait_fields);
#undef OWNER

#define OWNER struct profile_floor
static const struct field floor_fields[] = { NUMBER(tick), NUMBER(device), NUMBER(bytes) };
static const struct schema floor_schema = ROW_SCHEMA(floor_fields);
#undef OWNER

#define OWNER struct profile_history
static const struct field history_fields[] = {
	NUMBER(ticks),
	NUMBER(unlisted_lives),
	ARRAY(lives, life_count, life_schema),
	ARRAY(waits, wait_count, wait_schema),
	ARRAY(floors, floor_count, floor_schema),
	ARRAY(sites, site_count, profile_site_schema),
};
const struct schema profile_history_schema = SCHEMA(history_fields);
#undef OWNER

#define OWNER struct profile_need
static const struct field need_fields[] = { NUMBER(tick), NUMBER(bytes), NUMBER(after_bytes) };
static const struct schema need_schema = ROW_SCHEMA(need_fields);
#undef OWNER

#define OWNER struct profile_replay
static const struct field replay_fields[] = {
	NUMBER(needed_bytes),
	NUMBER(least_bytes),
	NUMBER(unjudged_bytes),
	STRING(unjudged),
	ARRAY(curve, curve_count, need_schema),
};
const struct schema profile_replay_schema = SCHEMA(replay_fields);
#undef OWNER

static const char *const saving_words[] = { "unused",    "shorten",   "wait",
	                                    "trim-pool", "oversized", NULL };

#define OWNER struct profile_saving
static const struct field saving_fields[] = {
	ENUM(kind, saving_words),
	NUMBER(device_index),
	ARRAY(sites, site_count, profile_site_schema),
	NUMBER(needed_bytes),
	STRING(message),
	STRING(fix),
	NUMBER(count),
	NUMBER(waits),
	BOOL(makes_later),
	BOOL(releases_earlier),
};
const struct schema profile_saving_schema = SCHEMA(saving_fields);
#undef OWNER
