#include "cli/launch/death.h"

#include "base/format.h"
#include "cli/base/message.h"
#include "findings/findings.h"
#include "profile/end.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#define SHELL_SIGNAL_BASE 128
#define MOST_DETAILS 4
#define ROLE_SAMPLED "sampled at"

/* Any other signal comes from outside, or from the program's own timers and files. */
static bool is_fault(int signal_number)
{
	return signal_number == SIGSEGV || signal_number == SIGBUS || signal_number == SIGABRT ||
	       signal_number == SIGILL || signal_number == SIGFPE || signal_number == SIGTRAP;
}

/* The dying program may have written anything over its beacon. */
static const char *text_at(struct arena *arena, const struct launch_kernel *kernel, size_t index)
{
	if (!index || index >= sizeof kernel->text)
		return NULL;
	return arena_printf(arena, "%.*s", (int)(sizeof kernel->text - index),
	                    kernel->text + index);
}

static struct profile_frame read_frame(struct arena *arena, const struct launch_kernel *kernel,
                                       const struct launch_frame *frame)
{
	const char *path = text_at(arena, kernel, frame->path);
	const char *word = text_at(arena, kernel, frame->word);
	uint64_t offset = min_u64(frame->offset, INT64_MAX);

	if (frame->is_python)
		return (struct profile_frame){
			.function = word, .file = path, .line = offset, .library = frame->library
		};
	return (struct profile_frame){
		.module = path, .build_id = word, .offset = offset, .library = frame->library
	};
}

static struct profile_site read_site(struct arena *arena, const struct last_launches *launches,
                                     uint64_t launch)
{
	const struct launch_kernel *kernel =
		&launches->kernels[launch_serial(launch) % LAUNCH_KERNELS];
	struct profile_site site = { .role = ROLE_ENQUEUED };

	if (launch_serial(kernel->launch) != launch_serial(launch))
		return site;
	site.id = launch_site(kernel->launch);
	site.role = kernel->launch == launch ? ROLE_ENQUEUED : ROLE_SAMPLED;
	site.what = text_at(arena, kernel, kernel->name);
	site.frame_count = min_u64(kernel->frame_count, LAUNCH_FRAMES);
	site.frames = need_memory(arena_array(arena, LAUNCH_FRAMES, sizeof *site.frames));
	for (size_t i = 0; i < site.frame_count; i++)
		site.frames[i] = read_frame(arena, kernel, &kernel->frames[i]);
	return site;
}

static bool is_repeated(const struct last_launches *launches, size_t queue)
{
	for (size_t before = 0; before < queue; before++)
		if (launches->queues[before].launch == launches->queues[queue].launch)
			return true;
	return false;
}

static void add_detail(struct profile_finding *finding, const char *label, const char *text)
{
	finding->details[finding->detail_count++] = (struct profile_detail){ label, text };
}

/* A launch that asked for too much has its warning already, and one cause gets only one. */
static bool add_known_cause(struct record *record, struct profile_finding *finding, uint64_t site)
{
	for (size_t i = 0; i < record->profile.refusal_count; i++) {
		const struct profile_refusal *asked = &record->profile.refusals[i];

		if (asked->error || asked->site.id != site || !asked->name ||
		    !finding->sites[0].what || strcmp(asked->name, finding->sites[0].what) != 0)
			continue;
		add_detail(finding, "likely cause",
		           arena_printf(&record->arena,
		                        "a launch from this line needs %s bytes of local memory, "
		                        "and the device has %s",
		                        COUNT(asked->local_bytes),
		                        COUNT(asked->limits.local_bytes)));
		return true;
	}
	return false;
}

