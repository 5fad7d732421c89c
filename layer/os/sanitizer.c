#include "os/sanitizer.h"

#include "os/atomic.h"
#include "os/got.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <string.h>

/* The sanitizer must know of every thread, of what its own malloc gave out, and of memory that
 * goes. Only it knows the program's signal handlers. */
static bool must_be_seen(const char *name)
{
	static const char *const starts[] = { "pthread_", "free", "munmap", "sigaction", "__cxa_" };

	for (size_t i = 0; i < ARRAY_LENGTH(starts); i++)
		if (strncmp(name, starts[i], strlen(starts[i])) == 0)
			return true;
	return false;
}

/* A layer that was built with the sanitizer shows it the locks too. */
static bool is_instrumented(const struct image *self)
{
	struct got_slot slot;

	for (struct got_walk walk = got_walk(self); got_next(&walk, &slot);)
		if (strcmp(slot.name, "__tsan_func_entry") == 0)
			return true;
	return false;
}

void sanitizer_bypass(void)
{
	struct image runtime;
	struct image self;
	struct got_slot slot;

	if (!image_at(&runtime, dlsym(RTLD_DEFAULT, "__tsan_init")) ||
	    !image_at(&self, (const void *)sanitizer_bypass) || is_instrumented(&self)) {
		dlerror();
		return;
	}

	void *library = dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD);

	for (struct got_walk walk = got_walk(&self); library && got_next(&walk, &slot);) {
		void *bound = PEEK(*slot.address);
		const char *version = image_version(&self, slot.symbol);

		if (!image_holds(&runtime, bound) || !version || must_be_seen(slot.name))
			continue;

		void *plain = dlvsym(library, slot.name, version);

		if (plain)
			got_write(&self, &slot, bound, bound, plain);
	}
	dlerror();
}
