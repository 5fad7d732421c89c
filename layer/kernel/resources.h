/* What a compiler made of a kernel: registers, stack frame and spills. Each row's figures are found
 * once, by one of the program's threads, and are constant from then on. */
#pragma once

#include "driver/device.h"
#include "kernels/nvidia.h"
#include "profile/kernels.h"

struct resources {
	atomic_bool claimed;
	atomic_bool ready; /* the rest may be read */
	bool has_compiled;
	bool has_spill_bytes;
	struct compiled_kernel compiled;
	uint64_t spill_bytes;
	uint64_t register_cap;
};

/* Asks the driver, the first time. On NVIDIA that takes as long as assembling the kernel. */
void resources_find(struct resources *resources, cl_kernel handle, const char *name,
                    const struct device *device, int64_t private_bytes);

/* 0 where they are not known. Any thread. */
uint64_t resources_registers(const struct resources *resources);

/* Fills in the figures that are known. Any thread. */
void resources_describe(const struct resources *resources, struct profile_kernel *kernel);
