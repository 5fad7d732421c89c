/* What the system and its agents are said to be: the GPU is a Radeon of the RDNA 2 family. A query
 * with no answer here succeeds and writes nothing, as the driver gives up at any that fails. */
#include "device.h"
#include "runtime.h"

#include <hsa/hsa_ven_amd_loader.h>

#define GPU_NAME "gfx1030"
#define ISA_NAME "amdgcn-amd-amdhsa--" GPU_NAME
#define GPU_UUID "GPU-0000000000000001"
#define GPU_PCI_ID 0x73bf
#define MOST_WORK_ITEMS 1024
#define CACHE_BYTES 16384

static hsa_status_t answer_bytes(void *where, const void *bytes, size_t count)
{
	memcpy(where, bytes, count);
	return HSA_STATUS_SUCCESS;
}

static hsa_status_t answer_no_flags(void *where, size_t bytes)
{
	memset(where, 0, bytes);
	return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_init(void)
{
	return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_shut_down(void)
{
	return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_status_string(hsa_status_t status, const char **text)
{
	*text = "an error of the stand-in";
	return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_system_get_info(hsa_system_info_t attribute, void *value)
{
	switch (attribute) {
	case HSA_SYSTEM_INFO_TIMESTAMP:
		return ANSWER(value, uint64_t, device_now_ns());
	case HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY:
		return ANSWER(value, uint64_t, DEVICE_SECOND_NS);
	case HSA_AMD_SYSTEM_INFO_SVM_SUPPORTED:
	case HSA_AMD_SYSTEM_INFO_SVM_ACCESSIBLE_BY_DEFAULT:
	case HSA_AMD_SYSTEM_INFO_VIRTUAL_MEM_API_SUPPORTED:
		return ANSWER(value, bool, false);
	default:
		device_note_unanswered("system attribute", attribute);
		return HSA_STATUS_SUCCESS;
	}
}

static hsa_status_t query_host_address(const void *device_address, const void **host_address)
{
	*host_address = device_address;
	return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_system_get_major_extension_table(uint16_t extension, uint16_t major_version,
                                                  size_t bytes, void *table)
{
	hsa_ven_amd_loader_1_00_pfn_t *loader = table;

	if (extension != HSA_EXTENSION_AMD_LOADER)
		return HSA_STATUS_ERROR;
	memset(table, 0, bytes);
	loader->hsa_ven_amd_loader_query_host_address = query_host_address;
	return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_iterate_agents(hsa_status_t (*visit)(hsa_agent_t, void *), void *data)
{
	hsa_status_t status = visit((hsa_agent_t){ AGENT_CPU }, data);

	return status == HSA_STATUS_SUCCESS ? visit((hsa_agent_t){ AGENT_GPU }, data) : status;
}

hsa_status_t hsa_agent_iterate_isas(hsa_agent_t agent, hsa_status_t (*visit)(hsa_isa_t, void *),
                                    void *data)
{
	return visit((hsa_isa_t){ 1 }, data);
}

hsa_status_t hsa_isa_get_info_alt(hsa_isa_t isa, hsa_isa_info_t attribute, void *value)
{
	if (attribute == HSA_ISA_INFO_NAME_LENGTH)
		return ANSWER(value, uint32_t, sizeof ISA_NAME - 1);
	if (attribute == HSA_ISA_INFO_NAME)
		return answer_bytes(value, ISA_NAME, sizeof ISA_NAME - 1);
	return HSA_STATUS_ERROR_INVALID_ARGUMENT;
}

/* Most attributes are 32-bit constants. */
static hsa_status_t answer_constant(uint32_t attribute, void *value)
{
	static const struct {
		uint32_t attribute;
		uint32_t value;
	} constants[] = {
		{ HSA_AGENT_INFO_PROFILE, HSA_PROFILE_BASE },
		{ HSA_AGENT_INFO_QUEUE_MAX_SIZE, 1 << 17 },
		{ HSA_AGENT_INFO_WAVEFRONT_SIZE, 32 },
		{ HSA_AGENT_INFO_WORKGROUP_MAX_SIZE, MOST_WORK_ITEMS },
		{ HSA_AMD_AGENT_INFO_ASIC_REVISION, 1 },
		{ HSA_AMD_AGENT_INFO_BDFID, 0 },
		{ HSA_AMD_AGENT_INFO_CACHELINE_SIZE, 64 },
		{ HSA_AMD_AGENT_INFO_CHIP_ID, GPU_PCI_ID },
		{ HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT, 64 },
		{ HSA_AMD_AGENT_INFO_DOMAIN, 0 },
		{ HSA_AMD_AGENT_INFO_DRIVER_NODE_ID, 1 },
		{ HSA_AMD_AGENT_INFO_MAX_CLOCK_FREQUENCY, 2000 },
		{ HSA_AMD_AGENT_INFO_MAX_WAVES_PER_CU, 32 },
		{ HSA_AMD_AGENT_INFO_MEMORY_MAX_FREQUENCY, 2000 },
		{ HSA_AMD_AGENT_INFO_MEMORY_WIDTH, 256 },
		{ HSA_AMD_AGENT_INFO_NUM_SDMA_ENG, 2 },
		{ HSA_AMD_AGENT_INFO_NUM_SIMDS_PER_CU, 2 },
		{ HSA_AMD_AGENT_INFO_NUM_XCC, 1 },
	};

	for (size_t i = 0; i < sizeof constants / sizeof constants[0]; i++)
		if (constants[i].attribute == attribute)
			return ANSWER(value, uint32_t, constants[i].value);
	device_note_unanswered("agent attribute", attribute);
	return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_agent_get_info(hsa_agent_t agent, hsa_agent_info_t attribute, void *value)
{
	static const uint16_t group_sizes[] = { MOST_WORK_ITEMS, MOST_WORK_ITEMS, MOST_WORK_ITEMS };
	static const uint32_t cache_sizes[] = { CACHE_BYTES, CACHE_BYTES, CACHE_BYTES,
		                                CACHE_BYTES };
	static uint32_t flush_registers[2];

	switch ((uint32_t)attribute) { /* AMD's attributes are of another enum */
	case HSA_AGENT_INFO_NAME:
	case HSA_AMD_AGENT_INFO_PRODUCT_NAME:
		return answer_bytes(value, GPU_NAME, sizeof GPU_NAME);
	case HSA_AMD_AGENT_INFO_UUID:
		return answer_bytes(value, GPU_UUID, sizeof GPU_UUID);
	case HSA_AGENT_INFO_DEVICE:
		return ANSWER(value, hsa_device_type_t,
		              agent.handle == AGENT_GPU ? HSA_DEVICE_TYPE_GPU
		                                        : HSA_DEVICE_TYPE_CPU);
	case HSA_AGENT_INFO_VERSION_MAJOR:
	case HSA_AGENT_INFO_VERSION_MINOR:
		return ANSWER(value, uint16_t, 1);
	case HSA_AGENT_INFO_WORKGROUP_MAX_DIM:
		return answer_bytes(value, group_sizes, sizeof group_sizes);
	case HSA_AGENT_INFO_CACHE_SIZE:
		return answer_bytes(value, cache_sizes, sizeof cache_sizes);
	case HSA_AGENT_INFO_EXTENSIONS:
		return answer_no_flags(value, 128);
	case HSA_AMD_AGENT_INFO_MEMORY_PROPERTIES:
		return answer_no_flags(value, 8);
	case HSA_AMD_AGENT_INFO_HDP_FLUSH:
		return ANSWER(value, hsa_amd_hdp_flush_t, &flush_registers[0], &flush_registers[1]);
	case HSA_AMD_AGENT_INFO_TIMESTAMP_FREQUENCY:
		return ANSWER(value, uint64_t, DEVICE_SECOND_NS);
	case HSA_AMD_AGENT_INFO_MEMORY_AVAIL:
		return ANSWER(value, uint64_t, POOL_BYTES);
	case HSA_AMD_AGENT_INFO_SVM_DIRECT_HOST_ACCESS:
		return ANSWER(value, bool, false);
	default:
		return answer_constant(attribute, value);
	}
}
