/* The formats are those of DWARF 5, section 6.4, and of the Linux Standard Base's .eh_frame. */
#include "stack/rule.h"

#include "os/image.h"

#include <string.h>

#define BASE_REGISTER 6
#define STACK_REGISTER 7
#define RETURN_REGISTER 16
#define MOST_REMEMBERED 4

/* Encodings of pointers. */
#define UNSIGNED_4 0x03
#define RELATIVE_SIGNED_4 0x1b
#define FROM_HEADER_SIGNED_4 0x3b

/* The first three have an operand in their low six bits. */
enum operation {
	ADVANCE = 0x40,
	SAVED_AT = 0x80,
	RESTORE = 0xc0,
	NOTHING = 0x00,
	ADVANCE_1 = 0x02,
	ADVANCE_2 = 0x03,
	ADVANCE_4 = 0x04,
	UNDEFINED = 0x07,
	REMEMBER = 0x0a,
	RECALL = 0x0b,
	FRAME = 0x0c,
	FRAME_REGISTER = 0x0d,
	FRAME_OFFSET = 0x0e,
	ARGUMENTS_SIZE = 0x2e,
};

struct reader {
	const uint8_t *at;
	const uint8_t *end;
};

struct row {
	uint64_t frame_register;
	uint64_t frame_offset;
	uint64_t base_depth;
	uint64_t return_depth; /* 0 where there is no caller */
};

struct machine {
	const char *location;
	struct row row;
	struct row remembered[MOST_REMEMBERED];
	size_t depth;
};

static uint64_t read_fixed(struct reader *reader, size_t bytes)
{
	uint64_t value = 0;

	if (reader->end - reader->at >= (ptrdiff_t)bytes)
		memcpy(&value, reader->at, bytes);
	reader->at += bytes;
	return value;
}

static uint64_t read_variable(struct reader *reader)
{
	uint64_t value = 0;
	uint64_t byte = 0x80;

	for (unsigned shift = 0; byte & 0x80 && shift < 64; shift += 7) {
		byte = read_fixed(reader, 1);
		value |= (byte & 0x7f) << shift;
	}
	return value;
}

/* The contents of an entry. One of the 64-bit format, which no linker makes, has none. */
static struct reader entry_at(const uint8_t *start)
{
	struct reader reader = { start, start + 4 };
	uint64_t length = read_fixed(&reader, 4);

	reader.end += length == UINT32_MAX ? 0 : length;
	return reader;
}

/* The last entry that starts at or before `address`, by the linker's sorted table; or NULL. */
static const uint8_t *find_entry(const char *address)
{
	static const uint8_t usual[] = { 1, RELATIVE_SIGNED_4, UNSIGNED_4, FROM_HEADER_SIGNED_4 };
	const uint8_t *header = NULL;
	struct image image;

	if (!image_at(&image, address))
		return NULL;
	for (size_t i = 0; i < image.segment_count; i++)
		if (image.segments[i].p_type == PT_GNU_EH_FRAME)
			/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
			header = (const uint8_t *)(image.base + image.segments[i].p_vaddr);
	if (!header || (uintptr_t)header % 4 || memcmp(header, usual, sizeof usual) != 0)
		return NULL;

	const int32_t(*table)[2] = (const void *)(header + 12);
	size_t low = 0;

	for (size_t high = (uint32_t)table[-1][1]; low < high;) {
		size_t middle = (low + high) / 2;

		if ((const char *)header + table[middle][0] <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? header + table[low - 1][1] : NULL;
}

/* Leaves `common` at its instructions. False for a signal's frame, or anything else unusual. */
static bool read_common(struct reader *common)
{
	if (read_fixed(common, 4) != 0 || read_fixed(common, 1) != 1)
		return false;

	const char *letters = (const char *)common->at;

	common->at += strlen(letters) + 1;
	/* Code is counted in bytes, and the stack in words downwards. */
	if (*letters != 'z' || letters[strspn(letters, "zPLR")] || read_variable(common) != 1 ||
	    read_fixed(common, 1) != 0x78 || read_fixed(common, 1) != RETURN_REGISTER)
		return false;

	uint64_t bytes = read_variable(common);

	common->at += bytes;
	/* The last of those bytes says how the entries give their range. */
	return bytes && common->at <= common->end && letters[strlen(letters) - 1] == 'R' &&
	       common->at[-1] == RELATIVE_SIGNED_4;
}

static bool set_depth(struct row *row, uint64_t number, uint64_t depth)
{
	if (number == BASE_REGISTER)
		row->base_depth = depth;
	if (number == RETURN_REGISTER)
		row->return_depth = depth;
	return number != STACK_REGISTER;
}

static bool step(struct machine *machine, struct reader *code)
{
	uint64_t byte = read_fixed(code, 1);
	uint64_t operand = byte & 0x3f;
	struct row *row = &machine->row;

	switch (byte & 0xc0 ? byte & 0xc0 : byte) {
	case NOTHING:
		return true;
	case ADVANCE:
		machine->location += operand;
		return true;
	case ADVANCE_1:
	case ADVANCE_2:
	case ADVANCE_4:
		machine->location += read_fixed(code, 1U << (byte - ADVANCE_1));
		return true;
	case SAVED_AT:
		return set_depth(row, operand, 8 * read_variable(code));
	case RESTORE:
		return operand != RETURN_REGISTER && set_depth(row, operand, 0);
	case UNDEFINED:
		return read_variable(code) == RETURN_REGISTER && set_depth(row, RETURN_REGISTER, 0);
	case REMEMBER:
		if (machine->depth == MOST_REMEMBERED)
			return false;
		machine->remembered[machine->depth++] = *row;
		return true;
	case RECALL:
		if (!machine->depth)
			return false;
		*row = machine->remembered[--machine->depth];
		return true;
	case FRAME:
		row->frame_register = read_variable(code);
		row->frame_offset = read_variable(code);
		return true;
	case FRAME_REGISTER:
		row->frame_register = read_variable(code);
		return true;
	case FRAME_OFFSET:
		row->frame_offset = read_variable(code);
		return true;
	case ARGUMENTS_SIZE:
		read_variable(code);
		return true;
	default:
		return false;
	}
}

static bool run(struct machine *machine, struct reader code, const char *address)
{
	while (code.at < code.end && machine->location <= address)
		if (!step(machine, &code))
			return false;
	return true;
}

struct rule rule_at(const char *address)
{
	const struct rule unknown = { RULE_UNKNOWN, 0, 0 };
	const uint8_t *start = find_entry(address);

	if (!start)
		return unknown;

	struct reader entry = entry_at(start);
	struct reader common = entry_at(start + 4 - read_fixed(&entry, 4));
	struct machine machine = { .location = (const char *)entry.at };

	machine.location += (int32_t)read_fixed(&entry, 4);
	if (!read_common(&common) ||
	    (uint64_t)(address - machine.location) >= read_fixed(&entry, 4))
		return unknown;

	uint64_t extra_bytes = read_variable(&entry);
	const struct row *row = &machine.row;

	entry.at += extra_bytes;
	if (!run(&machine, common, address) || row->base_depth || !run(&machine, entry, address))
		return unknown;
	if (!row->return_depth)
		return (struct rule){ RULE_LAST, 0, 0 };
	if (row->return_depth != 8 || row->base_depth > row->frame_offset ||
	    (row->frame_register != BASE_REGISTER && row->frame_register != STACK_REGISTER))
		return unknown;
	return (struct rule){ row->frame_register == BASE_REGISTER ? RULE_BY_BASE : RULE_BY_STACK,
		              row->frame_offset, row->base_depth };
}
