/* clqmem report --format html: one file that holds its style, its figures and the script that
 * draws them. No text of a record is ever written as markup. */
#include "cli/views/html/data.h"
#include "cli/views/report.h"

static const char style[] = {
#include "page_style.inc"
};

static const char script[] = {
#include "page_script.inc"
};

static const char head[] =
	"<!DOCTYPE html>\n"
	"<html lang=\"en\">\n"
	"<meta charset=\"utf-8\">\n"
	"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
	"script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:\">\n"
	"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	"<meta name=\"generator\" content=\"clqmem " CLQMEM_VERSION "\">\n"
	"<link rel=\"icon\" href=\"data:,\">\n"
	"<title>clqmem</title>\n";

static const char body[] = "<main><noscript>This page is drawn by JavaScript. For the same report "
			   "as text, run <code>clqmem report RECORD</code>.</noscript></main>\n";

void report_html(struct strbuf *out, const struct record_set *set)
{
	strbuf_printf(out, "%s<style>\n%.*s</style>\n%s", head, (int)sizeof style, style, body);
	strbuf_puts(out, "<script type=\"application/json\" id=\"data\">");
	html_data(out, set);
	strbuf_printf(out, "</script>\n<script type=\"module\">\n%.*s</script>\n</html>\n",
	              (int)sizeof script, script);
}
