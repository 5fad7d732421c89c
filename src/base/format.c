#include "base/format.h"

#include <inttypes.h>
#include <stdio.h>

struct unit {
	const char *name;
	uint64_t size;
};

const char *format_count(char *out, uint64_t count)
{
	char digits[FORMAT_BYTES];
	int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
	char *end = out;

	for (int i = 0; i < length; i++) {
		if (i > 0 && (length - i) % 3 == 0)
			*end++ = ',';
		*end++ = digits[i];
	}
	*end = '\0';
	return out;
}

/* In the largest unit that leaves a figure of 1 or more; the first unit has no fractions. */
static const char *in_units(char *out, uint64_t value, const struct unit *units, size_t count)
{
	size_t chosen = 0;

	while (chosen + 1 < count && value >= units[chosen + 1].size)
		chosen++;

	uint64_t tenths = scale(value, 10, units[chosen].size);

	if (chosen == 0 || tenths >= 1000)
		snprintf(out, FORMAT_BYTES, "%" PRIu64 " %s", scale(value, 1, units[chosen].size),
		         units[chosen].name);
	else
		snprintf(out, FORMAT_BYTES, "%" PRIu64 ".%" PRIu64 " %s", tenths / 10, tenths % 10,
		         units[chosen].name);
	return out;
}

const char *format_size(char *out, uint64_t bytes)
{
	static const struct unit units[] = {
		{ "B", 1 }, { "KiB", KIB }, { "MiB", MIB }, { "GiB", GIB }, { "TiB", 1024 * GIB },
	};

	return in_units(out, bytes, units, ARRAY_LENGTH(units));
}

const char *format_duration(char *out, uint64_t ns)
{
	static const struct unit units[] = {
		{ "ns", 1 },
		{ "us", MICROSECOND_NS },
		{ "ms", MILLISECOND_NS },
		{ "s", SECOND_NS },
		{ "min", 60 * SECOND_NS },
		{ "h", 3600 * SECOND_NS },
		{ "days", 86400 * SECOND_NS },
	};

	return in_units(out, ns, units, ARRAY_LENGTH(units));
}

const char *format_setting(char *out, uint64_t bytes)
{
	static const char *const suffixes[] = { "", "K", "M", "G" };
	size_t unit = 0;

	for (; bytes && bytes % KIB == 0 && unit + 1 < ARRAY_LENGTH(suffixes); unit++)
		bytes /= KIB;
	snprintf(out, FORMAT_BYTES, "%" PRIu64 "%s", bytes, suffixes[unit]);
	return out;
}
