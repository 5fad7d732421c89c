/* Preloaded, it writes a byte to a file of its own from each malloc and realloc, and ends the
 * process if the file's descriptor has gone. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
void *__libc_malloc(size_t bytes);
void *__libc_realloc(void *block, size_t bytes);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static int trace = -1;

__attribute__((constructor)) static void start(void)
{
	trace = open("trace", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
}

static void note(void)
{
	if (trace >= 0 && write(trace, ".", 1) != 1)
		abort();
}

void *malloc(size_t bytes)
{
	note();
	return __libc_malloc(bytes);
}

void *realloc(void *block, size_t bytes)
{
	note();
	return __libc_realloc(block, bytes);
}
