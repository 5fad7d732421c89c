/* The command line that every sample takes. Main thread only. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A sample describes itself with this. Where a default is 0, the sample has no such option. */
struct sample {
	const char *about;       /* the fault and its correction, for --help */
	const char *count_means; /* what --count counts */
	size_t count;
	const char *batch_means;
	size_t batch;
	size_t fixed_batch; /* the default with --fixed, where that differs */
};

struct options {
	bool fixed;
	bool unchecked;
	size_t count;
	size_t batch;
	const char *device; /* for session_open */
};

/* Exits after --help, and with status 2 on bad usage. */
struct options options_parse(int argc, char **argv, const struct sample *sample);

/* Prints whether the result is correct, and gives the exit status. */
int options_verdict(const struct options *options, bool is_correct);
