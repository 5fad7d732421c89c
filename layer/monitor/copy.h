/* A copy of the record, for the program itself. */
#pragma once

#include "base/strbuf.h"

/* Any of the program's threads. Gives the length of a record that is current to this call, and puts
 * it in `text` if that has room. Gives 0 before the first context, or if the monitor is stuck. */
size_t copy_record(char *text, size_t room);

/* The monitor's side. A review asks before it takes its sample, and gets 0 if nobody wants one. */
uint64_t copy_wanted(void);

/* Takes `json` over. */
void copy_deliver(uint64_t ticket, struct strbuf *json);
