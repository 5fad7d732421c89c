/* "Why does it use too many registers?" Run it on a GPU, with CLQMEM_KERNELS=1. */
#include "chains.h"
#include "options.h"

static const struct sample sample = {
	.about = "Advances 168 sequences at once, with a register for each, so that few\n"
		 "work-groups fit on a compute unit. --fixed advances 16 at a time.",
	.count_means = "work-groups",
	.count = 64,
};

int main(int argc, char **argv)
{
	struct options options = options_parse(argc, argv, &sample);

	return chains_run(options.device, options.count, options.fixed ? 16 : 168);
}
