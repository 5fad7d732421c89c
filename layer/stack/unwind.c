#include "stack/unwind.h"

#include "stack/recall.h"
#include "stack/rule.h"
#include "stack/stamp.h"
#include "stack/window.h"

#include <signal.h>
#include <ucontext.h>

#define CACHE_BITS 11
#define WAYS 4
#define WORD_BYTES sizeof(void *)

struct registers {
	uintptr_t code;
	uintptr_t stack;
	uintptr_t base;
	uintptr_t base_slot; /* where that was read */
};

/* Where a signal's frame has each register, from its stack pointer. */
#ifdef __x86_64__
#define SAVED(name) offsetof(ucontext_t, uc_mcontext.gregs[name])
#define SAVED_CODE SAVED(REG_RIP)
#define SAVED_STACK SAVED(REG_RSP)
#define SAVED_BASE SAVED(REG_RBP)
#define SAVED_LINK SAVED_CODE /* there is none, and no rule asks for it */
#define RETURN_DEPTH(rule) 1
#else
#define SAVED(name) (sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.name))
#define SAVED_CODE SAVED(pc)
#define SAVED_STACK SAVED(sp)
#define SAVED_BASE SAVED(regs[29])
#define SAVED_LINK SAVED(regs[30])
#define RETURN_DEPTH(rule) ((uintptr_t)(rule).return_depth)
#endif

union packed_rule {
	struct rule rule;
	uint64_t word;
};

_Static_assert(sizeof(struct rule) == sizeof(uint64_t), "a rule is read in one piece");

/* Rules by key: a return address, exclusive-or its module's stamp if that needs one. `check` is the
 * key exclusive-or the rule, so an entry that is being replaced matches nothing. */
static _Alignas(64) struct entry {
	_Atomic uint64_t check;
	_Atomic uint64_t rule;
} cache[1 << CACHE_BITS][WAYS];

/* The latest module of a walk that needed a stamp, and a hash of all such. */
struct stamps {
	struct stamp latest;
	uint64_t hash;
	struct readings *readings;
};

static inline void *pointer(uintptr_t address)
{
	return (void *)address; /* NOLINT(performance-no-int-to-ptr) */
}

static inline struct entry *ways_of(uintptr_t address)
{
	return cache[(address ^ address >> CACHE_BITS) % ARRAY_LENGTH(cache)];
}

static ALWAYS_INLINE bool find(uintptr_t address, uint64_t stamp, union packed_rule *found)
{
	const struct entry *ways = ways_of(address);

	for (size_t i = 0; i < WAYS; i++) {
		found->word = PEEK(ways[i].rule);
		if (__builtin_expect((PEEK(ways[i].check) ^ found->word) == (address ^ stamp),
		                     true))
			return true;
	}
	return false;
}

static void keep(uintptr_t address, uint64_t stamp, union packed_rule kept)
{
	static _Atomic uint64_t evictions;
	struct entry *ways = ways_of(address);
	size_t way = 0;

	while (way < WAYS && PEEK(ways[way].check))
		way++;
	if (way == WAYS)
		way = counter_add(&evictions, 1) % WAYS;
	POKE(ways[way].rule, kept.word);
	POKE(ways[way].check, address ^ stamp ^ kept.word);
}

static void note_module(struct readings *readings, struct reading module)
{
	if (readings->module_count < READINGS_MODULES)
		readings->modules[readings->module_count++] = module;
	else
		readings->are_whole = false;
}

static ALWAYS_INLINE void note_word(struct reading **words, uintptr_t address)
{
	if (*words)
		(*words)++->address = address;
}

/* For an address whose rule is not kept without a stamp. */
static __attribute__((noinline)) union packed_rule stamped_rule(uintptr_t address,
                                                                struct stamps *stamps)
{
	bool is_latest = address - stamps->latest.start < stamps->latest.bytes;
	struct stamp stamp = is_latest ? stamps->latest : stamp_at(pointer(address - 1));
	union packed_rule found;

	if (!find(address, stamp.value, &found)) {
		bool is_needed = stamp_is_needed(pointer(address - 1));

		found.rule = rule_at(pointer(address));
		keep(address, is_needed ? stamp.value : 0, found);
		if (!is_needed)
			return found;
	}
	if (!is_latest) {
		stamps->latest = stamp;
		stamps->hash = recall_mix(stamps->hash, stamp.value);
		note_module(stamps->readings, (struct reading){ address - 1, stamp.value });
	}
	return found;
}

