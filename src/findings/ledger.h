/* The findings of a whole run. Rules speak of one moment; the ledger keeps each finding once, at
 * its worst, after its cause has drained. A zeroed ledger is empty. One thread at a time. */
#pragma once

#include "findings/findings.h"

struct ledger_entry {
	struct profile_finding finding;
	struct arena arena; /* owns what the finding points to */
	uint64_t latest_batch;
	uint64_t episodes;
	bool counted; /* among its episodes, as far as the present phase goes */
	uint64_t announced_ns;
	uint64_t announced_figure;
	enum severity announced_severity;
	bool announced;
	bool repeated; /* it was announced before, as severe as now */
	bool current;  /* a rule gave it at the latest update */
	bool due; /* worth printing now: new, more severe, or doubled. The printer clears it. */
};

struct ledger {
	struct ledger_entry entries[FINDINGS_MAX];
	size_t count;
	const char *phase; /* of the latest update; only compared */
};

/* Takes in the profile's findings, and replaces them with the whole run's, warnings first. These
 * last until the next update. False if memory ran out. */
bool ledger_update(struct ledger *ledger, struct profile *profile, struct arena *arena);

void ledger_release(struct ledger *ledger);
