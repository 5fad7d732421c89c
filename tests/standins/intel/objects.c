/* Nothing here calls malloc or mmap for an object, so that all a test sees is the driver's. */
#include "device.h"
#include "i915.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#define MOST_OBJECTS (1 << 18)
#define FILE_BYTES (UINT64_C(1) << 38) /* sparse */
#define PAGE_SHIFT 12
#define USERPTR_CLASS 0
#define HINTS 61

static struct object objects[MOST_OBJECTS];
static uint32_t handles_made = 1; /* 0 is no handle */

/* A closed handle keeps its range of the file, of 2^class bytes, for the next object that size. */
static uint32_t spare_by_class[64];

static int file = -1;
static char *file_memory;
static uint64_t file_used_bytes = 1 << PAGE_SHIFT;
static pid_t owner;

int objects_open_file(void)
{
	if (file < 0) {
		file = memfd_create("standin-i915", MFD_CLOEXEC);
		if (file < 0 || ftruncate(file, FILE_BYTES) != 0)
			device_fail("cannot make the memory file");
		file_memory = mmap(NULL, FILE_BYTES, PROT_READ | PROT_WRITE,
		                   MAP_SHARED | MAP_NORESERVE, file, 0);
		if (file_memory == MAP_FAILED)
			device_fail("cannot map the memory file");
		madvise(file_memory, FILE_BYTES, MADV_DONTDUMP);
		owner = getpid();
	}
	return fcntl(file, F_DUPFD_CLOEXEC, 0);
}

static unsigned size_class(uint64_t bytes)
{
	unsigned class = PAGE_SHIFT;

	while (UINT64_C(1) << class < bytes)
		class += 1;
	return class;
}

/* Gives 0 if none is left. */
static uint32_t take_handle(unsigned class)
{
	uint32_t handle = spare_by_class[class];

	if (handle) {
		spare_by_class[class] = objects[handle].next_spare;
		return handle;
	}
	if (handles_made == MOST_OBJECTS)
		return 0;
	if (class != USERPTR_CLASS) {
		if (file_used_bytes + (UINT64_C(1) << class) > FILE_BYTES)
			return 0;
		objects[handles_made].file_offset = file_used_bytes;
		file_used_bytes += UINT64_C(1) << class;
	}
	return handles_made++;
}

/* An object goes to the first of the regions that its request lists. */
static bool asks_for_host(const struct drm_i915_gem_create_ext *request)
{
	const struct i915_user_extension *extension = (void *)(uintptr_t)request->extensions;

	for (; extension; extension = (void *)(uintptr_t)extension->next_extension) {
		if (extension->name != I915_GEM_CREATE_EXT_MEMORY_REGIONS)
			continue;

		const struct drm_i915_gem_create_ext_memory_regions *list = (const void *)extension;
		const struct drm_i915_gem_memory_class_instance *first =
			(void *)(uintptr_t)list->regions;

		return first->memory_class == I915_MEMORY_CLASS_SYSTEM;
	}
	return true;
}

int objects_create(struct drm_i915_gem_create_ext *request)
{
	request->handle = request->size < FILE_BYTES ? take_handle(size_class(request->size)) : 0;
	if (!request->handle)
		return ENOMEM;

	struct object *object = &objects[request->handle];

	object->memory = file_memory + object->file_offset;
	object->bytes = request->size;
	object->on_host = asks_for_host(request);
	device_count_object((int64_t)object->bytes, object->on_host);
	return 0;
}

int objects_wrap(struct drm_i915_gem_userptr *request)
{
	request->handle = take_handle(USERPTR_CLASS);
	if (!request->handle)
		return ENOMEM;
	objects[request->handle].memory = (char *)(uintptr_t)request->user_ptr;
	objects[request->handle].bytes = request->user_size;
	return 0;
}

void objects_close(uint32_t handle)
{
	struct object *object = objects_get(handle);
	unsigned class = object->file_offset ? size_class(object->bytes) : USERPTR_CLASS;

	if (object->file_offset) {
		device_count_object(-(int64_t)object->bytes, object->on_host);
		/* A forked child shares the file, and must not wipe what its parent is using. */
		if (getpid() == owner)
			madvise(object->memory, object->bytes, MADV_REMOVE);
	}
	*object = (struct object){ .file_offset = object->file_offset,
		                   .next_spare = spare_by_class[class] };
	spare_by_class[class] = handle;
}

struct object *objects_get(uint32_t handle)
{
	if (handle >= handles_made || !objects[handle].memory)
		device_fail("the driver used a handle that is not open");
	return &objects[handle];
}

static bool holds(const struct object *object, uint64_t gpu_address)
{
	return object->gpu_address && gpu_address - object->gpu_address < object->bytes;
}

void *objects_memory_at(uint64_t gpu_address)
{
	static uint32_t last_found_by_page[HINTS];
	uint32_t *handle = &last_found_by_page[(gpu_address >> PAGE_SHIFT) % HINTS];

	for (uint32_t next = handles_made; !holds(&objects[*handle], gpu_address); *handle = --next)
		if (next == 0)
			return NULL;
	return objects[*handle].memory + (gpu_address - objects[*handle].gpu_address);
}
