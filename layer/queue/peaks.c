#include "queue/peaks.h"

void peaks_raise_depth(struct peaks *peaks, uint64_t depth, enum depth_basis basis)
{
	if (depth > peaks->depth || (depth == peaks->depth && basis == DEPTH_EXACT))
		peaks->depth_basis = basis;
	peaks->depth = max_u64(peaks->depth, depth);
}

void peaks_raise_recent(struct peaks *peaks, uint64_t depth, uint64_t unflushed)
{
	peaks->recent.depth = max_u64(peaks->recent.depth, depth);
	peaks->recent.unflushed = max_u64(peaks->recent.unflushed, unflushed);
}

static void raise_recent(struct profile_level *recent, const struct levels *levels)
{
	recent->depth = max_u64(recent->depth, levels->depth);
	recent->unflushed = max_u64(recent->unflushed, levels->unflushed);
	recent->held_bytes = max_u64(recent->held_bytes, levels->held_bytes);
}

void peaks_raise(struct peaks *peaks, const struct levels *levels, uint64_t blocked_ns)
{
	peaks_raise_depth(peaks, levels->depth, levels->basis);
	peaks->pending = max_u64(peaks->pending, levels->pending);
	peaks->held_bytes =
		max_u64(peaks->held_bytes, levels->held_bytes - levels->estimated_bytes);
	raise_recent(&peaks->recent, levels);
	peaks->blocked_depth_ns +=
		(double)excess(blocked_ns, peaks->blocked_ns) * (double)levels->depth;
	peaks->blocked_ns = blocked_ns;
}

struct profile_level peaks_take_recent(struct peaks *peaks, const struct levels *levels)
{
	struct profile_level recent = peaks->recent;

	raise_recent(&recent, levels);
	peaks->recent = (struct profile_level){ 0 };
	raise_recent(&peaks->recent, levels);
	return recent;
}
