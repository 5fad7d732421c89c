#include "options.h"

#include "base/parse.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#define LARGEST_COUNT 1000000000

static _Noreturn void help(const struct sample *sample)
{
	printf("Usage: %s [OPTION]...\n\n%s\n\n", program_invocation_short_name, sample->about);
	printf("  --fixed        run the corrected form\n");
	if (sample->count)
		printf("  --count N      %s (default %zu)\n", sample->count_means, sample->count);
	if (sample->batch) {
		printf("  --batch N      %s (default %zu", sample->batch_means, sample->batch);
		if (sample->fixed_batch)
			printf("; %zu with --fixed", sample->fixed_batch);
		printf(")\n");
	}
	printf("  --device NAME  gpu, cpu, or part of a device's or a platform's name\n"
	       "                 (default: a GPU, or else PoCL)\n"
	       "  --unchecked    accept any result, for a device that runs no kernels\n"
	       "  --help         show this text\n");
	exit(0);
}

static _Noreturn void refuse(const char *what, const char *value, const char *problem)
{
	fprintf(stderr, "%s: %s '%s': %s; see --help\n", program_invocation_short_name, what, value,
	        problem);
	exit(2);
}

static size_t read_count(const char *option, const char *text, bool offered)
{
	uint64_t count = 0;
	const char *problem =
		offered ? parse_count(text, &count) : "this sample has no such option";

	if (!problem && (count == 0 || count > LARGEST_COUNT))
		problem = "not between 1 and 1,000,000,000";
	if (problem)
		refuse(option, text, problem);
	return count;
}

struct options options_parse(int argc, char **argv, const struct sample *sample)
{
	static const struct option known[] = {
		{ "fixed", no_argument, NULL, 'f' },
		{ "count", required_argument, NULL, 'c' },
		{ "batch", required_argument, NULL, 'b' },
		{ "device", required_argument, NULL, 'd' },
		{ "unchecked", no_argument, NULL, 'u' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	struct options options = { .count = sample->count };

	for (int letter; (letter = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
		switch (letter) {
		case 'f':
			options.fixed = true;
			break;
		case 'c':
			options.count = read_count("--count", optarg, sample->count != 0);
			break;
		case 'b':
			options.batch = read_count("--batch", optarg, sample->batch != 0);
			break;
		case 'd':
			options.device = optarg;
			break;
		case 'u':
			options.unchecked = true;
			break;
		case 'h':
			help(sample);
		default:
			exit(2);
		}
	}
	if (optind < argc)
		refuse("argument", argv[optind], "not expected");
	if (!options.batch)
		options.batch =
			options.fixed && sample->fixed_batch ? sample->fixed_batch : sample->batch;
	return options;
}

int options_verdict(const struct options *options, bool is_correct)
{
	if (options->unchecked) {
		printf("the result was not checked\n");
		return 0;
	}
	printf("the result is %s\n", is_correct ? "correct" : "wrong");
	return is_correct ? 0 : 1;
}
