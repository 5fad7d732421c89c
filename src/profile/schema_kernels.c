#include "profile/schema.h"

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
	OPTIONAL(private_bytes),
	OPTIONAL(max_work_group),
	OPTIONAL(registers),
	OPTIONAL(stack_frame_bytes),
	OPTIONAL(spill_store_bytes),
	OPTIONAL(spill_load_bytes),
	NUMBER(timed_launches),
	NUMBER(device_ns),
	NUMBER(queued_ns),
};
const struct schema profile_kernel_schema = SCHEMA(kernel_fields);
#undef OWNER

#define OWNER struct profile_span
static const struct field span_fields[] = {
	NUMBER(queue), STRING(name), NUMBER(start_ns), NUMBER(end_ns), NUMBER(commands),
};
static const struct schema span_schema = SCHEMA(span_fields);
#undef OWNER

#define OWNER struct profile_timing
static const struct field timing_fields[] = {
	ARRAY(spans, span_count, span_schema),
};
const struct schema profile_timing_schema = SCHEMA(timing_fields);
#undef OWNER
