/* Thin wrappers, a file for each family of calls: record, forward, record. Each file puts its hooks
 * into the table that the loader is given. They run on the program's threads. */
#pragma once

#include "core/blocking.h"
#include "heap/heap.h"

/* Where the table below has no such entry, neither do we. */
#define INSTALL(entry, hook) (table->entry = next.entry ? (hook) : NULL)

/* Some calls depend on which loader they came through; a process may hold several. */
#define LOADERS_MAX 4
extern struct _cl_icd_dispatch loader_tables[LOADERS_MAX];

void hooks_for_platforms(struct _cl_icd_dispatch *table, size_t loader);
void hooks_for_lifetimes(struct _cl_icd_dispatch *table);
void hooks_for_queues(struct _cl_icd_dispatch *table);
void hooks_for_profiling(struct _cl_icd_dispatch *table); /* after those for queues */
void hooks_for_events(struct _cl_icd_dispatch *table);
void hooks_for_memory(struct _cl_icd_dispatch *table);
void hooks_for_programs(struct _cl_icd_dispatch *table);
void hooks_for_kernels(struct _cl_icd_dispatch *table);
void hooks_for_transfers(struct _cl_icd_dispatch *table);
void hooks_for_images(struct _cl_icd_dispatch *table);
void hooks_for_svm(struct _cl_icd_dispatch *table);
void hooks_for_interop(struct _cl_icd_dispatch *table);

/* What to give the program for an extension function that the driver has at `real`. */
void *extension_wrap(cl_platform_id platform, const char *name, void *real);

/* Opens the scope of a call that makes an object; creation_end then gives what it took. */
static inline void creation_begin(struct heap_scope *scope, enum account_kind kind)
{
	struct thread *thread = thread_enter();

	heap_enter(scope, &heap_accounts[kind], heap_room(thread));
	if (thread)
		blocking_begin(thread);
}

static inline uint64_t creation_end(struct heap_scope *scope)
{
	blocking_end_into(this_thread.thread, &blocked_creating_ns);
	return heap_leave(scope);
}

/* These two end that scope, and give the handle. */
struct buffer_origin;
cl_mem memory_made(struct heap_scope *scope, const struct buffer_origin *origin, cl_mem handle);
cl_command_queue queue_made(struct heap_scope *scope, cl_command_queue handle);
