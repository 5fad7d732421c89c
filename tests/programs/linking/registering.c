/* A plug-in that registers itself with its host as it is loaded: from its constructor, or with
 * WHILE_RELOCATING from the resolver of an indirect function. */
#include <stdlib.h>

void host_register(void);
void *plugin_allocate(size_t bytes);

void *plugin_allocate(size_t bytes)
{
	void *volatile block = malloc(bytes); /* no tail call: this is the caller */

	return block;
}

#ifdef WHILE_RELOCATING
/* Pointers in data are relocated before the resolver runs, and the slots for calls after it. */
static void (*volatile registrar)(void) = host_register;

static __attribute__((used)) __typeof__(&plugin_allocate) resolve(void)
{
	registrar();
	return plugin_allocate;
}

__attribute__((visibility("hidden"), ifunc("resolve"))) void *indirect(size_t bytes);
void *(*const plugin_indirect)(size_t) = indirect;
#else
__attribute__((constructor)) static void start(void)
{
	host_register();
}
#endif
