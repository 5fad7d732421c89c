/* Memory pools. The device's pool is address space that nothing writes, so it never
 * becomes resident. */
#include "device.h"
#include "runtime.h"

#include <sys/mman.h>

#define MOST_BLOCKS 65536
#define LOCAL_BYTES 65536
#define GRANULE_BYTES 4096

enum pool {
	POOL_HOST_FINE = 1,
	POOL_HOST_ARGUMENTS,
	POOL_HOST_COARSE,
	POOL_DEVICE,
	POOL_DEVICE_LOCAL,
};

struct block {
	char *start;
	size_t bytes;
	bool on_host;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct block blocks[MOST_BLOCKS];
static size_t block_count;

hsa_status_t
hsa_amd_agent_iterate_memory_pools(hsa_agent_t agent,
                                   hsa_status_t (*visit)(hsa_amd_memory_pool_t, void *), void *data)
{
	uint64_t first = agent.handle == AGENT_GPU ? POOL_DEVICE : POOL_HOST_FINE;
	uint64_t last = agent.handle == AGENT_GPU ? POOL_DEVICE_LOCAL : POOL_HOST_COARSE;
	hsa_status_t status = HSA_STATUS_SUCCESS;

	for (uint64_t pool = first; pool <= last && status == HSA_STATUS_SUCCESS; pool++)
		status = visit((hsa_amd_memory_pool_t){ pool }, data);
	return status;
}

static uint32_t pool_flags(hsa_amd_memory_pool_t pool)
{
	switch (pool.handle) {
	case POOL_HOST_FINE:
		return HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED;
	case POOL_HOST_ARGUMENTS:
		return HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED |
		       HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT;
	default:
		return HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED;
	}
}

hsa_status_t hsa_amd_memory_pool_get_info(hsa_amd_memory_pool_t pool,
                                          hsa_amd_memory_pool_info_t attribute, void *value)
{
	bool is_local = pool.handle == POOL_DEVICE_LOCAL;

	switch (attribute) {
	case HSA_AMD_MEMORY_POOL_INFO_SEGMENT:
		return ANSWER(value, hsa_amd_segment_t,
		              is_local ? HSA_AMD_SEGMENT_GROUP : HSA_AMD_SEGMENT_GLOBAL);
	case HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS:
		return ANSWER(value, uint32_t, pool_flags(pool));
	case HSA_AMD_MEMORY_POOL_INFO_SIZE:
		return ANSWER(value, size_t, is_local ? LOCAL_BYTES : POOL_BYTES);
	case HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_GRANULE:
	case HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_REC_GRANULE:
		return ANSWER(value, size_t, GRANULE_BYTES);
	default:
		device_note_unanswered("pool attribute", attribute);
		return HSA_STATUS_SUCCESS;
	}
}

hsa_status_t hsa_amd_agent_memory_pool_get_info(hsa_agent_t agent, hsa_amd_memory_pool_t pool,
                                                hsa_amd_agent_memory_pool_info_t attribute,
                                                void *value)
{
	bool is_out_of_reach = agent.handle == AGENT_CPU && pool.handle == POOL_DEVICE;

	switch (attribute) {
	case HSA_AMD_AGENT_MEMORY_POOL_INFO_ACCESS:
		return ANSWER(value, hsa_amd_memory_pool_access_t,
		              is_out_of_reach ? HSA_AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED
		                              : HSA_AMD_MEMORY_POOL_ACCESS_ALLOWED_BY_DEFAULT);
	case HSA_AMD_AGENT_MEMORY_POOL_INFO_NUM_LINK_HOPS:
		return ANSWER(value, uint32_t, 1);
	case HSA_AMD_AGENT_MEMORY_POOL_INFO_LINK_INFO:
		return ANSWER(value, hsa_amd_memory_pool_link_info_t,
		              .link_type = HSA_AMD_LINK_INFO_TYPE_PCIE, .numa_distance = 20,
		              .atomic_support_32bit = true, .atomic_support_64bit = true);
	default:
		return HSA_STATUS_ERROR_INVALID_ARGUMENT;
	}
}

/* Host memory is resident from the start, since the kernel driver pins it. */
hsa_status_t hsa_amd_memory_pool_allocate(hsa_amd_memory_pool_t pool, size_t bytes, uint32_t flags,
                                          void **start)
{
	bool on_host = pool.handle < POOL_DEVICE;
	char *memory =
		mmap(NULL, bytes, PROT_READ | PROT_WRITE,
	             MAP_PRIVATE | MAP_ANONYMOUS | (on_host ? MAP_POPULATE : MAP_NORESERVE), -1, 0);

	if (memory == MAP_FAILED)
		return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
	pthread_mutex_lock(&lock);
	if (block_count == MOST_BLOCKS)
		device_fail("too many blocks of memory");
	blocks[block_count++] = (struct block){ memory, bytes, on_host };
	pthread_mutex_unlock(&lock);
	device_count_object((int64_t)bytes, on_host);
	*start = memory;
	return HSA_STATUS_SUCCESS;
}

/* Call with the lock held. */
static struct block *block_holding(const void *address)
{
	for (size_t i = block_count; i-- > 0;)
		if ((uintptr_t)address - (uintptr_t)blocks[i].start < blocks[i].bytes)
			return &blocks[i];
	return NULL;
}

hsa_status_t hsa_amd_memory_pool_free(void *start)
{
	pthread_mutex_lock(&lock);

	struct block *block = block_holding(start);

	if (block) {
		device_count_object(-(int64_t)block->bytes, block->on_host);
		munmap(block->start, block->bytes);
		*block = blocks[--block_count];
	}
	pthread_mutex_unlock(&lock);
	return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_pointer_info(const void *address, hsa_amd_pointer_info_t *info,
                                  void *(*allocate)(size_t), uint32_t *agent_count,
                                  hsa_agent_t **agents)
{
	pthread_mutex_lock(&lock);

	const struct block *block = block_holding(address);

	info->type = block ? HSA_EXT_POINTER_TYPE_HSA : HSA_EXT_POINTER_TYPE_UNKNOWN;
	if (block) {
		info->agentBaseAddress = block->start;
		info->hostBaseAddress = block->start;
		info->sizeInBytes = block->bytes;
		info->agentOwner.handle = block->on_host ? AGENT_CPU : AGENT_GPU;
	}
	pthread_mutex_unlock(&lock);
	return HSA_STATUS_SUCCESS;
}

/* Both agents share the process's addresses, so pinning and granting access take nothing. */

hsa_status_t hsa_amd_memory_lock_to_pool(void *host_address, size_t bytes, hsa_agent_t *agents,
                                         int agent_count, hsa_amd_memory_pool_t pool,
                                         uint32_t flags, void **device_address)
{
	*device_address = host_address;
	return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_memory_unlock(void *host_address)
{
	return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_memory_register(void *start, size_t bytes)
{
	return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_memory_deregister(void *start, size_t bytes)
{
	return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_agents_allow_access(uint32_t agent_count, const hsa_agent_t *agents,
                                         const uint32_t *flags, const void *start)
{
	return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_coherency_set_type(hsa_agent_t agent, hsa_amd_coherency_type_t type)
{
	return HSA_STATUS_SUCCESS;
}
