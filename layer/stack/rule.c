/* The formats are those of DWARF 5, section 6.4, and of the Linux Standard Base's .eh_frame. */
#include "stack/rule.h"

#include "os/image.h"
#include "os/probe.h"

#include <string.h>

/* SIGNAL_RETURN is the first eight bytes of the code that calls rt_sigreturn. */
#ifdef __x86_64__
#define BASE_REGISTER 6
#define STACK_REGISTER 7
#define RETURN_REGISTER 16
#define HAS_LINK_REGISTER false
#define SIGNAL_RETURN UINT64_C(0x0f0000000fc0c748)
#else
#define BASE_REGISTER 29
#define STACK_REGISTER 31
#define RETURN_REGISTER 30
#define HAS_LINK_REGISTER true
#define SIGNAL_RETURN UINT64_C(0xd4000001d2801168)
#endif
#define WORD_BYTES 8
#define MOST_REMEMBERED 4

/* Encodings of pointers. */
#define UNSIGNED_4 0x03
#define RELATIVE_SIGNED_4 0x1b
#define RELATIVE_SIGNED_8 0x1c
#define FROM_HEADER_SIGNED_4 0x3b

/* Operations of expressions. */
#define LOAD 0x06
#define BASE_PLUS (0x70 + BASE_REGISTER)

/* The first three have an operand in their low six bits. */
enum operation {
	ADVANCE = 0x40,
	SAVED_AT = 0x80,
	RESTORE = 0xc0,
	NOTHING = 0x00,
	ADVANCE_1 = 0x02,
	ADVANCE_2 = 0x03,
	ADVANCE_4 = 0x04,
	SAVED_AT_WIDE = 0x05,
	RESTORE_WIDE = 0x06,
	UNDEFINED = 0x07,
	UNCHANGED = 0x08,
	IN_REGISTER = 0x09,
	REMEMBER = 0x0a,
	RECALL = 0x0b,
	FRAME = 0x0c,
	FRAME_REGISTER = 0x0d,
	FRAME_OFFSET = 0x0e,
	FRAME_EXPRESSION = 0x0f,
	SAVED_AT_EXPRESSION = 0x10,
	SAVED_AT_SIGNED = 0x11,
	SIGN_RETURN = 0x2d,
	ARGUMENTS_SIZE = 0x2e,
};

struct reader {
	const uint8_t *at;
	const uint8_t *end;
};

/* Where a register of the caller is: so many bytes below its stack pointer, or one of these. */
#define IN_PLACE 0
#define BY_BASE_POINTER INT64_MAX
#define LOST INT64_MIN

/* In place of a register's number. */
#define SAVED_NEAR_BASE UINT64_MAX
#define NO_REGISTER (UINT64_MAX - 1)

struct row {
	uint64_t frame_register;
	uint64_t frame_offset;
	int64_t base_place;
	int64_t return_place;
};

