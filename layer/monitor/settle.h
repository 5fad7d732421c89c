/* Exit handlers tear down what a driver's compiler uses. If it still runs on one of the driver's
 * threads, it crashes unless the process ends first, and the last report would give it the time. */
#pragma once

#include "base/util.h"

/* Any thread, before the exit handlers. Waits for a compiler to end, but not for a kernel.
 * False if it is still at work after some seconds. */
bool settle_drivers(void);
