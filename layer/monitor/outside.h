/* Follows the process's growth in memory that is not the drivers'. */
#pragma once

#include "monitor/sample.h"

void outside_follow(const struct sample *sample);
struct profile_outside outside_growth(void);
