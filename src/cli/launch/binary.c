#include "cli/launch/binary.h"

#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* The linker's name for this program's own ELF header. */
extern const ElfW(Ehdr) own_header __asm__("__ehdr_start") __attribute__((visibility("hidden")));

struct binary binary_open(const char *path)
{
	struct binary binary = { "", 0 };
	struct stat status;
	int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	if (file < 0)
		return binary;
	if (fstat(file, &status) == 0 && S_ISREG(status.st_mode)) {
		void *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, file, 0);

		if (bytes != MAP_FAILED)
			binary = (struct binary){ bytes, (size_t)status.st_size };
	}
	close(file);
	return binary;
}

void binary_close(struct binary *binary)
{
	if (binary->size)
		munmap((void *)binary->bytes, binary->size);
	*binary = (struct binary){ "", 0 };
}

bool binary_is_elf(const struct binary *binary)
{
	return binary->size >= sizeof own_header && memcmp(binary->bytes, ELFMAG, SELFMAG) == 0;
}

bool binary_is_native(const struct binary *binary)
{
	const ElfW(Ehdr) *header = (const void *)binary->bytes;

	return binary_is_elf(binary) && header->e_ident[EI_CLASS] == own_header.e_ident[EI_CLASS] &&
	       header->e_machine == own_header.e_machine;
}

static bool holds(const struct binary *binary, uint64_t offset, uint64_t size)
{
	return offset <= binary->size && size <= binary->size - offset;
}

const char *binary_interpreter(struct arena *arena, const struct binary *binary)
{
	const ElfW(Ehdr) *header = (const void *)binary->bytes;
	ElfW(Phdr) segment;

	if (!binary_is_native(binary) ||
	    !holds(binary, header->e_phoff, header->e_phnum * sizeof segment))
		return NULL;
	for (size_t i = 0; i < header->e_phnum; i++) {
		memcpy(&segment, binary->bytes + header->e_phoff + i * sizeof segment,
		       sizeof segment);
		if (segment.p_type == PT_INTERP &&
		    holds(binary, segment.p_offset, segment.p_filesz))
			return arena_printf(arena, "%.*s", (int)min_u64(segment.p_filesz, 4 * KIB),
			                    binary->bytes + segment.p_offset);
	}
	return NULL;
}

static const char *find_ending(const struct binary *binary, const char *text)
{
	return memmem(binary->bytes, binary->size, text, strlen(text) + 1);
}

bool binary_mentions(const struct binary *binary, const char *text)
{
	return find_ending(binary, text) != NULL;
}

const char *binary_find_path(struct arena *arena, const struct binary *binary, const char *suffix)
{
	const char *start = find_ending(binary, suffix);

	if (!start)
		return NULL;
	while (start > binary->bytes && start[-1])
		start--;
	return *start == '/' ? arena_copy(arena, start) : NULL;
}
