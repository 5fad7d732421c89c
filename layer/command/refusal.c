#include "command/refusal.h"

#include "base/sort.h"
#include "command/event.h"
#include "core/settings.h"
#include "kernel/kernel.h"
#include "kernels/diagnosis.h"
#include "object/gauge.h"
#include "profile/causes.h"
#include "profile/schema.h"
#include "stack/site.h"

#include <string.h>

#define REFUSALS_MAX 64
#define NAME_BYTES 128
#define HOLDERS 4

/* What a refused launch adds to its kernel's row. */
struct row {
	const struct kernel_stats *stats;
	uint64_t argument_bytes;
	uint64_t buffers;
};

static struct lock lock;
static struct entry {
	struct profile_refusal refusal;
	struct row row;
	enum refusal_cause cause;
	char unset_name[NAME_BYTES];
	struct profile_site holders[HOLDERS];
} entries[REFUSALS_MAX];
static size_t entry_count;
static uint64_t unlisted;
static const struct site *_Atomic latest_cancel;

/* One failure is seen many times over, by waits and queries, and ends the commands behind it. */
static bool is_same(const struct entry *entry, const struct profile_refusal *refusal,
                    enum refusal_cause cause)
{
	const struct profile_refusal *kept = &entry->refusal;

	if (kept->call != refusal->call || kept->device != refusal->device)
		return false;
	if (refusal->call == REFUSED_LATER)
		return kept->cancelled == refusal->cancelled;
	return kept->site.id == refusal->site.id && kept->name == refusal->name &&
	       (kept->error == refusal->error || !kept->error || !refusal->error) &&
	       entry->cause == cause;
}

static bool is_overhead(const struct owner *owner)
{
	return !cause_is_storage(owner->key.cause);
}

static void ask_system(struct profile_refusal *refusal, const struct device *device)
{
	gauges_read(GAUGING_QUIET);

	struct gauge_reading reading = gauge_of(device->index).latest;

	if (reading.answer == GAUGE_READ)
		refusal->in_use_bytes = min_u64(reading.own_bytes, INT64_MAX);
	refusal->has_totals = reading.has_totals;
	refusal->others_bytes = excess(reading.used_bytes, refusal->in_use_bytes);
	refusal->free_bytes = reading.free_bytes;
}

/* Notes how full the device or the host is, and whose the memory is. */
static void witness(struct profile_refusal *refusal, const struct device *device,
                    struct profile_site *holders)
{
	const struct placement *placement =
		device && device->index < DEVICES_COUNTED ? &placements[device->index] : NULL;

	/* NVIDIA blames the host where the card has no room for a kernel's stack. */
	refusal->on_device = placement &&
	                     (refusal->error != ERROR_HOST_MEMORY || refusal->stack_bytes) &&
	                     (device->has_own_memory || settings.profile.device_bytes);

	const struct place *place = refusal->on_device ? &placement->placed : &host_place;
	const struct place *besides =
		refusal->on_device && settings.profile.device_bytes ? &placement->unused : NULL;

	refusal->in_use_bytes = PEEK(place->bytes) + (besides ? PEEK(besides->bytes) : 0);
	if (refusal->on_device && !refusal->pretended)
		ask_system(refusal, device);
	lock_take(&owners_lock, RANK_OWNERS);
	if (refusal->pretended && refusal->on_device)
		refusal->in_use_bytes = placement_bytes(placement);
	for (const struct owner *owner = owners_newest(&(size_t){ 0 }); owner;
	     owner = owner->older) {
		const struct pile *keeper = owner->key.keeper;
		const struct site *site = keeper ? keeper->owner->key.site : owner->key.site;

		if (!site || (owner->key.place != place && owner->key.place != besides) ||
		    (refusal->pretended && is_overhead(owner)) ||
		    owner->now.bytes <= holders[HOLDERS - 1].bytes)
			continue;
		holders[HOLDERS - 1] =
			(struct profile_site){ .id = site->id,
			                       .role = ROLE_HOLDER,
			                       .what = refusal->on_device && is_overhead(owner)
			                                       ? cause_words[owner->key.cause]
			                                       : NULL,
			                       .count = owner->now.count,
			                       .bytes = owner->now.bytes };
		sort_by_rank(holders, HOLDERS, sizeof *holders, site_rank);
	}
	lock_drop(&owners_lock);
}

