/* A stand-in for libhsa-runtime64, beneath AMD's OpenCL driver: one CPU, and one discrete GPU that
 * completes packets without running them. It calls malloc for no command, so that all that a test
 * sees on the heap is the driver's. Any thread may call it. */
#pragma once

#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <stdbool.h>
#include <string.h>

#define POOL_BYTES (UINT64_C(16) << 30)

enum agent {
	AGENT_CPU = 1,
	AGENT_GPU,
};

/* Writes the answer to a query, which HSA gives no size for, and yields success. */
#define ANSWER(where, type, ...) \
	(memcpy(where, &(type){ __VA_ARGS__ }, sizeof(type)), HSA_STATUS_SUCCESS)

/* signals.c */

/* Each store to the signal then counts as a submission. */
void signal_make_doorbell(hsa_signal_t handle);

bool signal_meets(hsa_signal_value_t value, hsa_signal_condition_t condition,
                  hsa_signal_value_t compared);

/* These two do nothing to the null signal. Completing notes the times, and takes 1 off. */
void signal_await_completion(hsa_signal_t handle);
void signal_complete(hsa_signal_t handle, uint64_t start_ns);