struct machine {
	uint64_t code_unit;
	uint64_t data_unit;
	size_t pointer_bytes;
	uintptr_t location;
	struct row row;
	struct row first;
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

/* In two's complement. */
static uint64_t read_signed(struct reader *reader)
{
	const uint8_t *start = reader->at;
	uint64_t value = read_variable(reader);
	size_t bits = 7 * (size_t)(reader->at - start);

	return bits < 64 && value >> (bits - 1) ? value | UINT64_MAX << bits : value;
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
static bool read_common(struct machine *machine, struct reader *common)
{
	uint64_t id = read_fixed(common, 4);
	uint64_t version = read_fixed(common, 1);

	if (id != 0 || (version != 1 && version != 3))
		return false;

	const char *letters = (const char *)common->at;
	const char *last = letters + strspn(letters, "zPL");

	common->at += strlen(letters) + 1;
	machine->code_unit = read_variable(common);
	machine->data_unit = read_signed(common);
	/* B and G tell of AArch64's second signing key and its tagged stacks, and have no data. */
	if (*letters != 'z' || *last != 'R' || last[1 + strspn(last + 1, "BG")] ||
	    read_fixed(common, 1) != RETURN_REGISTER)
		return false;

	uint64_t bytes = read_variable(common);

	common->at += bytes;
	if (!bytes || common->at > common->end)
		return false;
	/* The last of those bytes says how the entries give their range. */
	machine->pointer_bytes = common->at[-1] == RELATIVE_SIGNED_8 ? 8 : 4;
	return common->at[-1] == RELATIVE_SIGNED_4 || common->at[-1] == RELATIVE_SIGNED_8;
}

static bool set_place(struct row *row, uint64_t number, int64_t place)
{
	if (number == BASE_REGISTER)
		row->base_place = place;
	if (number == RETURN_REGISTER)
		row->return_place = place;
	return number != STACK_REGISTER;
}

static bool save(struct machine *machine, uint64_t number, uint64_t units)
{
	int64_t depth = (int64_t)(0 - units * machine->data_unit);

	return set_place(&machine->row, number, depth > 0 ? depth : LOST);
}

static bool restore(struct machine *machine, uint64_t number)
{
	return set_place(&machine->row, number,
	                 number == BASE_REGISTER ? machine->first.base_place
	                                         : machine->first.return_place);
}

/* Passes an expression. Gives whether it is the base pointer plus an offset, or with `loads` the
 * word there: gcc's two ways of describing a frame that it has realigned. */
static bool read_expression(struct reader *code, bool loads, uint64_t *offset)
{
	uint64_t bytes = read_variable(code);
	struct reader expression = { code->at, code->at + bytes };

	code->at = expression.end;
	if (code->at > code->end || read_fixed(&expression, 1) != BASE_PLUS)
		return false;
	*offset = read_signed(&expression);
	return (!loads || read_fixed(&expression, 1) == LOAD) && expression.at == expression.end;
}

/* For the operations that name a register first, and say where it is. */
static bool step_register(struct machine *machine, struct reader *code, uint64_t operation)
{
	uint64_t number = read_variable(code);
	uint64_t offset = 0;

	switch (operation) {
	case SAVED_AT_WIDE:
		return save(machine, number, read_variable(code));
	case SAVED_AT_SIGNED:
		return save(machine, number, read_signed(code));
	case SAVED_AT_EXPRESSION:
		return set_place(&machine->row, number,
		                 read_expression(code, false, &offset) && !offset ? BY_BASE_POINTER
		                                                                  : LOST);
	case RESTORE_WIDE:
		return restore(machine, number);
	case UNCHANGED:
		return set_place(&machine->row, number, IN_PLACE);
	case IN_REGISTER:
		read_variable(code);
		return set_place(&machine->row, number, LOST);
	case UNDEFINED:
		return set_place(&machine->row, number, LOST);
	default:
		return false;
	}
}

static bool step(struct machine *machine, struct reader *code)
{
	uint64_t byte = read_fixed(code, 1);
	uint64_t operand = byte & 0x3f;
	struct row *row = &machine->row;

	switch (byte & 0xc0 ? byte & 0xc0 : byte) {
	case NOTHING:
	case SIGN_RETURN: /* the walk strips every address */
		return true;
	case ADVANCE:
		machine->location += operand * machine->code_unit;
		return true;
	case ADVANCE_1:
	case ADVANCE_2:
	case ADVANCE_4:
		machine->location +=
			read_fixed(code, 1U << (byte - ADVANCE_1)) * machine->code_unit;
		return true;
	case SAVED_AT:
		return save(machine, operand, read_variable(code));
	case RESTORE:
		return restore(machine, operand);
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
	case FRAME_EXPRESSION:
		row->frame_register = read_expression(code, true, &row->frame_offset)
		                              ? SAVED_NEAR_BASE
		                              : NO_REGISTER;
		return true;
	case ARGUMENTS_SIZE:
		read_variable(code);
		return true;
	default:
		return step_register(machine, code, byte);
	}
}

static bool run(struct machine *machine, struct reader code, const char *address)
{
	while (code.at < code.end && machine->location <= (uintptr_t)address)
		if (!step(machine, &code))
			return false;
	return true;
}

/* Leaves the machine at the row of the instruction that holds `address`. */
static bool find_row(struct machine *machine, const char *address)
{
	const uint8_t *start = find_entry(address);

	if (!start)
		return false;

	struct reader entry = entry_at(start);
	struct reader common = entry_at(start + 4 - read_fixed(&entry, 4));

	if (!read_common(machine, &common))
		return false;
	machine->location = (uintptr_t)entry.at;

	uint64_t distance = read_fixed(&entry, machine->pointer_bytes);

	machine->location += machine->pointer_bytes == 4 ? (uint64_t)(int32_t)distance : distance;
	if ((uintptr_t)address - machine->location >= read_fixed(&entry, machine->pointer_bytes))
		return false;

	uint64_t extra_bytes = read_variable(&entry);

	entry.at += extra_bytes;
	if (!run(machine, common, address))
		return false;
	machine->first = machine->row;
	return run(machine, entry, address);
}

static bool fits(uint64_t bytes)
{
	return bytes % WORD_BYTES == 0 && !(bytes / WORD_BYTES >> RULE_WORDS_BITS);
}

static struct rule rule_of(const struct row *row)
{
	const struct rule last = { .kind = RULE_LAST };
	const uint64_t mask = (UINT64_C(1) << RULE_WORDS_BITS) - 1;
	bool is_realigned = row->frame_register == SAVED_NEAR_BASE;
	uint64_t bytes = is_realigned ? 0 - row->frame_offset : row->frame_offset;

	if (!fits(bytes) || !fits((uint64_t)row->return_place) ||
	    (!HAS_LINK_REGISTER && row->return_place != WORD_BYTES))
		return last;

	struct rule rule = { .size = bytes / WORD_BYTES & mask,
		             .return_depth = (uint64_t)row->return_place / WORD_BYTES & mask };

	if (is_realigned) {
		rule.kind = RULE_REALIGNED;
		return row->base_place == BY_BASE_POINTER ? rule : last;
	}
	if (!fits((uint64_t)row->base_place) ||
	    (row->frame_register != BASE_REGISTER && row->frame_register != STACK_REGISTER))
		return last;

	int64_t gap = row->base_place ? (row->base_place - row->return_place) / WORD_BYTES : 0;

	rule.kind = row->frame_register == BASE_REGISTER ? RULE_BY_BASE : RULE_BY_STACK;
	rule.base_gap = (int8_t)gap; /* NOLINT(bugprone-signed-char-misuse,cert-str34-c) */
	return rule.base_gap == gap ? rule : last;
}

/* It is known by its code, since on AArch64 it has no call frame information. */
static bool returns_from_signal(const char *address)
{
	return probe_readable(address) &&
	       read_fixed(
		       &(struct reader){ (const uint8_t *)address, (const uint8_t *)address + 8 },
		       8) == SIGNAL_RETURN;
}

struct rule rule_at(const char *address)
{
	struct machine machine = { 0 };

	/* A call may be the last instruction of its function. */
	if (find_row(&machine, address - 1))
		return rule_of(&machine.row);
	return (struct rule){ .kind = returns_from_signal(address) ? RULE_SIGNAL : RULE_LAST };
}
