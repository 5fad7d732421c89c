#include "cli/base/message.h"

#include "base/utf8.h"

#include <stdio.h>
#include <stdlib.h>

static const char *command_name = "";

void message_name_command(const char *name)
{
	command_name = name;
}

static void PRINTF_LIKE(1, 0) print_error(const char *format, va_list args)
{
	struct strbuf raw = { 0 };
	struct strbuf printable = { 0 };

	strbuf_vprintf(&raw, format, args);
	utf8_append_printable(&printable, strbuf_text(&raw));
	fprintf(stderr, "clqmem: %s\n",
	        raw.failed || printable.failed ? "out of memory" : strbuf_text(&printable));
	strbuf_release(&raw);
	strbuf_release(&printable);
}

int message_error(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print_error(format, args);
	va_end(args);
	return EXIT_BAD_INPUT;
}

int message_usage_error(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print_error(format, args);
	va_end(args);
	fprintf(stderr, "Try 'clqmem %s%s--help'.\n", command_name, *command_name ? " " : "");
	return EXIT_BAD_INPUT;
}

void *need_memory(void *memory)
{
	if (!memory)
		exit(message_error("out of memory"));
	return memory;
}
