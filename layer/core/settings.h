/* The CLQMEM_ variables. Read once, before any hook can run; constant from then on. */
#pragma once

#include "profile/profile.h"

#include <limits.h>

struct settings {
	struct profile_settings profile;
	bool is_verbose;
	/* Absolute, with their % patterns still in them; "" where not set. */
	char output[PATH_MAX];
	char run[PATH_MAX];
};

extern struct settings settings;

/* A bad value or an unknown name gets one line, and leaves the default. */
void settings_read(void);
