#include "cli/record/record.h"

bool record_fail(struct record *record, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	record->error = arena_vprintf(&record->arena, format, args);
	va_end(args);
	if (record->arena.failed)
		record->error = "out of memory";
	return false;
}

void record_release(struct record *record)
{
	arena_release(&record->arena);
	*record = (struct record){ 0 };
}
