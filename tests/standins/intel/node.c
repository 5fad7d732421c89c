/* The render node: takes over its `open`, and the `ioctl` calls on what that gave. */
#undef _FORTIFY_SOURCE   /* would define `open` inline */
#undef _FILE_OFFSET_BITS /* would rename it */

#include "device.h"
#include "i915.h"
#include "standin.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NODE_PATH "/dev/dri/renderD128"
#define KERNEL_DRIVER "i915"

/* Requests are told apart by number alone, since their structures grow from release to release. */
#define REQUEST(name) _IOC_NR(DRM_IOCTL_##name)

/* What a fortified program calls for an `open` with no mode. */
STANDIN_EXPORT int __open_2(const char *path, int flags);
STANDIN_EXPORT int __open64_2(const char *path, int flags);

pthread_mutex_t i915_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_int node = -1;

static int name_driver(struct drm_version *request)
{
	const size_t length = strlen(KERNEL_DRIVER);

	if (request->name && request->name_len >= length)
		memcpy(request->name, KERNEL_DRIVER, length);
	request->name_len = length;
	return 0;
}

static int give_id(uint32_t *id)
{
	static uint32_t last_id;

	*id = ++last_id;
	return 0;
}

static int read_clock(struct drm_i915_reg_read *request)
{
	request->val = hardware_ticks();
	return 0;
}

static int create_plain_object(struct drm_i915_gem_create *request)
{
	struct drm_i915_gem_create_ext extended = { .size = request->size };
	int error = objects_create(&extended);

	request->handle = extended.handle;
	return error;
}

static int locate_object(struct drm_i915_gem_mmap_offset *request)
{
	request->offset = objects_get(request->handle)->file_offset;
	return request->offset ? 0 : ENODEV;
}

static int wait_for_object(const struct drm_i915_gem_wait *request)
{
	const struct object *object = objects_get(request->bo_handle);

	if (request->timeout_ns == 0 && engine_is_using(object))
		return ETIME;
	engine_wait_for(object);
	return 0;
}

/* The kernel would return at once, and keep a busy object's pages. A userptr's cannot be kept
 * from here, so this waits. */
static int close_object(const struct drm_gem_close *request)
{
	engine_wait_for(objects_get(request->handle));
	objects_close(request->handle);
	return 0;
}

static int answer(unsigned long request, void *argument)
{
	switch (_IOC_NR(request)) {
	case REQUEST(VERSION):
		return name_driver(argument);
	case REQUEST(I915_GETPARAM):
		return hardware_parameter(argument);
	case REQUEST(I915_GEM_CONTEXT_GETPARAM):
		return hardware_context_parameter(argument);
	case REQUEST(I915_QUERY):
		return hardware_query(argument);
	case REQUEST(I915_REG_READ):
		return read_clock(argument);
	case REQUEST(I915_GEM_CONTEXT_CREATE_EXT):
		return give_id(&((struct drm_i915_gem_context_create_ext *)argument)->ctx_id);
	case REQUEST(I915_GEM_VM_CREATE):
		return give_id(&((struct drm_i915_gem_vm_control *)argument)->vm_id);
	case REQUEST(I915_GEM_CREATE):
		return create_plain_object(argument);
	case REQUEST(I915_GEM_CREATE_EXT):
		return objects_create(argument);
	case REQUEST(I915_GEM_USERPTR):
		return objects_wrap(argument);
	case REQUEST(I915_GEM_MMAP_OFFSET):
		return locate_object(argument);
	case REQUEST(I915_GEM_WAIT):
		return wait_for_object(argument);
	case REQUEST(GEM_CLOSE):
		return close_object(argument);
	case REQUEST(I915_GEM_EXECBUFFER2):
		return engine_submit(argument);
	case REQUEST(I915_GEM_CONTEXT_SETPARAM):
	case REQUEST(I915_GEM_CONTEXT_DESTROY):
	case REQUEST(I915_GEM_VM_DESTROY):
	case REQUEST(I915_GET_RESET_STATS):
	case REQUEST(I915_GEM_SET_DOMAIN):
	case REQUEST(I915_GEM_SET_TILING):
		return 0;
	default:
		device_note_unanswered("ioctl", request);
		return EINVAL;
	}
}

STANDIN_EXPORT int ioctl(int descriptor, unsigned long request, ...)
{
	va_list rest;

	va_start(rest, request);
	void *argument = va_arg(rest, void *);
	va_end(rest);

	if (descriptor < 0 || descriptor != node || _IOC_TYPE(request) != DRM_IOCTL_BASE)
		return (int)syscall(SYS_ioctl, descriptor, request, argument);

	pthread_mutex_lock(&i915_lock);
	int error = answer(request, argument);
	pthread_mutex_unlock(&i915_lock);

	if (error)
		errno = error;
	return error ? -1 : 0;
}

static int open_path(const char *path, int flags, mode_t mode)
{
	if (strcmp(path, NODE_PATH) != 0)
		return openat(AT_FDCWD, path, flags, mode);
	pthread_mutex_lock(&i915_lock);
	node = objects_open_file();
	pthread_mutex_unlock(&i915_lock);
	return node;
}

STANDIN_EXPORT int open(const char *path, int flags, ...)
{
	bool has_mode = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
	va_list rest;

	va_start(rest, flags);
	mode_t mode = has_mode ? va_arg(rest, mode_t) : 0;
	va_end(rest);

	return open_path(path, flags, mode);
}

int __open_2(const char *path, int flags)
{
	return open_path(path, flags, 0);
}

STANDIN_EXPORT int open64(const char *path, int flags, ...) __attribute__((alias("open")));
int __open64_2(const char *path, int flags) __attribute__((alias("__open_2")));
