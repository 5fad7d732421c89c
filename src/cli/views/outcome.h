/* What `clqmem run` says once its program has ended. Main thread only. */
#pragma once

#include "cli/launch/child.h"
#include "cli/launch/session.h"
#include "text/text.h"

/* Appends how the program ended and the report, or else why there is none. Gives whether a
 * process that has a record is still running, and so still needs the session's directory. */
bool outcome_describe(struct strbuf *out, const struct session *session, const struct plan *plan,
                      const struct child_end *end, const struct text_style *style);

/* Appends one message of the command's own. */
void outcome_say(struct strbuf *out, const char *format, ...) PRINTF_LIKE(2, 3);
