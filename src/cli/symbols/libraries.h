/* Marks the frames of libraries in a record that does not say which they are. Main thread only. */
#pragma once

#include "profile/profile.h"

/* Goes by the paths of modules and of Python files, as the layer does. A record in which any frame
 * is marked is left alone. */
void libraries_mark(struct profile *profile);
