/* The input is a record. One that is accepted is shown in every format, and must read back. */
#include "cli/record/load.h"
#include "cli/views/diff.h"
#include "cli/views/job_owners.h"
#include "cli/views/report.h"
#include "cli/views/top_owners.h"
#include "fuzz.h"

static void require_printable(const struct strbuf *text)
{
	for (size_t i = 0; i < text->length; i++)
		REQUIRE(text->data[i] == '\n' ||
		        ((unsigned char)text->data[i] >= ' ' && text->data[i] != 0x7f));
}

static void show(struct record *record)
{
	struct record_set set = { record, 1 };
	struct record again = { .path = "again" };
	struct strbuf out = { 0 };

	report_json(&out, &set);
	REQUIRE(record_parse(&again, out.data, out.length));
	REQUIRE(again.profile.queue_count == record->profile.queue_count);
	out.length = 0;
	again.profile.process.elapsed_ns /= 2;
	again.profile.owner_count /= 2;
	diff_view(&out, &again, record, false);
	top_owners(&out, &record->profile, &again.profile, true);
	top_owners(&out, &record->profile, NULL, true);
	job_owners(&out, &set);
	record_release(&again);
	report_text(&out, &set, &(struct text_style){ .is_layers = true });
	require_printable(&out);
	report_html(&out, &set);
	report_trace(&out, &set);
	strbuf_release(&out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct record record = { .path = "input" };

	if (record_parse(&record, (const char *)data, size))
		show(&record);
	else
		REQUIRE(record.error && *record.error);
	record_release(&record);
	return 0;
}
