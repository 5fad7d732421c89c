/* The batches that no rule has explained, taken as one. */
#pragma once

#include "findings/rule.h"

/* Fills in a queue that stands for them all, with the id and the serial of the heaviest. False
 * unless there are several, and they are past the threshold in bytes together. */
bool batches_group(struct inquiry *inquiry, struct profile_queue *group);