static struct profile_finding explain(struct record *record, const struct last_launches *launches,
                                      const char *death)
{
	struct arena *arena = &record->arena;
	struct profile_finding finding = {
		.kind = KIND_DIED,
		.time_ns = record->profile.process.elapsed_ns,
		.details = need_memory(arena_array(arena, MOST_DETAILS, sizeof *finding.details)),
		.sites = need_memory(arena_array(arena, LAUNCH_QUEUES, sizeof *finding.sites)),
	};
	bool any_sampled = false;

	for (size_t i = 0; i < LAUNCH_QUEUES; i++) {
		uint64_t launch = launches->queues[i].launch;

		if (!launch || is_repeated(launches, i))
			continue;
		finding.sites[finding.site_count] = read_site(arena, launches, launch);
		any_sampled |= strcmp(finding.sites[finding.site_count++].role, ROLE_SAMPLED) == 0;
	}

	const char *name = finding.sites[0].what ? finding.sites[0].what : "a kernel";
	bool is_one = finding.site_count == 1;

	finding.message = is_one ? arena_printf(arena,
	                                        "%s, and its last launch, of %s, had not been seen "
	                                        "to end",
	                                        death, name)
	                         : arena_printf(arena,
	                                        "%s, and the last launches of several queues had "
	                                        "not been seen to end",
	                                        death);
	if (any_sampled)
		add_detail(&finding, "its own line",
		           "is not known, since only a sample of launches have their stacks taken; "
		           "the same kernel was launched from the line shown");
	if (is_one && add_known_cause(record, &finding, finding.sites[0].id))
		return finding;
	finding.severity = SEVERITY_WARNING;
	finding.episodes = 1;
	add_detail(&finding, "not seen",
	           "where the fault was: in this launch, in another command that was pending, or "
	           "in the program's own code");
	finding.fix = "check the kernel's indices and the sizes of its arguments. To find the "
		      "command, call clFinish after each one; Oclgrind finds a kernel's bad "
		      "addresses, and a debugger shows the thread";
	return finding;
}

static void add_finding(struct record *record, struct profile_finding finding)
{
	struct profile *profile = &record->profile;
	struct profile_finding *all =
		need_memory(arena_array(&record->arena, profile->finding_count + 1, sizeof *all));
	size_t at = 0;

	while (at < profile->finding_count && profile->findings[at].severity > finding.severity)
		at++;
	for (size_t i = 0; i < profile->finding_count; i++)
		all[i + (i >= at)] = profile->findings[i];
	all[at] = finding;
	profile->findings = all;
	profile->finding_count++;
}

static const struct last_launches *unended_launches(const struct profile_process *process,
                                                    struct channel_slots slots)
{
	/* A process that called exec has a slot for each program, and died in the last. */
	for (size_t i = slots.count; i-- > 0;) {
		const struct beacon *beacon = &slots.items[i].beacon;

		if (beacon->pid != process->pid)
			continue;
		for (size_t queue = 0; queue < LAUNCH_QUEUES; queue++)
			if (beacon->launches.queues[queue].launch &&
			    beacon->started_unix_ms == process->started_unix_ms)
				return &beacon->launches;
		break;
	}
	return NULL;
}

/* A shell or mpirun passes a child's death on as a status, and does not say which child's. */
static bool is_only_one_cut_off(const struct record *record, const struct record_set *set)
{
	for (const struct record *other = set->records; other < END_OF(set->records, set->count);
	     other++)
		if ((!other->profile.complete && profile_has_ended(&other->profile)) !=
		    (other == record))
			return false;
	return true;
}

/* NULL unless that process died of a fault. */
static const char *name_death(struct record *record, const struct record_set *set,
                              const struct child_end *end)
{
	struct arena *arena = &record->arena;
	bool is_child = record->profile.process.pid == (uint64_t)end->pid;
	int signal_number = WIFSIGNALED(end->status) ? WTERMSIG(end->status)
	                                             : WEXITSTATUS(end->status) - SHELL_SIGNAL_BASE;

	if (!is_fault(signal_number))
		return NULL;
	if (is_child && WIFSIGNALED(end->status))
		return arena_printf(arena, "the program died of %s",
		                    child_signal_name(arena, signal_number));
	if (!is_child && WIFEXITED(end->status) && is_only_one_cut_off(record, set))
		return arena_printf(arena, "by its parent's status this process likely died of %s",
		                    child_signal_name(arena, signal_number));
	return NULL;
}

bool death_explain(struct record *record, const struct record_set *set, struct channel_slots slots,
                   const struct child_end *end)
{
	const struct last_launches *launches = unended_launches(&record->profile.process, slots);
	const char *death = launches ? name_death(record, set, end) : NULL;

	if (death)
		add_finding(record, explain(record, launches, death));
	return death != NULL;
}
