#include "heap/slots.h"

#include "heap/hooks.h"
#include "heap/notes.h"
#include "os/got.h"
#include "os/invariant.h"

#include <dlfcn.h>
#include <string.h>

#define SLOTS_MAX 192
#define HOOKS_MAX 64

struct slot {
	struct got_slot place;
	void *value;
	void *target; /* where a call through it ends up */
	void *global; /* the definition that all modules see, if any */
	const struct heap_hook *hook;
	bool is_bound;
	bool is_relocated;
	/* The module's own libraries define it too, and it depends on how they were opened which of
	 * the two a call binds to. */
	bool has_rival;
	bool binds_to_rival;
};

/* What dlsym gave for each hook's name. Later modules come after it, so the answer stands. */
static void *answers[HOOKS_MAX];

struct search {
	struct reference reference;
	void *answer;
	bool is_past_answer;
	void *address;
};

static int find_definition(struct dl_phdr_info *info, size_t size, void *data)
{
	struct search *search = data;
	struct image image;

	(void)size;
	image_read(&image, info);

	struct definition found = image_definition(&image, search->reference);

	if (image_holds(&image, search->answer)) {
		search->is_past_answer = true;
		/* An indirect function, whose symbol is not its address. */
		if (*image.path && !image_function(&image, search->reference.name))
			found.address = search->answer;
	}
	if (search->is_past_answer || found.hidden)
		search->address = found.address;
	return search->address != NULL;
}

/* What the dynamic linker would bind, given dlsym's answer for the name. That misses hidden
 * versions, as in glibc's malloc debugging library, and takes versions that were not asked for. And
 * a program that is not position-independent, such as Debian's Python, lends the address of its own
 * stub to a function that it does not define. */
static void *look_up(struct reference reference, void *answer)
{
	struct search search = { .reference = reference, .answer = answer };

	if (answer)
		dl_iterate_phdr(find_definition, &search);
	return search.address;
}

static void *look_up_in(const struct image *const *scope, struct reference reference)
{
	void *address = NULL;

	while (*scope && !address)
		address = image_definition(*scope++, reference).address;
	return address;
}

/* Sizes may only be asked of the allocator that made the block. */
static void learn_allocator(void)
{
	void *usable_size = look_up((struct reference){ "malloc_usable_size", NULL },
	                            dlsym(RTLD_DEFAULT, "malloc_usable_size"));
	struct image image;

	if (!image_at(&image,
	              look_up((struct reference){ "malloc", NULL }, dlsym(RTLD_DEFAULT, "malloc"))))
		return;
	if (image_holds(&image, usable_size))
		heap_allocator.usable_size = (size_t(*)(void *))usable_size;
	if (image_function(&image, "gnu_get_libc_version"))
		heap_allocator.header_bytes = sizeof(size_t);
}

void slots_start(void)
{
	INVARIANT(heap_hook_count <= HOOKS_MAX);
	for (size_t i = 0; i < heap_hook_count; i++) {
		answers[i] = dlsym(RTLD_DEFAULT, heap_hooks[i].name);
		/* A slot that goes from unbound to a hook does not keep its target loaded. */
		image_pin(answers[i]);
	}
	learn_allocator();
	/* A failure must not leave its text for the program's next dlerror. */
	dlerror();
}

static const struct heap_hook *hook_named(const char *name, unsigned families)
{
	/* Nearly all of a C++ library's thousands of symbols fall at this first test. */
	if (name[0] == '_' && name[1] == 'Z' && name[2] != 'n' && name[2] != 'd')
		return NULL;
	for (size_t i = 0; i < heap_hook_count; i++)
		if (heap_hooks[i].name[0] == name[0] && strcmp(heap_hooks[i].name, name) == 0)
			return families >> heap_hooks[i].family & 1 ? &heap_hooks[i] : NULL;
	return NULL;
}

