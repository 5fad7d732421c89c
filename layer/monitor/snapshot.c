#include "monitor/snapshot.h"

#include "command/event.h"
#include "command/refusal.h"
#include "command/timing.h"
#include "command/traffic.h"
#include "core/blocking.h"
#include "core/forked.h"
#include "core/pattern.h"
#include "core/settings.h"
#include "kernel/failed_builds.h"
#include "monitor/clamp.h"
#include "monitor/outside.h"
#include "monitor/sampler.h"
#include "monitor/trends.h"
#include "os/clock.h"
#include "queue/phase.h"
#include "stack/module.h"
#include "stack/python.h"

#include <unistd.h>

/* Reading the limits takes a dozen files. */
#define AVAILABLE_FRESH_NS (100 * MILLISECOND_NS)

static void describe_process(struct profile_process *process, const struct sample *sample,
                             struct arena *arena)
{
	static int64_t available_bytes;
	static const char *available_in;
	static uint64_t read_ns;
	static uint64_t rss_then_bytes;

	if (!read_ns || sample->memory.time_ns > read_ns + AVAILABLE_FRESH_NS) {
		available_bytes = process_available_bytes(&available_in);
		read_ns = sample->memory.time_ns;
		rss_then_bytes = sample->usage.rss_bytes;
	}
	*process = (struct profile_process){
		.pid = (uint64_t)getpid(),
		.command = process_command(arena),
		.host = process_host(),
		.rank = pattern_rank,
		.started_unix_ms = clock_started_unix_ms(),
		.elapsed_ns = sample->memory.time_ns,
		.first_rss_bytes = sample_first_rss_bytes(),
		.peak_rss_bytes = sample->usage.peak_rss_bytes,
		.available_bytes = available_bytes < 0 ? PROFILE_UNKNOWN
		                                       : (int64_t)excess((uint64_t)available_bytes +
		                                                                 rss_then_bytes,
		                                                         sample->usage.rss_bytes),
		.available_in = available_in,
		.create_blocked_ns = PEEK(blocked_creating_ns),
		.python = python_present(),
		.python_unread = python_is_unreadable(),
		.pyopencl = PEEK(module_saw_pyopencl),
		.release_blocked_ns = PEEK(blocked_releasing_ns),
	};
}

void snapshot_take(struct profile *profile, const struct sample *sample, struct arena *arena)
{
	const struct forked_children *children = forked_children;

	profile->format = PROFILE_FORMAT;
	profile->version = PROFILE_VERSION;
	profile->settings = settings.profile;
	profile->memory = sample->memory;
	profile->peak_memory = *sample_peak();
	profile->growth = trends_driver_growth();
	profile->outside = outside_growth();
	if (children && children->count)
		profile->forks = (struct profile_forks){
			children->latest_pid,
			{ .id = children->site, .role = "forked at", .count = children->count }
		};
	profile->events = (struct profile_events){
		.finished = sample->finished_events,
		.command_bytes = sample->backlog.event_bytes + sample->backlog.kept_bytes,
		.buffer_bytes = sample->kept_buffer_bytes,
		.host_ranges = PEEK(event_counts.ranges),
		.host_range_bytes = PEEK(event_counts.range_bytes),
		.host_growth_bytes = trends_range_growth_bytes(sample),
		.queue = PEEK(event_counts.latest_queue),
	};
	describe_process(&profile->process, sample, arena);
	snapshot_queues(profile, sample, arena);
	snapshot_owners(profile, &sample->census, arena);
	snapshot_objects(profile, sample, arena);
	clamp_estimates(profile);
	traffic_describe(profile, arena);
	phases_describe(profile, arena);
	refusals_describe(profile, arena);
	failed_builds_describe(profile, arena);
	if (settings.profile.timing)
		timing_describe(profile, arena);
}
