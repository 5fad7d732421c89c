#include "stack/unwind.h"

#include <execinfo.h>

void unwind_start(void)
{
	void *address;

	unwind_stack(&address, 1);
}

size_t unwind_stack(void **addresses, size_t most)
{
	return (size_t)backtrace(addresses, (int)most);
}
