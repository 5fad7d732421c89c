/* The events that the layer still has when a fault turns it off. They would pin memory for good,
 * and the fault may come where the driver must not be called, so a later call lets go of them. */
#pragma once

/* For a hook that finds the layer off. Only the first call after a fault does anything. */
void leftovers_release(void);
