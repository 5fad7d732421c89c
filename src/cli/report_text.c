/* Records as text. */
#include "cli/report.h"
#include "text/layout.h"

void report_text(struct strbuf *out, const struct record_set *set, const struct text_style *style)
{
	(void)style;
	for (size_t i = 0; i < set->count; i++)
		layout_wrap(out, 0, set->records[i].label);
}