static bool is_listed(const struct profile_refusal *refusal, enum refusal_cause cause,
                      size_t *index)
{
	for (*index = 0; *index < entry_count; ++*index)
		if (is_same(&entries[*index], refusal, cause))
			return true;
	return false;
}

static void add(struct profile_refusal *refusal, const struct device *device, cl_int error,
                const char *role, const struct row *row)
{
	size_t index = 0;

	refusal->error = error < 0 ? (uint64_t)(-(int64_t)error) : 0;
	refusal->site = (struct profile_site){ .id = site_capture()->id, .role = role, .count = 1 };
	if (device) {
		refusal->device = device->name;
		refusal->limits = device->limits;
	}

	enum refusal_cause cause = diagnose(refusal).cause;

	struct profile_site holders[HOLDERS] = { 0 };

	lock_take(&lock, RANK_LIST);

	bool is_new = !is_listed(refusal, cause, &index) && index < REFUSALS_MAX;

	lock_drop(&lock);
	if (is_new && refusal->error >= ERROR_ALLOCATION && refusal->error <= ERROR_HOST_MEMORY)
		witness(refusal, device, holders);
	lock_take(&lock, RANK_LIST);
	is_new = !is_listed(refusal, cause, &index) && index < REFUSALS_MAX;

	if (is_new) {
		struct entry *entry = &entries[entry_count++];

		*entry = (struct entry){ .refusal = *refusal, .cause = cause };
		entry->refusal.holders = memcpy(entry->holders, holders, sizeof holders);
		while (entry->refusal.holder_count < HOLDERS &&
		       holders[entry->refusal.holder_count].id)
			entry->refusal.holder_count++;
		if (row)
			entry->row = *row;
		if (refusal->unset_name)
			entry->refusal.unset_name =
				memcpy(entry->unset_name, refusal->unset_name, NAME_BYTES);
	} else if (index == REFUSALS_MAX) {
		unlisted += error != CL_SUCCESS;
	} else if (refusal->error && !entries[index].refusal.error) {
		/* It was counted before it was forwarded, and now has its answer. */
		entries[index].refusal.error = refusal->error;
	} else if (refusal->error && refusal->call != REFUSED_LATER) {
		entries[index].refusal.site.count++;
		entries[index].refusal.varied |= !same_request(refusal, &entries[index].refusal);
	}
	lock_drop(&lock);
	if (is_new)
		review_request();
}

static uint64_t figure(uint64_t value)
{
	return min_u64(value, INT64_MAX);
}

/* The driver may have refused the call before it looked at the sizes, so they are read only where
 * the error says that it got that far. */
static void read_sizes(struct profile_refusal *refusal, const struct request *request, cl_int error)
{
	if (error == CL_INVALID_COMMAND_QUEUE || error == CL_INVALID_KERNEL ||
	    error == CL_INVALID_CONTEXT)
		return;
	refusal->dimensions = request->dimensions;
	if (request->dimensions > 3)
		return;
	refusal->local_given = request->local_size != NULL;
	for (size_t i = 0; i < request->dimensions; i++) {
		refusal->global_size[i] =
			request->global_size ? figure(request->global_size[i]) : 0;
		refusal->local_size[i] = request->local_size ? figure(request->local_size[i]) : 0;
	}
}

static void read_arguments(struct profile_refusal *refusal, const struct kernel *kernel)
{
	for (uint32_t i = 0; i < kernel->argument_count; i++) {
		const struct buffer *buffer = buffer_follow(kernel->arguments[i].storage);
		bool is_repeat = false;

		for (uint32_t before = 0; buffer && before < i; before++)
			is_repeat |= buffer_follow(kernel->arguments[before].storage) == buffer;
		refusal->buffer_bytes += buffer && !is_repeat ? buffer->holding.bytes : 0;
		if (kernel->arguments[i].kind == ARGUMENT_UNSET && !refusal->unset_arguments++)
			refusal->unset_index = i;
	}
}

