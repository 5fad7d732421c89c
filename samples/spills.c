/* "Is it spilling?" Run it on a GPU, with CLQMEM_KERNELS=1. */
#include "chains.h"
#include "options.h"

static const struct sample sample = {
	.about = "Advances 336 sequences at once, which is more than a work-item has\n"
		 "registers, so the rest go to memory. --fixed advances 16 at a time.",
	.count_means = "work-groups",
	.count = 64,
};

int main(int argc, char **argv)
{
	struct options options = options_parse(argc, argv, &sample);

	return chains_run(options.device, options.count, options.fixed ? 16 : 336);
}
