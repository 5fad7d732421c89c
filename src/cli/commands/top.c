/* clqmem top: keeps top_view's picture on the terminal. */
#include "cli/views/top.h"
#include "cli/base/output.h"
#include "cli/commands/commands.h"
#include "cli/views/figure.h"

#include <curses.h>
#include <langinfo.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char help[] =
	"Usage: clqmem top [OPTION]... RECORD...\n"
	"Watch running programs: the lines that hold the most memory, how fast they\n"
	"grow, and the queues. It reads the records that programs keep with\n"
	"'clqmem run -o RECORD' or CLQMEM_OUTPUT, and waits for one that is not there.\n"
	"\n"
	"Options:\n"
	"      --once  print the view once, as it does when not on a terminal\n"
	"  -h, --help  show this help\n"
	"\n"
	"Keys: q quits; the arrows, Page Up, Page Down, Home and End scroll.\n";

#define REFRESH_MS 250
#define WARNING_PAIR 1

struct top {
	struct watch *watches;
	size_t count;
	bool blocks;
	attr_t warning_style;
	int first_line;
};

static attr_t style_of(const struct top *top, const char *line)
{
	if (strncmp(line, "  warning", strlen("  warning")) == 0)
		return top->warning_style;
	return line[0] == ' ' ? A_NORMAL : A_BOLD;
}

static int count_lines(const char *text)
{
	int count = 0;

	for (; *text; text++)
		count += *text == '\n';
	return count;
}

/* A line too long for the window spills into the next, which is cleared before it is drawn. */
static void draw_text(struct top *top, const char *text)
{
	int rows = LINES - 1;
	int total = count_lines(text);

	if (top->first_line > total - rows)
		top->first_line = total - rows;
	if (top->first_line < 0)
		top->first_line = 0;
	erase();
	for (int line = 0; line < total && line - top->first_line < rows; line++) {
		size_t length = strcspn(text, "\n");

		if (line >= top->first_line) {
			attrset((int)style_of(top, text));
			mvaddnstr(line - top->first_line, 0, text, (int)length);
			if (move(line - top->first_line + 1, 0) == OK)
				clrtobot();
		}
		text += length + 1;
	}
	attrset(A_NORMAL);
	mvaddstr(rows, 0, total > rows ? " q quits, arrows scroll. " : " q quits. ");
	addstr(FIGURE_LEGEND);
	mvchgat(rows, 0, -1, A_REVERSE, 0, NULL);
	refresh();
}

static void draw(struct top *top)
{
	struct strbuf text = { 0 };

	top_view(&text, top->watches, top->count, top->blocks);
	draw_text(top, strbuf_text(&text));
	strbuf_release(&text);
}

static int lines_to_scroll(int key)
{
	const int all = 1 << 24;

	switch (key) {
	case KEY_DOWN:
	case 'j':
		return 1;
	case KEY_UP:
	case 'k':
		return -1;
	case KEY_NPAGE:
	case ' ':
		return LINES - 1;
	case KEY_PPAGE:
		return 1 - LINES;
	case KEY_END:
		return all;
	case KEY_HOME:
		return -all;
	default:
		return 0;
	}
}

static int watch_live(struct top *top)
{
	SCREEN *screen = newterm(NULL, stdout, stdin);

	if (!screen)
		return message_error(
			"TERM names no terminal that is known here; set it, or use --once");
	cbreak();
	noecho();
	keypad(stdscr, true);
	curs_set(0);
	timeout(REFRESH_MS);
	top->warning_style = A_BOLD;
	if (output_wants_colour(STDOUT_FILENO) && has_colors() && start_color() == OK &&
	    use_default_colors() == OK && init_pair(WARNING_PAIR, COLOR_RED, -1) == OK)
		top->warning_style |= (attr_t)COLOR_PAIR(WARNING_PAIR);

	/* Once the terminal has hung up, getch returns at once, for ever. */
	for (int key = ERR; key != 'q' && key != 'Q' && isatty(STDIN_FILENO); key = getch()) {
		for (size_t i = 0; i < top->count; i++)
			watch_refresh(&top->watches[i]);
		top->first_line += lines_to_scroll(key);
		draw(top);
	}
	endwin();
	delscreen(screen);
	return EXIT_FINE;
}

static int print_once(const struct top *top)
{
	struct strbuf text = { 0 };

	top_view(&text, top->watches, top->count, top->blocks);
	strbuf_puts(&text, "\n" FIGURE_LEGEND "\n");
	return output_finish(NULL, &text);
}

/* The live view waits for a missing record. One that exists and cannot be read is an error. */
static int start_watching(struct top *top, char *const *paths, bool live)
{
	int code = EXIT_FINE;

	top->watches = need_memory(calloc(top->count, sizeof *top->watches));
	for (size_t i = 0; i < top->count; i++) {
		struct watch *watch = &top->watches[i];

		watch->path = paths[i];
		watch_refresh(watch);
		if (watch->failed.error && (!live || watch->file.st_mode))
			code = message_error("%s: %s", watch->failed.path, watch->failed.error);
	}
	return code;
}

static int top_main(int argc, char **argv)
{
	static const struct option options[] = { { "once", no_argument, NULL, '1' }, { 0 } };
	bool live = isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);

	while (command_option(argc, argv, "", options) != -1)
		live = false;
	if (optind == argc)
		return message_usage_error("no record given");
	setlocale(LC_CTYPE, "");

	struct top top = {
		.count = (size_t)(argc - optind),
		.blocks = strcmp(nl_langinfo(CODESET), "UTF-8") == 0,
	};
	int code = start_watching(&top, argv + optind, live);

	if (code == EXIT_FINE)
		code = live ? watch_live(&top) : print_once(&top);
	for (size_t i = 0; i < top.count; i++)
		watch_release(&top.watches[i]);
	free(top.watches);
	return code;
}

const struct command top_command = {
	.name = "top",
	.summary = "watch the memory and queues of a running program",
	.help = help,
	.main = top_main,
};
