/* Keeps a profile's estimates within what it knows exactly, so that no two figures disagree. */
#pragma once

#include "profile/profile.h"

void clamp_estimates(struct profile *profile);
