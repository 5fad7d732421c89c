#include "stack/unwind.h"

#include "os/atomic.h"
#include "os/probe.h"
#include "stack/rule.h"

#include <execinfo.h>

#define CACHE_BITS 11
#define WAYS 4
#define KIND_BITS 2
#define BASE_BITS 4
#define SIZE_BITS 22
#define TAG_SHIFT (KIND_BITS + BASE_BITS + SIZE_BITS)
#define WORD_BYTES sizeof(void *)

/* Rules by return address. An entry is one word, with those bits of the address that its place does
 * not tell, so it can be replaced under its readers. */
static _Atomic uint64_t cache[1 << CACHE_BITS][WAYS];

/* A kept rule may be of a module that has since been unloaded, and lead anywhere. So kept rules
 * serve only within this part of the stack, which fresh ones have covered. */
static FAST_THREAD_LOCAL struct {
	uintptr_t low;
	uintptr_t high;
} covered;

void unwind_start(void)
{
	void *address;

	backtrace(&address, 1);
}

void unwind_forget(void)
{
	for (size_t i = 0; i < ARRAY_LENGTH(cache) * WAYS; i++)
		counter_set(&cache[i / WAYS][i % WAYS], 0);
}

static inline _Atomic uint64_t *ways_of(uintptr_t address)
{
	return cache[(address ^ address >> CACHE_BITS) % ARRAY_LENGTH(cache)];
}

/* 0 where none is kept. */
static inline uint64_t kept_rule(uintptr_t address)
{
	const _Atomic uint64_t *ways = ways_of(address);

	for (size_t i = 0; i < WAYS; i++) {
		uint64_t entry = PEEK(ways[i]);

		if (__builtin_expect(entry >> TAG_SHIFT == address >> CACHE_BITS, true))
			return entry;
	}
	return 0;
}

static void keep(uintptr_t address, uint64_t entry)
{
	static _Atomic uint64_t evictions;
	_Atomic uint64_t *ways = ways_of(address);
	size_t way = 0;

	while (way < WAYS && PEEK(ways[way]) && (PEEK(ways[way]) ^ entry) >> TAG_SHIFT)
		way++;
	counter_set(&ways[way < WAYS ? way : counter_add(&evictions, 1) % WAYS], entry);
}

static uint64_t fresh_rule(uintptr_t address)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	const char *code = (const char *)address;
	struct rule rule = rule_at(code - 1);

	/* A coroutine's stack may end in a dummy, where backtrace would look for a signal's return.
	 */
	if (rule.kind == RULE_UNKNOWN && !probe_readable(code))
		return RULE_LAST;
	if (rule.size % WORD_BYTES || rule.size / WORD_BYTES >> SIZE_BITS ||
	    rule.base_depth / WORD_BYTES >> BASE_BITS || (rule.kind != RULE_LAST && !rule.size))
		rule = (struct rule){ RULE_UNKNOWN, 0, 0 };

	uint64_t entry = address >> CACHE_BITS << TAG_SHIFT |
	                 rule.size / WORD_BYTES << (KIND_BITS + BASE_BITS) |
	                 rule.base_depth / WORD_BYTES << KIND_BITS | rule.kind;

	keep(address, entry);
	return entry;
}

static void cover(const void *low, const void *high)
{
	bool joins = (uintptr_t)low <= covered.high && (uintptr_t)high >= covered.low;

	covered.low = joins ? min_u64(covered.low, (uintptr_t)low) : (uintptr_t)low;
	covered.high = joins ? max_u64(covered.high, (uintptr_t)high) : (uintptr_t)high;
}

enum outcome {
	WALKED,
	NEEDS_FRESH_RULES,
	NEEDS_BACKTRACE,
};

/* `frame` is a function's frame address: where it keeps its caller's base pointer, just below its
 * return address. */
static inline __attribute__((always_inline, no_sanitize("address", "thread"))) enum outcome
walk(void *const *frame, void **addresses, size_t most, size_t *count, bool is_fresh)
{
	void *const *stack = frame + 2;
	void *const *base = frame[0];
	uintptr_t high = is_fresh ? UINTPTR_MAX : covered.high;
	size_t taken = 0;

	for (void *address; taken < most && (address = stack[-1]);) {
		uint64_t rule = (is_fresh ? fresh_rule : kept_rule)((uintptr_t)address);
		enum rule_kind kind = rule % (1 << KIND_BITS);
		size_t base_depth = (rule >> KIND_BITS) % (1 << BASE_BITS);

		addresses[taken++] = address;
		if (kind == RULE_LAST)
			break;
		if (kind == RULE_UNKNOWN && is_fresh)
			cover(frame, stack);
		if (kind == RULE_UNKNOWN)
			return rule || is_fresh ? NEEDS_BACKTRACE : NEEDS_FRESH_RULES;

		void *const *caller = (kind == RULE_BY_BASE ? base : stack) +
		                      (rule >> (KIND_BITS + BASE_BITS)) % (1 << SIZE_BITS);

		if ((uintptr_t)(caller - base_depth) < (uintptr_t)stack || caller == stack ||
		    (uintptr_t)caller > high)
			return is_fresh ? NEEDS_BACKTRACE : NEEDS_FRESH_RULES;
		stack = caller;
		base = base_depth ? stack[-(ptrdiff_t)base_depth] : base;
	}
	if (is_fresh)
		cover(frame, stack);
	*count = taken;
	return WALKED;
}

__attribute__((noinline, no_sanitize("address", "thread"))) size_t unwind_quickly(void **addresses,
                                                                                  size_t most)
{
	size_t count = 0;
#ifdef __x86_64__
	void *const *frame = __builtin_frame_address(0);

	if ((uintptr_t)frame < covered.low || (uintptr_t)frame >= covered.high ||
	    walk(frame, addresses, most, &count, false) == NEEDS_FRESH_RULES)
		walk(frame, addresses, most, &count, true);
#else
	(void)addresses;
	(void)most;
#endif
	return count;
}

size_t unwind_stack(void **addresses, size_t most)
{
	size_t count = unwind_quickly(addresses, most);

	return count ? count : (size_t)backtrace(addresses, (int)most);
}