static bool read_slot(struct slot *slot, const struct image *const *scope, unsigned families)
{
	const struct image *image = scope[0];
	const char *name = slot->place.name;
	struct image definer;

	slot->hook = hook_named(name, families);
	if (!slot->hook)
		return false;
	slot->value = PEEK(*slot->place.address);
	if (slot->value == (void *)slot->hook->function)
		return false;

	struct reference reference = { name, image_version(image, slot->place.symbol) };
	void *answer = answers[slot->hook - heap_hooks];
	void *own = look_up_in(scope, reference);

	slot->global = look_up(reference, answer);

	void *expected = slot->global ? slot->global : own;
	bool is_programs_stub = answer && slot->value == answer && image_at(&definer, answer) &&
	                        !*definer.path && !image_function(&definer, name);

	slot->is_bound = slot->place.kind != GOT_CALL || !image_holds(image, slot->value) ||
	                 slot->value == image_function(image, name);
	slot->target = slot->is_bound && !is_programs_stub ? slot->value : expected;
	slot->has_rival = *image->path && own && slot->global && image_at(&definer, slot->global) &&
	                  !image_holds(&definer, own);
	slot->binds_to_rival = slot->has_rival && slot->target != slot->global;
	/* Until it is relocated, a slot holds 0 or an offset into its module. */
	slot->is_relocated = !expected || (uintptr_t)slot->value >= image->end - image->base ||
	                     image_at(&definer, slot->value);
	if (slot->place.kind == GOT_DATA)
		return slot->target && slot->target == expected;
	return slot->target || !slot->is_relocated;
}

static size_t collect(struct slot *slots, const struct image *const *scope, unsigned families)
{
	struct got_walk walk = got_walk(scope[0]);
	size_t count = 0;

	while (count < SLOTS_MAX && got_next(&walk, &slots[count].place))
		count += read_slot(&slots[count], scope, families);
	return count;
}

/* A hook has one place to forward to. A module that is bound to another, such as an allocator of
 * its own, is left alone. For operator new, which a C program lacks, the first module decides. */
static bool is_foreign(const struct slot *slot)
{
	void *real = PEEK(*slot->hook->real);

	if (!real && slot->hook->family != FAMILY_NEW)
		real = slot->global;
	return real && real != slot->target;
}

enum binding {
	BINDS_GLOBALLY,
	BINDS_TO_RIVAL,
	BINDING_UNSHOWN,
};

/* Under RTLD_DEEPBIND, as Intel opens its compiler, a module passes over a preloaded allocator.
 * Only a slot that is already bound shows that it does not. */
static enum binding binding_of(const struct slot *slots, size_t count)
{
	bool has_rival = false;
	bool shown = false;

	for (size_t i = 0; i < count; i++) {
		if (slots[i].binds_to_rival)
			return BINDS_TO_RIVAL;
		has_rival |= slots[i].has_rival;
		shown |= slots[i].is_bound && slots[i].has_rival;
	}
	return has_rival && !shown ? BINDING_UNSHOWN : BINDS_GLOBALLY;
}

enum hooking slots_hook(const struct image *const *scope, unsigned families)
{
	static struct slot slots[SLOTS_MAX];
	bool foreign[FAMILIES] = { false };

	if (got_awaits_sealing(scope[0]))
		return HOOKING_TOO_EARLY;

	size_t count = collect(slots, scope, families);
	enum binding binding = binding_of(slots, count);

	for (size_t i = 0; i < count; i++) {
		if (!slots[i].is_relocated)
			return HOOKING_TOO_EARLY;
		foreign[slots[i].hook->family] |=
			is_foreign(&slots[i]) || (slots[i].has_rival && binding != BINDS_GLOBALLY);
	}
	for (size_t i = 0; i < count; i++) {
		const struct heap_hook *hook = slots[i].hook;

		if (foreign[hook->family] || is_foreign(&slots[i]))
			continue;
		/* Every module that gets the hook is bound to this target or needs its library,
		 * which therefore stays loaded for as long as the hook can be called. */
		if (!PEEK(*hook->real))
			*hook->real = slots[i].target;
		got_write(scope[0], &slots[i].place, slots[i].value, slots[i].target,
		          (void *)hook->function);
	}
	return binding == BINDING_UNSHOWN ? HOOKING_UNSURE : HOOKING_DONE;
}
