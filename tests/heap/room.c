/* Usage: room ROOT
 * Prints the memory that the layer would find available, were ROOT the root of the file system. */
#include "os/process.h"

#include <inttypes.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	const char *where;

	if (argc != 2)
		return 2;

	int64_t bytes = process_available_under(argv[1], &where);

	printf("%" PRId64 " in %s\n", bytes, where);
	return 0;
}
