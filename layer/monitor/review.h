/* One turn of the monitor: sample, snapshot, rules, record, text. */
#pragma once

#include "base/util.h"

enum review_kind {
	REVIEW_TICK, /* only a sample */
	REVIEW_ASKED,
	REVIEW_SECOND, /* always writes the record */
	REVIEW_FINAL,
};

/* Gives the number of the process's threads. */
uint64_t review(enum review_kind kind);