static void read_limits(struct profile_refusal *refusal, const struct kernel *kernel,
                        cl_kernel handle, const struct kernel_stats *stats)
{
	cl_device_id device = stats->device->handle;
	size_t required[3] = { 0 };
	size_t largest = 0;
	cl_ulong local_bytes = 0;

	next.clGetKernelWorkGroupInfo(handle, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
	                              sizeof required, required, NULL);
	next.clGetKernelWorkGroupInfo(handle, device, CL_KERNEL_WORK_GROUP_SIZE, sizeof largest,
	                              &largest, NULL);
	next.clGetKernelWorkGroupInfo(handle, device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof local_bytes,
	                              &local_bytes, NULL);
	for (size_t i = 0; i < 3; i++)
		refusal->required_size[i] = figure(required[i]);
	refusal->max_work_group = figure(largest);
	refusal->static_local_bytes = known_or_zero(stats->static_local_bytes);
	refusal->dynamic_local_bytes = figure(kernel->dynamic_local_bytes);
	refusal->local_bytes = figure(
		max_u64(local_bytes, refusal->static_local_bytes + refusal->dynamic_local_bytes));
}

static void note_launch(const struct command *command, cl_int error, uint64_t arriving_bytes)
{
	cl_kernel handle = command->request->kernel;
	const struct device *device = command->queue ? command->queue->device : NULL;
	struct kernel *kernel = object_find(command->thread, OBJECT_KERNEL, handle);
	/* With these errors the kernel is not for this device, which must not be asked about it. */
	bool belongs = kernel && device && error != CL_INVALID_CONTEXT &&
	               error != CL_INVALID_PROGRAM_EXECUTABLE;
	struct kernel_stats *stats = belongs ? kernel_stats_on(kernel, handle, device) : NULL;
	struct profile_refusal refusal = {
		.call = REFUSED_LAUNCH,
		.queue = command->queue ? PEEK(command->queue->id) : 0,
	};
	char name[NAME_BYTES] = "";

	read_sizes(&refusal, command->request, error);
	if (stats) {
		counter_add(&stats->refused, 1);
		refusal.name = stats->name;
		read_arguments(&refusal, kernel);
		read_limits(&refusal, kernel, handle, stats);
		refusal.arriving_bytes = arriving_bytes;
		refusal.frame_bytes = known_or_zero(stats->private_bytes);
		refusal.stack_bytes =
			card_stack_growth(seat_of(&kernel->holding, device), refusal.frame_bytes);
		if (error == CL_OUT_OF_RESOURCES && device->limits.registers &&
		    refusal.local_bytes <= device->limits.local_bytes)
			kernel_stats_find_resources(stats, handle);
		refusal.registers = resources_registers(&stats->resources);
	}
	if (refusal.unset_arguments && next.clGetKernelArgInfo &&
	    next.clGetKernelArgInfo(handle, (cl_uint)refusal.unset_index, CL_KERNEL_ARG_NAME,
	                            sizeof name - 1, name, NULL) == CL_SUCCESS &&
	    name[0])
		refusal.unset_name = name;
	add(&refusal, device, error, ROLE_ENQUEUED,
	    stats ? &(struct row){ stats, kernel->argument_bytes, kernel->buffer_count } : NULL);
}

void refusal_note_excess(const struct command *command, const struct kernel_stats *stats)
{
	const struct kernel *kernel = command->kernel;
	struct profile_refusal refusal = { .call = REFUSED_LAUNCH,
		                           .queue = PEEK(command->queue->id),
		                           .name = stats->name };

	read_sizes(&refusal, command->request, CL_SUCCESS);
	read_arguments(&refusal, kernel);
	read_limits(&refusal, kernel, command->request->kernel, stats);
	add(&refusal, stats->device, CL_SUCCESS, ROLE_ENQUEUED,
	    &(struct row){ stats, kernel->argument_bytes, kernel->buffer_count });
}

/* NVIDIA allocates a buffer at its first use, and so fails there. So does any driver in a context
 * of several devices. */
static void note_storage(const struct command *command, cl_int error, uint64_t arriving_bytes)
{
	struct profile_refusal refusal = { .call = REFUSED_BUFFER,
		                           .pretended = command->is_refused,
		                           .buffer_bytes = arriving_bytes };

	add(&refusal, command->queue->device, error, "first used at", NULL);
}

