#include "profile/schema.h"

const char *const object_kind_words[] = {
	"event",   "buffer",         "kernel",         "queue",     "program", "context",
	"sampler", "SVM allocation", "command buffer", "semaphore", NULL,
};
const char *const depth_basis_words[] = { "exact", "sampled", "upper_bound", NULL };
const char *const severity_words[] = { "note", "warning", NULL };
static const char *const end_words[] = { "unknown", "ended", "exited", "killed", NULL };
static const char *const bytes_basis_words[] = { "measured", "estimate", NULL };
static const char *const submission_words[] = { "unknown", "eager", "on_flush", NULL };

#define OWNER struct profile_frame
static const struct field frame_fields[] = {
	STRING(module), STRING(build_id), NUMBER(offset), STRING(function),
	STRING(file),   NUMBER(line),     BOOL(library),
};
static const struct schema frame_schema = SCHEMA(frame_fields);
#undef OWNER

#define OWNER struct profile_site
static const struct field site_fields[] = {
	NUMBER(id),    STRING(role),  STRING(what),        NUMBER(count),
	NUMBER(bytes), BOOL(sampled), NUMBER(count_error), ARRAY(frames, frame_count, frame_schema),
};
const struct schema profile_site_schema = SCHEMA(site_fields);
#undef OWNER

#define OWNER struct profile_process
static const struct field process_fields[] = {
	NUMBER(pid),
	STRING(command),
	STRING(host),
	STRING(pid_space),
	OPTIONAL(rank),
	NUMBER(started_unix_ms),
	NUMBER(elapsed_ns),
	NUMBER(first_rss_bytes),
	NUMBER(peak_rss_bytes),
	OPTIONAL(available_bytes),
	STRING(available_in),
	STRING(phase),
	NUMBER(create_blocked_ns),
	NUMBER(release_blocked_ns),
	BOOL(python),
	BOOL(python_unread),
	BOOL(pyopencl),
};
static const struct schema process_schema = SCHEMA(process_fields);
#undef OWNER

#define OWNER struct profile_settings
static const struct field settings_fields[] = {
	NUMBER(warn_commands), NUMBER(warn_bytes), NUMBER(limit_bytes),
	NUMBER(device_bytes),  BOOL(heap),         BOOL(kernels),
	BOOL(timing),
};
static const struct schema settings_schema = SCHEMA(settings_fields);
#undef OWNER

#define OWNER struct profile_memory
static const struct field memory_fields[] = {
	NUMBER(time_ns),      NUMBER(command_bytes), NUMBER(pinned_bytes),
	NUMBER(buffer_bytes), NUMBER(object_bytes),  NUMBER(compile_bytes),
	NUMBER(driver_bytes), NUMBER(freed_bytes),   NUMBER(file_bytes),
	NUMBER(clqmem_bytes), NUMBER(rest_bytes),    NUMBER(unattributed_bytes),
	NUMBER(rss_bytes),    NUMBER(device_bytes),  BOOL(freed_unknown),
};
static const struct schema memory_schema = SCHEMA(memory_fields);
#undef OWNER

#define OWNER struct profile_command_type
static const struct field command_type_fields[] = {
	STRING(name),
	NUMBER(commands),
	OPTIONAL(bytes_per_command),
};
static const struct schema command_type_schema = SCHEMA(command_type_fields);
#undef OWNER

#define OWNER struct profile_share
static const struct field share_fields[] = {
	NUMBER(kernel),
	NUMBER(launches),
};
static const struct schema share_schema = SCHEMA(share_fields);
#undef OWNER

#define OWNER struct profile_batch
static const struct field batch_fields[] = {
	NUMBER(serial),
	NUMBER(commands),
	NUMBER(pending),
	NUMBER(pending_bytes),
	NUMBER(pinned_buffers),
	NUMBER(pinned_host_bytes),
	NUMBER(awaited_buffers),
	BOOL(pins_grow),
	NUMBER(growth_bytes_per_s),
	NUMBER(taken_bytes_per_s),
	NUMBER(unexplained_bytes),
	NUMBER(blocked),
	NUMBER(blocked_wait_ns),
	NUMBER(polls),
	NUMBER(polled_ns),
	ARRAY(shares, share_count, share_schema),
	ARRAY(sites, site_count, profile_site_schema),
};
static const struct schema batch_schema = SCHEMA(batch_fields);
#undef OWNER

