#include "cli/lines.h"

void lines_add(struct record_set *set)
{
	(void)set;
}