/* Codes from -30 down say that a parameter was wrong, but for those that NVIDIA gives after a
 * kernel has faulted. */
static bool tells_of_failure(cl_int error)
{
	return error == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST ||
	       error == CL_OUT_OF_RESOURCES || error == CL_INVALID_COMMAND_QUEUE || error == -9999;
}

void refusal_note_command(const struct command *command, cl_int error, uint64_t arriving_bytes)
{
	if (command->queue && tells_of_failure(error) &&
	    (command->request->blocking || error == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST))
		refusal_note_failure(command->queue, error);
	else if (command->request->type == COMMAND_KERNEL && !command->is_refused)
		note_launch(command, error, arriving_bytes);
	else if (command->queue && error == CL_MEM_OBJECT_ALLOCATION_FAILURE)
		note_storage(command, error, arriving_bytes);
}

/* A buffer is too large only if it is for every device of the context. */
void refusal_note_buffer(const struct buffer_origin *origin, cl_int error)
{
	struct profile_refusal refusal = { .call = REFUSED_BUFFER,
		                           .buffer_bytes = figure(origin->bytes),
		                           .pretended = origin->is_refused };
	const struct context *context = object_find_slowly(OBJECT_CONTEXT, origin->context);

	if (thread_enter() && layer_started())
		add(&refusal, context ? context->devices.roomiest : NULL, error, ROLE_MADE, NULL);
}

void refusal_note_failure(const struct queue *queue, cl_int error)
{
	struct profile_refusal refusal = {
		.call = REFUSED_LATER,
		.queue = PEEK(queue->id),
		.cancelled = latest_cancel != NULL,
	};

	add(&refusal, queue->device, error, "seen at", NULL);
}

void refusal_note_wait(cl_uint count, const cl_event *handles, cl_int error)
{
	for (cl_uint i = 0; tells_of_failure(error) && handles && i < count; i++) {
		const struct event *event = object_find_slowly(OBJECT_EVENT, handles[i]);
		const struct queue *queue = event ? queue_follow(event->queue) : NULL;
		cl_int status = queue ? event_ask_status(handles[i], error) : error;

		if (queue && (status < 0 || count == 1)) {
			refusal_note_failure(queue, status < 0 ? status : error);
			return;
		}
	}
}

void refusal_note_cancel(void)
{
	if (thread_enter())
		latest_cancel = site_capture();
}

const struct site *refusal_latest_cancel(void)
{
	return latest_cancel;
}

/* A kernel that never ran has no other sizes to show. */
static void fill_row(struct profile *profile, const struct entry *entry)
{
	const struct profile_refusal *refusal = &entry->refusal;

	if (!entry->row.stats || entry->row.stats->listed >= profile->kernel_count)
		return;

	struct profile_kernel *kernel = &profile->kernels[entry->row.stats->listed];

	if (kernel->launches || kernel->dimensions)
		return;
	kernel->dimensions = min_u64(refusal->dimensions, 3);
	memcpy(kernel->global_size, refusal->global_size, sizeof kernel->global_size);
	memcpy(kernel->local_size, refusal->local_size, sizeof kernel->local_size);
	kernel->argument_bytes = entry->row.argument_bytes;
	kernel->buffers = entry->row.buffers;
	kernel->buffer_bytes = refusal->buffer_bytes;
	kernel->dynamic_local_bytes = refusal->dynamic_local_bytes;
	kernel->local_bytes = figure(refusal->static_local_bytes + refusal->dynamic_local_bytes);
	kernel->latest_local_bytes = kernel->local_bytes;
}

void refusals_describe(struct profile *profile, struct arena *arena)
{
	lock_take(&lock, RANK_LIST);

	size_t count = entry_count;

	lock_drop(&lock);
	profile->refusals = arena_array(arena, count, sizeof *profile->refusals);
	profile->refusal_count = profile->refusals ? count : 0;
	lock_take(&lock, RANK_LIST);
	for (size_t i = 0; i < profile->refusal_count; i++) {
		profile->refusals[i] = entries[i].refusal;
		schema_adopt(&profile_refusal_schema, &profile->refusals[i], arena);
		fill_row(profile, &entries[i]);
	}
	profile->unlisted_refusals = unlisted;
	lock_drop(&lock);
}