#define OWNER struct profile_queue
static const struct field queue_fields[] = {
	NUMBER(id),
	STRING(name),
	STRING(device),
	STRING(platform),
	NUMBER(folded),
	BOOL(out_of_order),
	BOOL(released),
	ENUM(submission, submission_words),
	NUMBER(commands),
	NUMBER(flushes),
	NUMBER(waits),
	NUMBER(depth),
	NUMBER(unflushed),
	NUMBER(held_bytes),
	NUMBER(pinned_bytes),
	NUMBER(peak_depth),
	NUMBER(peak_depth_bound),
	NUMBER(peak_unflushed),
	NUMBER(peak_held_bytes),
	NUMBER(peak_pinned_bytes),
	NUMBER(mapped_bytes),
	NUMBER(peak_mapped_bytes),
	NUMBER(bytes_per_command),
	ENUM(depth_basis, depth_basis_words),
	ENUM(bytes_basis, bytes_basis_words),
	BOOL(bytes_incomplete),
	BOOL(throttles),
	NUMBER(checkpoint_stride),
	NUMBER(wait_ns),
	NUMBER(wait_cpu_ns),
	BOOL(wait_cpu_sampled),
	NUMBER(enqueue_blocked_ns),
	NUMBER(enqueue_blocked_depth),
	NUMBER(limit_waits),
	NUMBER(limit_wait_ns),
	NUMBER(limit_stalls),
	OPTIONAL(busy_ns),
	OBJECT(batch, batch_schema),
};
static const struct schema queue_schema = SCHEMA(queue_fields);
#undef OWNER

const char *const direction_words[] = { "none", "read", "write", "map", NULL };

#define OWNER struct profile_transfer
static const struct field transfer_fields[] = {
	OBJECT(site, profile_site_schema),
	ENUM(direction, direction_words),
	NUMBER(count),
	NUMBER(bytes),
	NUMBER(blocking),
	NUMBER(blocked_ns),
	NUMBER(alone),
	NUMBER(alone_bytes),
	NUMBER(alone_ns),
	NUMBER(unpinned_bytes),
};
static const struct schema transfer_schema = SCHEMA(transfer_fields);
#undef OWNER

#define OWNER struct profile_pile
static const struct field pile_fields[] = {
	OBJECT(site, profile_site_schema),
	ENUM(cause, cause_words),
	NUMBER(reused),
	NUMBER(device_bytes),
	ARRAY(kept, kept_count, profile_site_schema),
	OBJECT(retained, profile_site_schema),
	BOOL(in_library),
	BOOL(use_unseen),
	NUMBER(context_site),
	NUMBER(contexts),
	NUMBER(content_bytes),
	NUMBER(peak_content_bytes),
	ARRAY(contents, content_count, profile_site_schema),
	NUMBER(created),
	NUMBER(ever_reused),
	NUMBER(cached),
	NUMBER(created_bytes),
	NUMBER(repeats),
	NUMBER(handling_ns),
	NUMBER(handling_span_ns),
	NUMBER(amid_work),
	NUMBER(amid_waits),
	NUMBER(amid_reads),
	NUMBER(bursts),
	NUMBER(peak_count),
	NUMBER(peak_bytes),
	NUMBER(created_at_peak),
	NUMBER(launches_at_first),
	NUMBER(launches_at_peak),
	NUMBER(growing_ns),
};
const struct schema profile_pile_schema = SCHEMA(pile_fields);
#undef OWNER

#define OWNER struct profile_objects
static const struct field objects_fields[] = {
	NUMBER(created),
	NUMBER(live),
	NUMBER(peak_live),
	NUMBER(peak_live_bound),
	NUMBER(live_bytes),
	ARRAY(piles, pile_count, profile_pile_schema),
	ARRAY(emptied, emptied_count, profile_pile_schema),
};
static const struct schema objects_schema = SCHEMA(objects_fields);
#undef OWNER

/* clang-format off */
#define KIND(key, kind) \
	{ .name = (key), .type = FIELD_OBJECT, .schema = &objects_schema, \
	  .offset = (kind) * sizeof(struct profile_objects) }
/* clang-format on */
#define OWNER struct profile_objects[OBJECT_KINDS]
static const struct field kinds_fields[] = {
	KIND("event", OBJECT_EVENT),
	KIND("buffer", OBJECT_BUFFER),
	KIND("kernel", OBJECT_KERNEL),
	KIND("queue", OBJECT_QUEUE),
	KIND("program", OBJECT_PROGRAM),
	KIND("context", OBJECT_CONTEXT),
	KIND("sampler", OBJECT_SAMPLER),
	KIND("svm", OBJECT_SVM),
	KIND("command_buffer", OBJECT_COMMAND_BUFFER),
	KIND("semaphore", OBJECT_SEMAPHORE),
};
static const struct schema kinds_schema = SCHEMA(kinds_fields);
#undef OWNER

#define OWNER struct profile_events
static const struct field events_fields[] = {
	NUMBER(finished),    NUMBER(command_bytes),    NUMBER(buffer_bytes),
	NUMBER(host_ranges), NUMBER(host_range_bytes), NUMBER(host_growth_bytes),
	NUMBER(queue),
};
static const struct schema events_schema = SCHEMA(events_fields);
#undef OWNER

#define OWNER struct profile_mappings
static const struct field mappings_fields[] = {
	NUMBER(open),
	NUMBER(open_bytes),
	NUMBER(repeated_bytes),
	NUMBER(released),
	NUMBER(released_bytes),
	NUMBER(queue),
	ARRAY(sites, site_count, profile_site_schema),
};
static const struct schema mappings_schema = SCHEMA(mappings_fields);
#undef OWNER

#define OWNER struct profile_growth
static const struct field growth_fields[] = {
	NUMBER(driver_bytes),       NUMBER(rss_bytes), NUMBER(steps),
	NUMBER(largest_step_bytes), NUMBER(commands),  NUMBER(duration_ns),
};
static const struct schema growth_schema = SCHEMA(growth_fields);
#undef OWNER

