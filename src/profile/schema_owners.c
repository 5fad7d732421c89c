#include "profile/schema.h"

const char *const cause_words[] = {
	"command", "pinned", "buffer",  "image",          "svm",    "usm",  "event",    "kernel",
	"program", "queue",  "context", "command-buffer", "driver", "heap", "compiler", "stack",
	"padding", "holes",  NULL,
};
static const char *const basis_words[] = { "requested", "modelled", "measured", NULL };
const char *const place_words[] = { "host", "device", NULL };

#define OWNER struct profile_owner
static const struct field owner_fields[] = {
	NUMBER(id),
	ENUM(cause, cause_words),
	ENUM(place, place_words),
	STRING(device),
	NUMBER(device_index),
	STRING(name),
	OBJECT(site, profile_site_schema),
	NUMBER(folded),
	NUMBER(count),
	NUMBER(bytes),
	NUMBER(peak_count),
	NUMBER(peak_bytes),
	NUMBER(phase_bytes),
	NUMBER(unit_bytes),
	NUMBER(unit_lost_bytes),
	BOOL(released),
	OBJECT(keeper, profile_site_schema),
};
const struct schema profile_owner_schema = SCHEMA(owner_fields);
#undef OWNER

#define OWNER struct profile_host
static const struct field host_fields[] = { NUMBER(bytes), NUMBER(peak_bytes), NUMBER(peak_ns),
	                                    NUMBER(compiler_bytes) };
const struct schema profile_host_schema = SCHEMA(host_fields);
#undef OWNER

#define OWNER struct profile_device
static const struct field device_fields[] = {
	STRING(name),
	NUMBER(global_bytes),
	BOOL(own_memory),
	ENUM(basis, basis_words),
	STRING(unmeasured),
	BOOL(lacks_context),
	NUMBER(measured_bytes),
	NUMBER(bytes),
	NUMBER(peak_bytes),
	NUMBER(peak_ns),
	NUMBER(needed_bytes),
	NUMBER(largest_bytes),
	NUMBER(unused_bytes),
	ARRAY(unused, unused_count, profile_site_schema),
	ARRAY(highs, high_count, profile_site_schema),
};
const struct schema profile_device_schema = SCHEMA(device_fields);
#undef OWNER

#define OWNER struct profile_owner_bytes
static const struct field owner_bytes_fields[] = { NUMBER(owner), NUMBER(bytes) };
const struct schema profile_owner_bytes_schema = SCHEMA(owner_bytes_fields);
#undef OWNER

#define OWNER struct profile_place_bytes
static const struct field place_bytes_fields[] = { NUMBER(bytes) };
const struct schema profile_place_bytes_schema = SCHEMA(place_bytes_fields);
#undef OWNER
