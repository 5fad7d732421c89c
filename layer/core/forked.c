#include "core/forked.h"

#include "core/log.h"
#include "findings/rule.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

struct forked_children *_Atomic forked_children;

static _Atomic uint64_t fork_site;
static atomic_bool is_child;

void forked_prepare(uint64_t site)
{
	int saved = errno;
	void *page = forked_children ? MAP_FAILED
	                             : mmap(NULL, sizeof *forked_children, PROT_READ | PROT_WRITE,
	                                    MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (page != MAP_FAILED)
		atomic_compare_exchange_strong(&forked_children,
		                               &(struct forked_children *){ NULL }, page);
	fork_site = site;
	errno = saved;
}

void forked_in_child(void)
{
	is_child = true;
}

void forked_note_call(void)
{
	struct forked_children *children = forked_children;

	if (!PEEK(is_child) || !atomic_exchange(&is_child, false))
		return;
	log_line("warning: process %d " FORKED_CHILD_FAULT
	         " [forked-child]. Fix: " FORKED_CHILD_FIX,
	         (int)getpid());
	if (!children)
		return;
	children->latest_pid = (uint64_t)getpid();
	children->site = fork_site;
	children->count++;
}
