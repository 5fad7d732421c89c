/* Figures are of what is allocated, resident or not. So madvise changes nothing, and nor does
 * taking access away from pages that were mapped as memory. */
#include "heap/mappings.h"

#include "heap/nodes.h"
#include "heap/notes.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

static struct extent pages_of(void *address, size_t length)
{
	size_t page_bytes = (size_t)getpagesize();

	return (struct extent){ address,
		                (char *)address + ((length + page_bytes - 1) & ~(page_bytes - 1)) };
}

static void replace(struct extent range, enum extent_kind kind, const void *caller)
{
	note_unmapping(range.start, extent_bytes(range));
	if (!layer_measures() || !extent_bytes(range))
		return;
	if (!extents_add(range, kind))
		layer_out_of_memory();
	if (kind != EXTENT_RESERVED)
		note_allocation(range.start, extent_bytes(range), ORIGIN_MMAP, caller);
}

void mappings_note_end(void *address, size_t length)
{
	note_unmapping(address, extent_bytes(pages_of(address, length)));
}

/* Whatever is mapped takes the place of what was there: that is how allocators free a range and
 * keep its addresses. Files are not the heap, and address space that is only reserved is not
 * memory. */
void mappings_note_new(void *address, size_t length, int protection, int flags, int file,
                       const void *caller)
{
	struct extent range = pages_of(address, length);

	if (protection == PROT_NONE && flags & MAP_ANONYMOUS && !(flags & MAP_STACK)) {
		replace(range, EXTENT_RESERVED, caller);
		return;
	}
	note_unmapping(address, extent_bytes(range));
	if (protection == PROT_NONE || flags & (MAP_NORESERVE | MAP_STACK))
		return;
	if (flags & MAP_ANONYMOUS)
		note_new_mapping(address, extent_bytes(range), caller);
	else if (flags & MAP_SHARED)
		nodes_note_mapping(address, extent_bytes(range), file, caller);
}

/* An allocator that has reserved a range takes pages from it, and gives them back, by mprotect. */
void mappings_note_protection(void *address, size_t length, int protection, const void *caller)
{
	enum extent_kind from = protection == PROT_NONE ? EXTENT_COMMITTED : EXTENT_RESERVED;
	enum extent_kind to = protection == PROT_NONE ? EXTENT_RESERVED : EXTENT_COMMITTED;
	struct extent range = pages_of(address, length);
	struct extent part;
	enum extent_kind kind;

	for (; layer_measures() && extents_last(range, &part, &kind); range.end = part.start)
		if (kind == from)
			replace(part, to, caller);
}

/* A mapping that stays where it is keeps its owner. One that may move is treated as realloc's
 * block is: the call owns all of it, and is charged with what it has grown by. */
void *mappings_remap(void *(*real)(void *, size_t, size_t, int, ...), void *address, size_t length,
                     size_t new_length, int flags, void *wanted, const void *caller)
{
	struct heap_scope *scope = &heap_thread.scope;
	struct extent before = pages_of(address, length);
	size_t new_bytes = extent_bytes(pages_of(address, new_length));
	bool may_move = flags & MREMAP_MAYMOVE &&
	                (flags != MREMAP_MAYMOVE || new_bytes > extent_bytes(before));
	size_t staying_bytes = may_move ? 0 : min_u64(new_bytes, extent_bytes(before));
	struct extent leaving = { before.start + staying_bytes, before.end };
	struct extent part;
	enum extent_kind kind = EXTENT_MAPPED;
	bool is_known = layer_measures() && extents_last(before, &part, &kind);
	unsigned listed = scope->count;

	if (flags & MREMAP_DONTUNMAP)
		leaving.end = leaving.start;
	if (is_known)
		note_unmapping(leaving.start, extent_bytes(leaving));

	bool is_older = scope->count >= listed;
	char *result = real(address, length, new_length, flags, wanted);
	int saved_errno = errno;
	struct extent arriving = leaving;

	if (result != MAP_FAILED)
		arriving = (struct extent){ result + staying_bytes, result + new_bytes };
	if (is_known) {
		if (is_older && scope->capacity && kind != EXTENT_RESERVED)
			scope->regrown_bytes +=
				min_u64(extent_bytes(leaving), extent_bytes(arriving));
		replace(arriving, kind, caller);
	} else if (result != MAP_FAILED) {
		note_unmapping(arriving.start, extent_bytes(arriving));
	}
	errno = saved_errno;
	return result;
}
