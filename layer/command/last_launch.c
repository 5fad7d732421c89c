#include "command/last_launch.h"

#include "core/thread.h"
#include "stack/path.h"
#include "stack/site.h"

#include <string.h>

#define NAME_BYTES 160

/* Only the command reads what is written here. */
static bool has_reader(void)
{
	return PEEK(PEEK(beacon)->pid) != 0;
}

static struct launch_kernel *place_of(const struct kernel_stats *stats)
{
	return &PEEK(beacon)->launches.kernels[stats->serial % LAUNCH_KERNELS];
}

/* Gives 0 where there is no text, or no room for it. */
static uint16_t add_text(struct launch_kernel *kernel, size_t *used, const char *text, size_t most)
{
	size_t start = *used;
	size_t bytes = text ? strnlen(text, most) : 0;

	if (!bytes || start + bytes >= sizeof kernel->text)
		return 0;
	memcpy(kernel->text + start, text, bytes);
	kernel->text[start + bytes] = '\0';
	*used += bytes + 1;
	return (uint16_t)start;
}

static const struct path *own_part(const struct path *path)
{
	const struct path *own = path;

	while (own && own->frame->library)
		own = own->caller;
	return own ? own : path;
}

static void spell(struct launch_kernel *kernel, const char *name, const struct site *site)
{
	const struct site_module *previous = NULL;
	struct launch_frame out = { 0 };
	size_t used = 1;

	kernel->name = add_text(kernel, &used, name, NAME_BYTES);
	kernel->frame_count = 0;
	for (const struct path *path = own_part(site->path);
	     path && kernel->frame_count < LAUNCH_FRAMES; path = path->caller) {
		const struct site_frame *frame = path->frame;
		const struct site_module *module = frame->module;

		if (!module || module != previous) {
			const char *word = module ? module->build_id : frame->function;

			out.path = add_text(kernel, &used, module ? module->path : frame->file,
			                    LAUNCH_TEXT_BYTES);
			out.word = add_text(kernel, &used, word, LAUNCH_TEXT_BYTES);
			/* Without its build id, a rebuilt file would give a wrong line. */
			if (!out.path || (!out.word && word && *word))
				return;
		}
		out.offset = frame->offset;
		out.is_python = !module;
		out.library = frame->library;
		kernel->frames[kernel->frame_count++] = out;
		previous = module;
	}
}

/* Gives the launch. */
static uint64_t describe(const struct kernel_stats *stats, const struct site *site)
{
	struct launch_kernel *kernel = place_of(stats);
	uint64_t launch = launch_word(stats->serial, site->id);

	if (PEEK(kernel->launch) != launch && !atomic_exchange(&kernel->is_taken, true)) {
		atomic_exchange(&kernel->launch, 0);
		spell(kernel, stats->name, site);
		kernel->launch = launch;
		kernel->is_taken = false;
	}
	return launch;
}

void last_launch_note(const struct thread *thread, const struct queue *queue,
                      const struct kernel_stats *stats)
{
	if (!has_reader())
		return;

	bool takes_stack = !thread->commands_to_skip ||
	                   launch_serial(PEEK(place_of(stats)->launch)) != stats->serial;

	last_launch_set(last_launch_of(queue), takes_stack ? describe(stats, site_capture())
	                                                   : launch_word(stats->serial, 0));
}

void last_launch_locate(const struct queue *queue, const struct kernel_stats *stats,
                        const struct site *site)
{
	uint64_t unlocated = launch_word(stats->serial, 0);

	if (has_reader())
		atomic_compare_exchange_strong(last_launch_of(queue), &unlocated,
		                               describe(stats, site));
}
