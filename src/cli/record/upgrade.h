/* Brings a record of an earlier release to today's shape, once, so that no view knows of another.
 */
#pragma once

#include "cli/record/record.h"

void record_upgrade(struct record *record);
