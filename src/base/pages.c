#include "base/pages.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/mman.h>

static _Atomic uint64_t mapped_bytes;

void *pages_map(size_t bytes)
{
	int saved = errno;
	void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	errno = saved;
	if (pages == MAP_FAILED)
		return NULL;
	mapped_bytes += bytes;
	return pages;
}

void pages_unmap(void *pages, size_t bytes)
{
	int saved = errno;

	if (pages && munmap(pages, bytes) == 0)
		mapped_bytes -= bytes;
	errno = saved;
}

uint64_t pages_mapped_bytes(void)
{
	return mapped_bytes;
}
