#include "base/utf8.h"
#include "profile/schema.h"
#include "text/layout.h"
#include "text/text.h"

#include <inttypes.h>
#include <string.h>

#define LABEL_COLUMNS 17
#define SITES_PER_ROLE 4
#define FIRST_SITES 2
#define FRAMES_SHOWN 3

static void labelled(struct strbuf *out, const char *label, const char *text)
{
	size_t start = out->length;

	strbuf_puts(out, "  ");
	utf8_append_printable(out, label ? label : "");
	strbuf_repeat(out, ' ', max_u64(2, excess(LABEL_COLUMNS, out->length - start)));
	layout_wrap(out, LABEL_COLUMNS, text);
}

static bool same_module(const struct profile_frame *a, const struct profile_frame *b)
{
	return a->module && b->module ? strcmp(a->module, b->module) == 0 : a->module == b->module;
}

static bool same_role(const struct profile_site *a, const struct profile_site *b)
{
	return strcmp(a->role ? a->role : "", b->role ? b->role : "") == 0;
}

static void write_site(struct strbuf *out, const struct profile_finding *finding,
                       const struct profile_site *site, bool is_first, bool with_figures)
{
	const struct profile_frame *telling =
		text_telling_frame(site, finding->sites, finding->site_count, FRAMES_SHOWN);
	struct strbuf line = { 0 };

	text_site(&line, site, FRAMES_SHOWN);
	if (telling) {
		strbuf_puts(&line,
		            telling < text_own_frame(site) ? ", via " : ", and earlier from ");
		text_frame(&line, telling);
	}
	if (site->what)
		strbuf_printf(&line, ": %s", site->what);
	if (site->count && (with_figures || site->what ||
	                    same_role(site, &(struct profile_site){ .role = ROLE_HOLDER }))) {
		strbuf_puts(&line, " (");
		text_site_figures(&line, site);
		strbuf_puts(&line, ")");
	}
	labelled(out, !is_first ? "" : site->role ? site->role : "at", strbuf_text(&line));
	out->failed |= line.failed;
	strbuf_release(&line);
}

/* Writes up to `most` of the sites that have the role of the one at `first`. Gives the index after
 * them. */
static size_t write_role(struct strbuf *out, const struct profile_finding *finding, size_t first,
                         size_t most)
{
	size_t end = first;

	while (end < finding->site_count && same_role(&finding->sites[end], &finding->sites[first]))
		end++;
	for (size_t i = first; i < min_u64(end, first + most); i++)
		write_site(out, finding, &finding->sites[i], i == first, end - first > 1);
	return end;
}

static void append_shell_word(struct strbuf *out, const char *word)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				    "0123456789/._+-";
	struct strbuf printable = { 0 };

	if (word[strspn(word, plain)] == '\0') {
		strbuf_puts(out, word);
		return;
	}
	utf8_append_printable(&printable, word);
	/* $'...' turns the \xNN of a byte that cannot be printed back into that byte. */
	strbuf_puts(out, strstr(strbuf_text(&printable), "\\x") ? "$'" : "'");
	for (const char *at = strbuf_text(&printable); *at; at++) {
		if (*at == '\'')
			strbuf_puts(out, "'\\''");
		else
			strbuf_append(out, at, 1);
	}
	strbuf_puts(out, "'");
	strbuf_release(&printable);
}

/* Never wrapped, so that it can be pasted. */
static void write_addr2line(struct strbuf *out, const struct profile_site *site)
{
	const struct profile_frame *own = text_own_frame(site);
	const struct profile_frame *frame = own;
	size_t start = out->length;

	if (!own || !own->module || own->line)
		return;
	strbuf_puts(out, "  for the line   addr2line -fipe ");

	struct strbuf words = { 0 };

	append_shell_word(&words, own->module);
	for (size_t i = 0; frame && i < FRAMES_SHOWN; i++, frame = text_next_frame(site, frame))
		if (same_module(frame, own))
			strbuf_printf(&words, " 0x%" PRIx64, frame->offset);
	if (out->length - start + words.length > LAYOUT_COLUMNS)
		strbuf_puts(out, "\\\n    ");
	strbuf_printf(out, "%s\n", strbuf_text(&words));
	strbuf_release(&words);
}

static void write_headline(struct strbuf *out, const char *prefix,
                           const struct profile_finding *finding, const struct text_style *style)
{
	bool warning = finding->severity == SEVERITY_WARNING;
	const char *colour = warning ? "\033[1;31m" : "\033[1;36m";

	strbuf_printf(out, "%s%s%s:%s ", prefix, style->colour ? colour : "",
	              severity_words[finding->severity], style->colour ? "\033[0m" : "");
	layout_printf(out, 4, "%s [%s]", finding->message ? finding->message : "",
	              finding->kind ? finding->kind : "unknown");
}

void text_whose(struct strbuf *out, const struct profile_process *process)
{
	const char *command = process->command ? process->command : "";
	size_t length = strcspn(command, " ");
	const char *slash = memrchr(command, '/', length);
	struct strbuf line = { 0 };

	strbuf_append(&line, slash ? slash + 1 : command,
	              length - (size_t)(slash ? slash + 1 - command : 0));
	strbuf_printf(&line, ", pid %" PRIu64, process->pid);
	if (process->rank >= 0)
		strbuf_printf(&line, ", rank %" PRId64 " on %s", process->rank, process->host);
	labelled(out, "in process", strbuf_text(&line));
	out->failed |= line.failed;
	strbuf_release(&line);
}

void text_finding_again(struct strbuf *out, const char *prefix,
                        const struct profile_finding *finding, const struct text_style *style)
{
	write_headline(out, prefix, finding, style);
	for (size_t i = 0; i < finding->detail_count; i++)
		if (strcmp(finding->details[i].label, DETAIL_GROWTH) == 0)
			labelled(out, DETAIL_GROWTH, finding->details[i].text);
}

void text_finding(struct strbuf *out, const char *prefix, const struct profile_finding *finding,
                  const struct text_style *style)
{
	write_headline(out, prefix, finding, style);

	/* The cause, the line and the fix come first, and then the evidence. */
	size_t written =
		write_role(out, finding, 0, style->is_verbose ? SITES_PER_ROLE : FIRST_SITES);

	if (finding->fix)
		labelled(out, "fix", finding->fix);
	if (finding->severity == SEVERITY_NOTE && style->is_terse)
		return;
	while (written < finding->site_count)
		written = write_role(out, finding, written, SITES_PER_ROLE);
	if (finding->phase)
		labelled(out, "in phase", finding->phase);
	for (size_t i = 0; i < finding->detail_count; i++)
		labelled(out, finding->details[i].label, finding->details[i].text);
	if (style->is_layers && finding->severity == SEVERITY_WARNING && finding->site_count)
		write_addr2line(out, &finding->sites[0]);
}
