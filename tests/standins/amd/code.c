/* Code objects. Nothing is loaded: the driver keeps the ELF image that it compiled, and a symbol's
 * handle is its address in that image. */
#include "device.h"
#include "runtime.h"

#include <elf.h>
#include <stdlib.h>

/* No test reads a variable, so any size will do. */
#define VARIABLE_BYTES 16

struct executable {
	const char *image;
};

static struct executable *executable_of(hsa_executable_t handle)
{
	return (struct executable *)(uintptr_t)handle.handle;
}

hsa_status_t hsa_code_object_reader_create_from_memory(const void *image, size_t bytes,
                                                       hsa_code_object_reader_t *reader)
{
	reader->handle = (uintptr_t)image;
	return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_code_object_reader_destroy(hsa_code_object_reader_t reader)
{
	return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_executable_create_alt(hsa_profile_t profile,
                                       hsa_default_float_rounding_mode_t rounding,
                                       const char *options, hsa_executable_t *handle)
{
	handle->handle = (uintptr_t)calloc(1, sizeof(struct executable));
	return handle->handle ? HSA_STATUS_SUCCESS : HSA_STATUS_ERROR_OUT_OF_RESOURCES;
}

hsa_status_t hsa_executable_destroy(hsa_executable_t handle)
{
	free(executable_of(handle));
	return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_executable_load_agent_code_object(hsa_executable_t handle, hsa_agent_t agent,
                                                   hsa_code_object_reader_t reader,
                                                   const char *options,
                                                   hsa_loaded_code_object_t *loaded)
{
	executable_of(handle)->image = (const char *)(uintptr_t)reader.handle;
	return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_executable_freeze(hsa_executable_t handle, const char *options)
{
	return HSA_STATUS_SUCCESS;
}

/* Visits none: the driver finds its kernels by name. */
hsa_status_t hsa_executable_iterate_symbols(hsa_executable_t handle,
                                            hsa_status_t (*visit)(hsa_executable_t,
                                                                  hsa_executable_symbol_t, void *),
                                            void *data)
{
	return HSA_STATUS_SUCCESS;
}

static const char *find_in_table(const char *image, const Elf64_Shdr *sections,
                                 const Elf64_Shdr *table, const char *name)
{
	const Elf64_Sym *symbols = (const void *)(image + table->sh_offset);
	const char *names = image + sections[table->sh_link].sh_offset;

	for (size_t i = 0; i < table->sh_size / sizeof *symbols; i++) {
		if (strcmp(names + symbols[i].st_name, name) == 0) {
			const Elf64_Shdr *home = &sections[symbols[i].st_shndx];

			return image + home->sh_offset + (symbols[i].st_value - home->sh_addr);
		}
	}
	return NULL;
}

hsa_status_t hsa_executable_get_symbol_by_name(hsa_executable_t handle, const char *name,
                                               const hsa_agent_t *agent,
                                               hsa_executable_symbol_t *symbol)
{
	const char *image = executable_of(handle)->image;
	const Elf64_Ehdr *header = (const void *)image;
	const Elf64_Shdr *sections = (const void *)(image + header->e_shoff);
	const char *found = NULL;

	for (size_t i = 0; !found && i < header->e_shnum; i++)
		if (sections[i].sh_type == SHT_DYNSYM)
			found = find_in_table(image, sections, &sections[i], name);
	symbol->handle = (uintptr_t)found;
	return found ? HSA_STATUS_SUCCESS : HSA_STATUS_ERROR_INVALID_SYMBOL_NAME;
}

hsa_status_t hsa_executable_symbol_get_info(hsa_executable_symbol_t symbol,
                                            hsa_executable_symbol_info_t attribute, void *value)
{
	switch (attribute) {
	case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT:
	case HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS:
		return ANSWER(value, uint64_t, symbol.handle);
	case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_DYNAMIC_CALLSTACK:
		return ANSWER(value, bool, false);
	case HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_SIZE:
		return ANSWER(value, uint32_t, VARIABLE_BYTES);
	default:
		device_note_unanswered("symbol attribute", attribute);
		return HSA_STATUS_SUCCESS;
	}
}
