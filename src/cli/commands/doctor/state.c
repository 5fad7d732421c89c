#include "cli/commands/doctor/state.h"

#include "text/layout.h"

#define LABEL_COLUMNS 11

void doctor_row(struct doctor *doctor, const char *label, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	strbuf_printf(&doctor->out, "%-*s", LABEL_COLUMNS, label);
	layout_wrap(&doctor->out, LABEL_COLUMNS, arena_vprintf(&doctor->arena, format, args));
	va_end(args);
}