static ALWAYS_INLINE struct rule rule_for(uintptr_t address, struct stamps *stamps)
{
	union packed_rule found;

	if (!find(address, 0, &found))
		found = stamped_rule(address, stamps);
	return found.rule;
}

/* Without the signature that AArch64 may give a return address. */
static inline uintptr_t stripped(uintptr_t address)
{
#ifdef __aarch64__
	register uintptr_t link __asm__("x30") = address;

	__asm__("hint 7" : "+r"(link)); /* xpaclri, which older processors pass over */
	return link;
#else
	return address;
#endif
}

/* `link` is the link register, or 0: it is known only where a signal has interrupted the code. */
static ALWAYS_INLINE bool step(struct registers *at, struct rule rule, uintptr_t link,
                               struct window *window, struct reading **words)
{
	uintptr_t bytes = (uintptr_t)rule.size * WORD_BYTES;

	if (__builtin_expect(rule.kind == RULE_BY_STACK, true)) {
		at->stack += bytes;
	} else if (rule.kind == RULE_BY_BASE) {
		note_word(words, at->base_slot);
		at->stack = at->base + bytes;
	} else {
		if (rule.kind != RULE_REALIGNED)
			return false;
		note_word(words, at->base_slot);
		note_word(words, at->base - bytes);
		at->base_slot = at->base;
		if (!window_read(window, at->base - bytes, &at->stack) ||
		    !window_read(window, at->base, &at->base))
			return false;
	}

	uintptr_t slot = at->stack - RETURN_DEPTH(rule) * WORD_BYTES;

	if (RETURN_DEPTH(rule)) {
		note_word(words, slot);
		if (!window_read(window, slot, &link))
			return false;
	}
	at->code = stripped(link);
	if (!rule.base_gap)
		return true;
	at->base_slot = slot - (uintptr_t)rule.base_gap * WORD_BYTES;
	return window_read(window, at->base_slot, &at->base);
}

/* Steps over a signal's frame and the one that it interrupted, whose address it puts in
 * `interrupted`. The code is 0 where the walk ends. */
static SELDOM struct registers past_signal(uintptr_t frame, struct window window,
                                           void **interrupted, struct stamps *stamps)
{
	struct registers at = { 0 };
	uintptr_t link = 0;
	bool is_read = window_read(&window, frame + SAVED_STACK, &at.stack) &&
	               window_read(&window, frame + SAVED_BASE, &at.base) &&
	               window_read(&window, frame + SAVED_LINK, &link) &&
	               window_read(&window, frame + SAVED_CODE, &at.code);

	*interrupted = pointer(at.code);
	/* That instruction has not run, so its rule is that of a return to just inside it. */
	if (!is_read || at.code + 1 <= 1 ||
	    !step(&at, rule_for(at.code + 1, stamps), link, &window, &(struct reading *){ NULL }))
		at.code = 0;
	return at;
}

__attribute__((noinline)) size_t unwind_stack(uintptr_t from, void **addresses, size_t most,
                                              uint64_t *hash, struct readings *readings)
{
	uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
	struct window window = window_from(frame);
	struct stamps stamps = { .hash = *hash, .readings = readings };
	struct reading *words = readings->words;
	size_t taken = 0;
#ifdef __x86_64__
	from = from ? from : frame;

	struct registers at = { stack_word(from + WORD_BYTES), from + 2 * WORD_BYTES,
		                stack_word(from), from };

	note_word(&words, from + WORD_BYTES);
#else
	/* The frame's address does not tell the caller's stack pointer, so the walk starts here. */
	struct registers at = { .base = frame };

	(void)from;
	__asm__ volatile("mov %1, sp\nadr %0, ." : "=r"(at.code), "=r"(at.stack) : "r"(frame));
#endif

	readings->module_count = 0;
	readings->are_whole = true;
	while (taken < most && at.code) {
		struct rule rule = rule_for(at.code, &stamps);

		addresses[taken++] = pointer(at.code);
		if (step(&at, rule, 0, &window, &words))
			continue;
		readings->are_whole &= rule.kind == RULE_LAST;
		if (rule.kind != RULE_SIGNAL || taken == most)
			break;
		at = past_signal(at.stack, window, &addresses[taken], &stamps);
		taken += addresses[taken] != NULL;
	}
	*hash = stamps.hash;
	readings->word_count = words ? (size_t)(words - readings->words) : 0;
	return taken;
}
