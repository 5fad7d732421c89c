/* The copy engines. A copy waits for its signals in the caller's thread, and moves nothing. */
#include "device.h"
#include "runtime.h"

#define BOTH_ENGINES (HSA_AMD_SDMA_ENGINE_0 | HSA_AMD_SDMA_ENGINE_1)

static hsa_status_t complete_after(uint32_t count, const hsa_signal_t *awaited, hsa_signal_t done)
{
	device_count_submission();
	for (uint32_t i = 0; i < count; i++)
		signal_await_completion(awaited[i]);
	signal_complete(done, device_now_ns());
	return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_memory_async_copy(void *target, hsa_agent_t target_agent, const void *source,
                                       hsa_agent_t source_agent, size_t bytes, uint32_t count,
                                       const hsa_signal_t *awaited, hsa_signal_t done)
{
	return complete_after(count, awaited, done);
}

hsa_status_t hsa_amd_memory_async_copy_on_engine(void *target, hsa_agent_t target_agent,
                                                 const void *source, hsa_agent_t source_agent,
                                                 size_t bytes, uint32_t count,
                                                 const hsa_signal_t *awaited, hsa_signal_t done,
                                                 hsa_amd_sdma_engine_id_t engine, bool forced)
{
	return complete_after(count, awaited, done);
}

hsa_status_t hsa_amd_memory_async_copy_rect(const hsa_pitched_ptr_t *target,
                                            const hsa_dim3_t *target_offset,
                                            const hsa_pitched_ptr_t *source,
                                            const hsa_dim3_t *source_offset,
                                            const hsa_dim3_t *range, hsa_agent_t agent,
                                            hsa_amd_copy_direction_t direction, uint32_t count,
                                            const hsa_signal_t *awaited, hsa_signal_t done)
{
	return complete_after(count, awaited, done);
}

hsa_status_t hsa_amd_memory_copy_engine_status(hsa_agent_t target, hsa_agent_t source,
                                               uint32_t *free_engines)
{
	*free_engines = BOTH_ENGINES;
	return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_profiling_async_copy_enable(bool enable)
{
	return HSA_STATUS_SUCCESS;
}

/* This one is real: the driver reads its own data back with it. */
hsa_status_t hsa_memory_copy(void *target, const void *source, size_t bytes)
{
	memcpy(target, source, bytes);
	return HSA_STATUS_SUCCESS;
}
