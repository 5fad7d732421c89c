#include "heap/own.h"

#include "stack/site.h"

/* While the heap is not growing, only one in this many of the sample gets a stack. */
#define THINNING 16
#define SURE_BYTES (64 * KIB)
#define FULL_SAMPLES 256

/* Walking a stack may allocate. */
static FAST_THREAD_LOCAL bool walking;

static uint64_t thinning(void)
{
	static _Atomic uint64_t highest_bytes;
	static _Atomic uint64_t since_high;
	uint64_t bytes = PEEK(heap_accounts[ACCOUNT_HEAP].bytes);

	if (bytes > PEEK(highest_bytes)) {
		POKE(highest_bytes, bytes);
		POKE(since_high, 0);
	}

	uint64_t since = counter_add(&since_high, 1);

	if (since <= FULL_SAMPLES)
		return 1;
	return table_hash(table_hash(since)) % THINNING == 0 ? THINNING : 0;
}

struct charge own_charge(uint64_t bytes, uint64_t weight_bytes)
{
	if (walking)
		return (struct charge){ 0 };
	weight_bytes *= bytes >= SURE_BYTES ? 1 : thinning();
	if (!weight_bytes)
		return (struct charge){ 0 };
	walking = true;

	const struct site *site = site_capture();

	walking = false;
	/* A driver's thread, in a library that it shares with the program. */
	if (site == site_with_id(1))
		return (struct charge){ &heap_accounts[ACCOUNT_DRIVER], NULL, { 0, weight_bytes } };
	return (struct charge){ &heap_accounts[ACCOUNT_HEAP],
		                owner_of_line(&host_place, OWNER_HEAP, STATE_LIVE, site),
		                { scale(weight_bytes, 1, bytes), weight_bytes } };
}
