/* Decides which modules are the drivers', and has them hooked. The program's own libraries are
 * left alone, also those that it shares with a driver: hooks there would slow its every malloc.
 * They get hooks only for CLQMEM_HEAP, and for _exit under `clqmem run`. Any thread. */
#pragma once

/* Hooks the module that holds `address` as a driver, with what it alone depends on. `loader` is
 * an address in the loader. It takes effect at the next heap_rescan. */
void heap_add_driver(const void *address, const void *loader);

/* Hooks what drivers have loaded since the last time. Cheap where nothing was loaded. It never
 * waits for a dlopen: a module that is not yet relocated is left for a later time. */
void heap_rescan(void);

/* For the monitor's tick. Has the next call rescan, if there may be work that no hook tells of. */
void heap_remind(void);
