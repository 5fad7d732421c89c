/* What a test can ask of a stand-in, which takes the place of all that lies beneath a vendor's
 * OpenCL driver and completes its work without running it. Find these functions with dlsym; any
 * thread may call them. Settings come from the environment:
 *
 *   STANDIN_KERNEL_US  how long each kernel takes (0)
 *   STANDIN_DEVICE     the PCI id of Intel's GPU (0x9a49, integrated; 0x4905 is DG1, 0x56a0 Arc)
 *   STANDIN_TRACE      1 names each request that the stand-in has no answer to */
#pragma once

#include <stdint.h>

#define STANDIN_EXPORT __attribute__((visibility("default")))

/* How many kernels have ended, counting those by which the driver fills and copies. */
STANDIN_EXPORT uint64_t standin_retired(void);

/* Between these two no kernel ends. Each gives what standin_retired does. */
STANDIN_EXPORT uint64_t standin_stall(void);
STANDIN_EXPORT uint64_t standin_resume(void);

/* How many times the driver has handed work to the device: execbuffer calls, or doorbell rings. */
STANDIN_EXPORT uint64_t standin_submissions(void);

/* The bytes that the driver has taken from beneath it, none of which are on the heap: its GEM
 * objects, or its blocks from HSA's pools. */
STANDIN_EXPORT uint64_t standin_object_bytes(void);

/* The part of those bytes that it asked to have in host memory. */
STANDIN_EXPORT uint64_t standin_host_object_bytes(void);