#define OWNER struct profile_outside
static const struct field outside_fields[] = {
	NUMBER(bytes), OPTIONAL(heap_bytes),       NUMBER(late_bytes), NUMBER(threads),
	NUMBER(steps), NUMBER(largest_step_bytes), NUMBER(commands),   NUMBER(duration_ns),
};
static const struct schema outside_schema = SCHEMA(outside_fields);
#undef OWNER

#define OWNER struct profile_forks
static const struct field forks_fields[] = { NUMBER(latest_pid),
	                                     OBJECT(site, profile_site_schema) };
static const struct schema forks_schema = SCHEMA(forks_fields);
#undef OWNER

#define OWNER struct profile_level
static const struct field level_fields[] = {
	NUMBER(queue),
	NUMBER(depth),
	NUMBER(unflushed),
	NUMBER(held_bytes),
};
static const struct schema level_schema = SCHEMA(level_fields);
#undef OWNER

#define OWNER struct profile_point
static const struct field point_fields[] = {
	OBJECT(memory, memory_schema),
	ARRAY(levels, level_count, level_schema),
	NUMBER(tick),
	NUMBER(host_bytes),
	ARRAY(devices, device_count, profile_place_bytes_schema),
	ARRAY(owners, owner_count, profile_owner_bytes_schema),
};
static const struct schema point_schema = SCHEMA(point_fields);
#undef OWNER

#define OWNER struct profile_phase
static const struct field phase_fields[] = {
	STRING(name),     NUMBER(entered),         NUMBER(duration_ns),
	NUMBER(commands), NUMBER(peak_held_bytes), NUMBER(peak_rss_bytes),
};
static const struct schema phase_schema = SCHEMA(phase_fields);
#undef OWNER

#define OWNER struct profile_phase_start
static const struct field mark_fields[] = {
	STRING(name),
	NUMBER(time_ns),
};
static const struct schema mark_schema = SCHEMA(mark_fields);
#undef OWNER

#define OWNER struct profile_detail
static const struct field detail_fields[] = {
	STRING(label),
	STRING(text),
};
static const struct schema detail_schema = SCHEMA(detail_fields);
#undef OWNER

#define OWNER struct profile_finding
static const struct field finding_fields[] = {
	STRING(kind),
	ENUM(severity, severity_words),
	NUMBER(queue),
	STRING(subject),
	STRING(message),
	STRING(fix),
	NUMBER(figure),
	NUMBER(bytes),
	NUMBER(batch),
	BOOL(provisional),
	NUMBER(episodes),
	NUMBER(time_ns),
	STRING(phase),
	ARRAY(details, detail_count, detail_schema),
	ARRAY(sites, site_count, profile_site_schema),
};
const struct schema profile_finding_schema = SCHEMA(finding_fields);
#undef OWNER

#define OWNER struct profile_end
static const struct field end_fields[] = {
	ENUM(how, end_words),
	NUMBER(commands),
	BOOL(has_all_commands),
};
static const struct schema end_schema = SCHEMA(end_fields);
#undef OWNER

#define OWNER struct profile
static const struct field profile_fields[] = {
	STRING(format),
	NUMBER(version),
	BOOL(complete),
	OBJECT(end, end_schema),
	OBJECT(process, process_schema),
	OBJECT(settings, settings_schema),
	ARRAY(findings, finding_count, profile_finding_schema),
	BOOL(has_owners),
	OBJECT(host, profile_host_schema),
	ARRAY(devices, device_count, profile_device_schema),
	ARRAY(owners, owner_count, profile_owner_schema),
	ARRAY(queues, queue_count, queue_schema),
	ARRAY(kernels, kernel_count, profile_kernel_schema),
	ARRAY(refusals, refusal_count, profile_refusal_schema),
	NUMBER(unlisted_refusals),
	ARRAY(failed_builds, failed_build_count, profile_failed_build_schema),
	NUMBER(unlisted_failed_builds),
	ARRAY(command_types, command_type_count, command_type_schema),
	ARRAY(sites, site_count, profile_site_schema),
	OBJECT(objects, kinds_schema),
	OBJECT(events, events_schema),
	OBJECT(mappings, mappings_schema),
	OBJECT(growth, growth_schema),
	OBJECT(outside, outside_schema),
	OBJECT(forks, forks_schema),
	NUMBER(launches),
	NUMBER(work),
	OBJECT(memory, memory_schema),
	OBJECT(peak_memory, memory_schema),
	ARRAY(phases, phase_count, phase_schema),
	ARRAY(marks, mark_count, mark_schema),
	ARRAY(timeline, point_count, point_schema),
	OBJECT(timing, profile_timing_schema),
	ARRAY(transfers, transfer_count, transfer_schema),
	OBJECT(history, profile_history_schema),
	ARRAY_IF_ANY(replays, replay_count, profile_replay_schema),
	ARRAY_IF_ANY(savings, saving_count, profile_saving_schema),
};
const struct schema profile_schema = SCHEMA(profile_fields);
#undef OWNER
