#include "base/format.h"
#include "cli/base/message.h"
#include "cli/commands/doctor/sections.h"
#include "cli/launch/child.h"
#include "cli/launch/gather.h"
#include "cli/launch/probe.h"
#include "cli/launch/session.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define LISTING SIZE_MAX

/* One child's work on one driver. */
struct trial {
	struct doctor *doctor;
	const char *library;
	size_t device; /* its index, or LISTING to list the devices */
	struct session session;
	struct probe *probe;
};

/* The user's settings and other layers would change what is measured. */
static void clear_settings(struct arena *arena)
{
	struct strings names = { 0 };

	for (char **setting = environ; *setting; setting++)
		if (starts_with(*setting, "CLQMEM_"))
			strings_add(arena, &names, strings_split(arena, *setting, "=").items[0]);
	for (size_t i = 0; i < names.count; i++)
		unsetenv(names.items[i]);
	unsetenv("OPENCL_LAYERS");
}

static void work(void *data)
{
	struct trial *trial = data;
	struct arena *arena = &trial->doctor->arena;
	struct plan plan = trial->doctor->plan;
	struct strings alone = { &trial->library, 1 };
	const char *vendors = arena_printf(arena, "%s/alone", trial->session.directory);

	plan.preload = false; /* the probe opens the loader by its path */
	clear_settings(arena);
	if (!loader_register(arena, vendors, &alone) ||
	    (trial->device != LISTING && !session_enter(arena, &trial->session, &plan, NULL)))
		snprintf(trial->probe->error, sizeof trial->probe->error, "cannot prepare %s: %s",
		         trial->session.directory, strerror(errno));
	else if (trial->device == LISTING)
		probe_list(trial->probe, plan.used.path, trial->library);
	else
		probe_measure(trial->probe, plan.used.path, trial->device);
}

/* Gives NULL, or what went wrong. Either way, end the trial afterwards. */
static const char *trial_run(struct trial *trial)
{
	struct arena *arena = &trial->doctor->arena;
	struct probe *probe = mmap(NULL, sizeof *probe, PROT_READ | PROT_WRITE,
	                           MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	trial->probe = need_memory(probe == MAP_FAILED ? NULL : probe);
	probe->step = "its start";
	if (!session_open(arena, &trial->session))
		exit(message_error("cannot make a temporary directory: %s; set TMPDIR",
		                   strerror(errno)));

	struct child_end end = child_try(work, trial, trial->doctor->limit_ns);

	if (probe->finished)
		return NULL;
	if (probe->error[0])
		return probe->error;
	if (end.start_error)
		return arena_printf(arena, "cannot start a process: %s", strerror(end.start_error));
	if (end.timed_out)
		return arena_printf(arena,
		                    "it hung in %s, and was stopped after %s; --timeout "
		                    "allows longer",
		                    probe->step, DURATION(trial->doctor->limit_ns));
	if (WIFSIGNALED(end.status))
		return arena_printf(arena, "it crashed in %s, with %s", probe->step,
		                    child_signal_name(arena, WTERMSIG(end.status)));
	return arena_printf(arena, "it ended the process in %s, with status %d", probe->step,
	                    WEXITSTATUS(end.status));
}

static void trial_end(struct trial *trial)
{
	session_close(&trial->session);
	munmap(trial->probe, sizeof *trial->probe);
}

static void show_cost(struct doctor *doctor, const struct trial *trial)
{
	struct record_set set = { 0 };

	gather_records(&doctor->arena, &trial->session, NULL, &set);

	const struct profile *profile = set.count ? &set.records[0].profile : NULL;

	if (profile && profile->complete && profile->queue_count) {
		const struct profile_queue *queue = &profile->queues[0];

		doctor_row(doctor, "", "%s per pending launch, %s by the layer",
		           SIZE(queue->bytes_per_command),
		           queue->bytes_basis == BYTES_MEASURED ? "measured" : "estimated");
	} else {
		doctor_row(doctor, "",
		           "about %s per pending launch, estimated from the heap's growth",
		           SIZE(trial->probe->heap_bytes_per_launch));
	}
	if (profile)
		doctor->watched++;
	else
		doctor_row(doctor, "  problem", "the layer %s",
		           session_layer_loaded(&doctor->arena, &trial->session) ? "left no record"
		                                                                 : "did not load");
	record_set_release(&set);
}

static void show_device(struct doctor *doctor, const struct trial *listing, size_t index)
{
	static const char *const submissions[] = {
		[SUBMISSION_UNKNOWN] = "unknown; asking may have flushed, and it gives no times",
		[SUBMISSION_EAGER] = "yes",
		[SUBMISSION_ON_FLUSH] = "no, so commands pile up until a flush or a wait",
	};
	const struct probe_device *device = &listing->probe->devices[index];
	struct trial trial = { .doctor = doctor, .library = listing->library, .device = index };
	const char *failure = trial_run(&trial);

	doctor->devices++;
	doctor_row(doctor, "  device", "%s", device->name);
	doctor_row(doctor, "", "%s of %s, driver %s", device->type, device->platform,
	           device->version);
	if (failure) {
		doctor_row(doctor, "  problem", "the probe failed: %s", failure);
	} else {
		show_cost(doctor, &trial);
		doctor_row(doctor, "", "runs without a flush: %s",
		           submissions[trial.probe->submission]);
	}
	trial_end(&trial);
}

void doctor_driver(struct doctor *doctor, const char *library, const char *source)
{
	struct trial listing = { .doctor = doctor, .library = library, .device = LISTING };

	doctor_row(doctor, "driver", "%s, from %s", library, source);
	if (!doctor->plan.used.path)
		return;

	const char *failure = trial_run(&listing);
	bool asleep = strstr(library, "Rusticl") && !variable("RUSTICL_ENABLE");

	if (failure)
		doctor_row(doctor, "  problem", "%s", failure);
	else if (!listing.probe->device_count)
		doctor_row(doctor, "", "no device%s",
		           asleep ? "; RUSTICL_ENABLE=llvmpipe gives it one on the CPU" : "");
	for (size_t i = 0; !failure && i < listing.probe->device_count; i++)
		show_device(doctor, &listing, i);
	trial_end(&listing);
}
