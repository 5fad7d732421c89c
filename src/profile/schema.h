/* The record's layout, as tables that describe the profile's structs. Writing, reading and
 * copying all walk these, so a new field is one line here and one in its struct. Constant. */
#pragma once

#include "base/arena.h"
#include "profile/profile.h"

enum field_type {
	FIELD_NUMBER,   /* uint64_t */
	FIELD_OPTIONAL, /* int64_t; PROFILE_UNKNOWN is null */
	FIELD_TRIPLE,   /* uint64_t[3] */
	FIELD_BOOL,
	FIELD_STRING, /* NULL is null */
	FIELD_ENUM,   /* an int-sized index into `words` */
	FIELD_OBJECT,
	FIELD_ARRAY, /* a pointer to items, and a size_t at `count_offset` */
};

struct field {
	const char *name;
	enum field_type type;
	size_t offset;
	size_t count_offset;
	const struct schema *schema;
	const char *const *words; /* ends with NULL */
	bool may_lack;            /* an array whose key is left out while its pointer is NULL */
};

struct schema {
	size_t bytes;
	const struct field *fields;
	size_t field_count;
	bool is_row; /* only numbers, written as a list without their names */
};

extern const struct schema profile_schema;
extern const struct schema profile_finding_schema;
extern const struct schema profile_site_schema;
extern const struct schema profile_pile_schema;
extern const struct schema profile_owner_schema;
extern const struct schema profile_host_schema;
extern const struct schema profile_device_schema;
extern const struct schema profile_owner_bytes_schema;
extern const struct schema profile_place_bytes_schema;
extern const struct schema profile_kernel_schema;
extern const struct schema profile_refusal_schema;
extern const struct schema profile_failed_build_schema;
extern const struct schema profile_timing_schema;
extern const struct schema profile_history_schema;
extern const struct schema profile_replay_schema;
extern const struct schema profile_saving_schema;

extern const char *const object_kind_words[];
extern const char *const cause_words[];
extern const char *const place_words[];
extern const char *const depth_basis_words[];
extern const char *const severity_words[];
extern const char *const direction_words[];

/* Replaces all that `item` points to with copies in `arena`. */
void schema_adopt(const struct schema *schema, void *item, struct arena *arena);

/* Calls `visit` for every call site within `item`. */
void schema_each_site(const struct schema *schema, void *item,
                      void (*visit)(struct profile_site *site, void *context), void *context);

/* For the files that hold tables. Each defines OWNER as the struct that it describes next. */
/* clang-format off */
#define FIELD(key, member, kind) .name = (key), .type = (kind), .offset = offsetof(OWNER, member)
#define NUMBER(member) { FIELD(#member, member, FIELD_NUMBER) }
#define OPTIONAL(member) { FIELD(#member, member, FIELD_OPTIONAL) }
#define TRIPLE(member) { FIELD(#member, member, FIELD_TRIPLE) }
#define BOOL(member) { FIELD(#member, member, FIELD_BOOL) }
#define STRING(member) { FIELD(#member, member, FIELD_STRING) }
#define ENUM(member, list) { FIELD(#member, member, FIELD_ENUM), .words = (list) }
#define OBJECT(member, of) { FIELD(#member, member, FIELD_OBJECT), .schema = &(of) }
#define ARRAY(member, count, of) \
	{ FIELD(#member, member, FIELD_ARRAY), .count_offset = offsetof(OWNER, count), .schema = &(of) }
#define ARRAY_IF_ANY(member, count, of) \
	{ FIELD(#member, member, FIELD_ARRAY), .count_offset = offsetof(OWNER, count), .schema = &(of), .may_lack = true }
#define SCHEMA(table) { sizeof(OWNER), (table), ARRAY_LENGTH(table), false }
#define ROW_SCHEMA(table) { sizeof(OWNER), (table), ARRAY_LENGTH(table), true }
/* clang-format on */
