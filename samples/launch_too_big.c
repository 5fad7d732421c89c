/* "My kernel no longer launches, though its sizes are within the device's limits." */
#include "chains.h"
#include "options.h"

static const struct sample sample = {
	.about = "Launches a register-heavy kernel with the device's largest work-group, and\n"
		 "ignores the error. A GPU has too few registers for that group; on a CPU it does\n"
		 "not divide the global size. --fixed launches groups of 256.",
	.count_means = "work-items",
	.count = 3072,
};

int main(int argc, char **argv)
{
	struct options options = options_parse(argc, argv, &sample);
	struct chains chains = chains_open(options.device, options.count, 112);
	size_t group = 256;

	if (!options.fixed)
		CHECK(clGetDeviceInfo(chains.session.device, CL_DEVICE_MAX_WORK_GROUP_SIZE,
		                      sizeof group, &group, NULL));
	chains_launch(&chains, group);
	return chains_close(&chains);
}
