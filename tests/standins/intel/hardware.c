/* Describes a GPU of one slice, whichever model STANDIN_DEVICE names. */
#include "device.h"
#include "i915.h"

#include <errno.h>
#include <string.h>

#define TIGER_LAKE 0x9a49
#define DG1 0x4905
#define ARC_FAMILY 0x56 /* the high byte of the PCI id */

#define SUBSLICES 6
#define UNITS_PER_SUBSLICE 16
#define REVISION 3
#define TICKS_PER_SECOND 19200000
#define REGION_BYTES (UINT64_C(16) << 30)
#define ADDRESS_SPACE_BYTES (UINT64_C(1) << 48)
#define ENGINE_CLASS_COMPUTE 4 /* older headers lack the name */

/* Each reply is a header and an array of its own length. */
union reply {
	struct drm_i915_query_topology_info topology;
	struct drm_i915_query_engine_info engines;
	struct drm_i915_query_memory_regions memory;
	char room[512];
};

static int pci_id(void)
{
	return (int)device_setting("STANDIN_DEVICE", TIGER_LAKE);
}

static bool is_arc(void)
{
	return pci_id() >> 8 == ARC_FAMILY;
}

uint64_t hardware_ticks(void)
{
	return device_now_ns() / (DEVICE_SECOND_NS / TICKS_PER_SECOND);
}

int hardware_parameter(struct drm_i915_getparam *request)
{
	const int values[] = {
		[I915_PARAM_CHIPSET_ID] = pci_id(),
		[I915_PARAM_REVISION] = REVISION,
		[I915_PARAM_HAS_EXEC_SOFTPIN] = 1,
		[I915_PARAM_SUBSLICE_TOTAL] = SUBSLICES,
		[I915_PARAM_EU_TOTAL] = SUBSLICES * UNITS_PER_SUBSLICE,
		[I915_PARAM_HAS_SCHEDULER] = I915_SCHEDULER_CAP_ENABLED |
		                             I915_SCHEDULER_CAP_PRIORITY |
		                             I915_SCHEDULER_CAP_PREEMPTION,
		[I915_PARAM_CS_TIMESTAMP_FREQUENCY] = TICKS_PER_SECOND,
	};
	size_t index = (size_t)request->param;

	if (index >= sizeof values / sizeof values[0] || !values[index]) {
		device_note_unanswered("parameter", index);
		return EINVAL;
	}
	*request->value = values[index];
	return 0;
}

int hardware_context_parameter(struct drm_i915_gem_context_param *request)
{
	if (request->param == I915_CONTEXT_PARAM_SSEU)
		return EINVAL;
	request->value = request->param == I915_CONTEXT_PARAM_GTT_SIZE ? ADDRESS_SPACE_BYTES : 1;
	return 0;
}

/* Bit masks of what is present: a byte for slices, a byte for subslices, then each one's units. */
static size_t describe_topology(struct drm_i915_query_topology_info *topology)
{
	const size_t unit_mask_bytes = SUBSLICES * UNITS_PER_SUBSLICE / 8;

	topology->max_slices = 1;
	topology->max_subslices = SUBSLICES;
	topology->max_eus_per_subslice = UNITS_PER_SUBSLICE;
	topology->subslice_offset = 1;
	topology->subslice_stride = 1;
	topology->eu_offset = 2;
	topology->eu_stride = UNITS_PER_SUBSLICE / 8;
	topology->data[0] = 1;
	topology->data[topology->subslice_offset] = (1 << SUBSLICES) - 1;
	memset(&topology->data[topology->eu_offset], 0xff, unit_mask_bytes);
	return sizeof *topology + topology->eu_offset + unit_mask_bytes;
}

static size_t describe_engines(struct drm_i915_query_engine_info *list)
{
	list->engines[list->num_engines++].engine.engine_class = I915_ENGINE_CLASS_RENDER;
	list->engines[list->num_engines++].engine.engine_class = I915_ENGINE_CLASS_COPY;
	if (is_arc())
		list->engines[list->num_engines++].engine.engine_class = ENGINE_CLASS_COMPUTE;
	return sizeof *list + list->num_engines * sizeof list->engines[0];
}

static void add_region(struct drm_i915_query_memory_regions *list, uint16_t memory_class)
{
	struct drm_i915_memory_region_info *region = &list->regions[list->num_regions++];

	region->region.memory_class = memory_class;
	region->probed_size = REGION_BYTES;
	region->unallocated_size = REGION_BYTES;
}

static size_t describe_memory(struct drm_i915_query_memory_regions *list)
{
	add_region(list, I915_MEMORY_CLASS_SYSTEM);
	if (pci_id() == DG1 || is_arc())
		add_region(list, I915_MEMORY_CLASS_DEVICE);
	return sizeof *list + list->num_regions * sizeof list->regions[0];
}

/* Gives the reply's length, which is all that an item with no room asks for, or a negative errno.
 */
static int32_t answer_item(const struct drm_i915_query_item *item)
{
	union reply reply = { .room = { 0 } };
	size_t bytes;

	switch (item->query_id) {
	case DRM_I915_QUERY_TOPOLOGY_INFO:
		bytes = describe_topology(&reply.topology);
		break;
	case DRM_I915_QUERY_ENGINE_INFO:
		bytes = describe_engines(&reply.engines);
		break;
	case DRM_I915_QUERY_MEMORY_REGIONS:
		bytes = describe_memory(&reply.memory);
		break;
	default:
		device_note_unanswered("query", item->query_id);
		return -EINVAL;
	}
	if (item->length > 0 && (size_t)item->length < bytes)
		return -EINVAL;
	if (item->length > 0)
		memcpy((void *)(uintptr_t)item->data_ptr, &reply, bytes);
	return (int32_t)bytes;
}

int hardware_query(struct drm_i915_query *request)
{
	struct drm_i915_query_item *items = (void *)(uintptr_t)request->items_ptr;

	for (uint32_t i = 0; i < request->num_items; i++)
		items[i].length = answer_item(&items[i]);
	return 0;
}
