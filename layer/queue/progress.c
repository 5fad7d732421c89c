#include "queue/progress.h"

#include "os/invariant.h"

void progress_pass(struct progress *progress, struct mark mark)
{
	if (mark.commands <= PEEK(progress->passed))
		return;
	POKE(progress->passed, mark.commands);
	progress->passed_bytes = max_u64(progress->passed_bytes, mark.bytes);
}

/* Which of those that ended singly lie before the mark is not known, so the two do not add up. */
static void prove_all(struct progress *progress, struct mark mark)
{
	POKE(progress->proven, max_u64(PEEK(progress->proven), mark.commands));
	progress->ended = max_u64(progress->ended, mark.commands);
	progress_pass(progress, mark);
}

void progress_prove(struct progress *progress, struct mark mark, enum proof proof, struct mark now)
{
	progress->peak_bound =
		max_u64(progress->peak_bound, progress_bound(progress, now.commands));
	if (proof == PROOF_ALL_BEFORE || (proof != PROOF_FAILED && !progress->out_of_order))
		prove_all(progress, mark);
	else if (!progress->out_of_order)
		progress_pass(progress, mark);
	else if (proof == PROOF_ONE && mark.commands > PEEK(progress->proven) &&
	         ++progress->ended >= now.commands)
		prove_all(progress, now);
	INVARIANT(PEEK(progress->proven) <= min_u64(progress->ended, PEEK(progress->passed)));
}
