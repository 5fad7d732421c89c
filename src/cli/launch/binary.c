#include "cli/launch/binary.h"

#include <fcntl.h>
#include <gelf.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

/* The linker's name for this program's own ELF header. */
extern const ElfW(Ehdr) own_header __asm__("__ehdr_start") __attribute__((visibility("hidden")));

struct binary binary_open(const char *path)
{
	struct binary binary = { 0 };
	int file = path_is_regular(path) ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;

	if (file < 0)
		return binary;
	elf_version(EV_CURRENT);
	binary.elf = elf_begin(file, ELF_C_READ_MMAP, NULL);
	binary.bytes = elf_rawfile(binary.elf, &binary.size);
	elf_cntl(binary.elf, ELF_C_FDDONE);
	close(file);
	return binary;
}

void binary_close(struct binary *binary)
{
	elf_end(binary->elf);
}

bool binary_is_elf(const struct binary *binary)
{
	return elf_kind(binary->elf) == ELF_K_ELF;
}

bool binary_is_native(const struct binary *binary)
{
	GElf_Ehdr header;

	return gelf_getehdr(binary->elf, &header) && header.e_machine == own_header.e_machine &&
	       header.e_ident[EI_CLASS] == own_header.e_ident[EI_CLASS] &&
	       header.e_ident[EI_DATA] == own_header.e_ident[EI_DATA];
}

const char *binary_interpreter(struct arena *arena, const struct binary *binary)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(binary->elf, i, &segment); i++) {
		if (segment.p_type != PT_INTERP)
			continue;

		Elf_Data *name =
			elf_getdata_rawchunk(binary->elf, (int64_t)segment.p_offset,
		                             min_u64(segment.p_filesz, 4 * KIB), ELF_T_BYTE);

		if (name)
			return arena_printf(arena, "%.*s", (int)name->d_size, (char *)name->d_buf);
	}
	return NULL;
}

static const char *find_ending(const struct binary *binary, const char *text)
{
	return binary->bytes ? memmem(binary->bytes, binary->size, text, strlen(text) + 1) : NULL;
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
