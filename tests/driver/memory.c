#include "memory.h"

#include "script.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PAGE_BYTES 4096
#define SLAB_BYTES (256 * KIB)

static struct pool private_payloads;
static void *volatile leaked; /* a chain, so that LeakSanitizer reports only the layer's leaks */

static struct {
	bool started;
	sem_t asked;
	sem_t answered;
	void *block;
} helper;

static void *made_resident(void *block, size_t bytes)
{
	if (!block || block == MAP_FAILED)
		script_abort("allocation", "out of memory");
	for (size_t at = 0; at < bytes; at += PAGE_BYTES)
		((volatile char *)block)[at] = 0;
	if (bytes)
		((volatile char *)block)[bytes - 1] = 0;
	return block;
}

void *unseen_map(size_t bytes)
{
	long pages = syscall(SYS_mmap, NULL, bytes, (long)(PROT_READ | PROT_WRITE),
	                     (long)(MAP_PRIVATE | MAP_ANONYMOUS), -1L, 0L);

	return made_resident((void *)pages, 0);
}

void unseen_unmap(void *pages, size_t bytes)
{
	syscall(SYS_munmap, pages, bytes);
}

/* At the end, since the loader reads the first word of even a stale handle. */
static void **link_in(const struct pool *pool, void *block)
{
	return (void **)((char *)block + pool->block_bytes) - 1;
}

void *pool_take(struct pool *pool)
{
	void *block = pool->freed;

	if (block) {
		pool->freed = *link_in(pool, block);
		return block;
	}
	if (pool->fresh_bytes < pool->block_bytes) {
		pool->fresh_bytes = (SLAB_BYTES / pool->block_bytes + 16) * pool->block_bytes;
		pool->fresh = unseen_map(pool->fresh_bytes);
	}
	pool->fresh_bytes -= pool->block_bytes;
	return pool->fresh + pool->fresh_bytes;
}

void pool_give(struct pool *pool, void *block)
{
	*link_in(pool, block) = pool->freed;
	pool->freed = block;
}

void *heap_take(size_t bytes)
{
	return made_resident(malloc(bytes), bytes);
}

void start_thread(void *(*body)(void *))
{
	pthread_t thread;
	sigset_t all;
	sigset_t before;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	if (pthread_create(&thread, NULL, body, NULL) != 0)
		script_abort("pthread_create", "failed");
	pthread_detach(thread);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void await(sem_t *semaphore)
{
	while (sem_wait(semaphore) != 0)
		continue;
}

static void *serve_allocations(void *unused)
{
	for (;;) {
		await(&helper.asked);
		helper.block = heap_take(script.command_bytes);
		sem_post(&helper.answered);
	}
	return NULL;
}

static void *take_on_helper(void)
{
	if (!helper.started) {
		helper.started = true;
		sem_init(&helper.asked, 0, 0);
		sem_init(&helper.answered, 0, 0);
		start_thread(serve_allocations);
	}
	sem_post(&helper.asked);
	await(&helper.answered);
	return helper.block;
}

static void leak(size_t bytes)
{
	void **block = heap_take(max_u64(bytes, sizeof(void *)));

	*block = leaked;
	leaked = block;
}

static void take_chunk(void)
{
	static void *volatile passing;

	if (!script.chunk_passes) {
		leak(script.chunk_bytes);
		return;
	}
	passing = heap_take(script.chunk_bytes);
	free(passing);
}

void *payload_take(void)
{
	static uint64_t commands;
	size_t bytes = script.command_bytes;

	if (script.leak_bytes)
		leak(script.leak_bytes);
	if (script.chunk_every && ++commands % script.chunk_every == 0)
		take_chunk();
	if (!bytes)
		return NULL;
	switch (script.allocator) {
	case BY_MMAP:
		return made_resident(mmap(NULL, bytes, PROT_READ | PROT_WRITE,
		                          MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
		                     bytes);
	case BY_THREAD:
		return take_on_helper();
	case BY_PRIVATE:
		private_payloads.block_bytes = (bytes + 15) / 16 * 16;
		return made_resident(pool_take(&private_payloads), bytes);
	default:
		return heap_take(bytes);
	}
}

void payload_give(void *payload)
{
	if (!payload)
		return;
	if (script.allocator == BY_MMAP)
		munmap(payload, script.command_bytes);
	else if (script.allocator == BY_PRIVATE)
		pool_give(&private_payloads, payload);
	else
		free(payload);
}
