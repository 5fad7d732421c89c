/* Makes a card's owners add up to what the system has measured. The monitor's. */
#pragma once

#include "monitor/census.h"

/* What the owners do not explain goes to the device's `driver`. Where the model has too much, its
 * estimates are cut. */
void remainder_settle(struct census *census);

/* Says what that device's figures rested on, in the latest census. */
void remainder_describe(struct profile_device *out, size_t device);
