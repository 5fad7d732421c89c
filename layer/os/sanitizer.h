/* Keeps the layer out of sight of a program's ThreadSanitizer, which would see the layer's calls of
 * the C library but not its locks, and so report races. Telling it of the locks would order the
 * program's threads too, and hide their real races. */
#pragma once

/* Call it once, before the layer does anything else. It takes the dynamic linker's lock. */
void sanitizer_bypass(void);
