/* What stands in the way of a plan, in sentences for the user. Main thread only. */
#pragma once

#include "cli/launch/plan.h"

/* Each reason why the layer cannot load under the plan, and what to do about it. */
struct strings obstacles_list(struct arena *arena, const struct plan *plan);

/* Advice on a vendor's driver that is installed and that no loader is told of; or NULL. */
const char *obstacles_unregistered_driver(struct arena *arena, const struct plan *plan);
