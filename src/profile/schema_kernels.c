#include "profile/schema.h"

#define OWNER struct profile_limits
static const struct field limits_fields[] = {
	BOOL(cpu),           NUMBER(compute_units), NUMBER(work_group),   TRIPLE(work_items),
	NUMBER(local_bytes), NUMBER(buffer_bytes),  NUMBER(global_bytes), NUMBER(registers),
	NUMBER(capability),
};
static const struct schema limits_schema = SCHEMA(limits_fields);
#undef OWNER

#define OWNER struct profile_kernel
static const struct field kernel_fields[] = {
	STRING(name),
	STRING(device),
	NUMBER(launches),
	NUMBER(refused),
	NUMBER(bytes_per_launch),
	NUMBER(dimensions),
	TRIPLE(global_size),
	TRIPLE(local_size),
	NUMBER(min_work_items),
	NUMBER(max_work_items),
	NUMBER(argument_bytes),
	NUMBER(buffers),
	NUMBER(buffer_bytes),
	NUMBER(dynamic_local_bytes),
	OPTIONAL(static_local_bytes),
	NUMBER(local_bytes),
	NUMBER(latest_local_bytes),
	OPTIONAL(private_bytes),
	OPTIONAL(max_work_group),
	OPTIONAL(registers),
	OPTIONAL(stack_frame_bytes),
	OPTIONAL(spill_store_bytes),
	OPTIONAL(spill_load_bytes),
	OPTIONAL(spill_bytes),
	NUMBER(register_cap),
	OBJECT(limits, limits_schema),
	NUMBER(timed_launches),
	NUMBER(device_ns),
	NUMBER(queued_ns),
};
const struct schema profile_kernel_schema = SCHEMA(kernel_fields);
#undef OWNER

static const char *const refused_call_words[] = { "launch", "buffer", "later", NULL };

#define OWNER struct profile_refusal
static const struct field refusal_fields[] = {
	ENUM(call, refused_call_words),
	NUMBER(error),
	NUMBER(queue),
	STRING(name),
	STRING(device),
	OBJECT(site, profile_site_schema),
	OBJECT(limits, limits_schema),
	NUMBER(buffer_bytes),
	BOOL(varied),
	BOOL(pretended),
	BOOL(cancelled),
	BOOL(on_device),
	NUMBER(in_use_bytes),
	BOOL(has_totals),
	NUMBER(others_bytes),
	NUMBER(free_bytes),
	NUMBER(arriving_bytes),
	NUMBER(frame_bytes),
	NUMBER(stack_bytes),
	ARRAY(holders, holder_count, profile_site_schema),
	NUMBER(dimensions),
	TRIPLE(global_size),
	BOOL(local_given),
	TRIPLE(local_size),
	TRIPLE(required_size),
	NUMBER(max_work_group),
	NUMBER(static_local_bytes),
	NUMBER(dynamic_local_bytes),
	NUMBER(local_bytes),
	NUMBER(registers),
	NUMBER(unset_arguments),
	NUMBER(unset_index),
	STRING(unset_name),
};
const struct schema profile_refusal_schema = SCHEMA(refusal_fields);
#undef OWNER

#define OWNER struct profile_failed_build
static const struct field failed_build_fields[] = {
	STRING(call),
	NUMBER(error),
	STRING(device),
	STRING(log_line),
	OBJECT(site, profile_site_schema),
};
const struct schema profile_failed_build_schema = SCHEMA(failed_build_fields);
#undef OWNER

#define OWNER struct profile_span
static const struct field span_fields[] = {
	NUMBER(queue), STRING(name), NUMBER(start_ns), NUMBER(end_ns), NUMBER(commands),
};
static const struct schema span_schema = SCHEMA(span_fields);
#undef OWNER

#define OWNER struct profile_turns
static const struct field turns_fields[] = {
	NUMBER(count),      NUMBER(lost_ns),      STRING(first),
	STRING(second),     NUMBER(second_queue), NUMBER(groups),
	NUMBER(group_size), NUMBER(local_bytes),  NUMBER(resident_groups),
};
static const struct schema turns_schema = SCHEMA(turns_fields);
#undef OWNER

#define TURNS(key, cause)                                                       \
	{                                                                       \
		FIELD(key, turns[cause], FIELD_OBJECT), .schema = &turns_schema \
	}

#define OWNER struct profile_pair
static const struct field pair_fields[] = {
	NUMBER(first_queue),
	NUMBER(second_queue),
	NUMBER(overlap_ns),
	NUMBER(crowded_ns),
	TURNS("dependency", TURN_DEPENDENCY),
	TURNS("device_full", TURN_DEVICE_FULL),
	TURNS("unknown", TURN_UNKNOWN),
	TURNS("host_wait", TURN_HOST_WAIT),
};
static const struct schema pair_schema = SCHEMA(pair_fields);
#undef OWNER

#define OWNER struct profile_timing
static const struct field timing_fields[] = {
	NUMBER(timed_commands),
	NUMBER(untimed_commands),
	NUMBER(late_commands),
	NUMBER(duration_ns),
	ARRAY(pairs, pair_count, pair_schema),
	ARRAY(spans, span_count, span_schema),
};
const struct schema profile_timing_schema = SCHEMA(timing_fields);
#undef OWNER
