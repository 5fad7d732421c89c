#include "object.h"

#include "memory.h"
#include "script.h"

#include <CL/cl_ext.h>
#include <pthread.h>
#include <string.h>

cl_icd_dispatch dispatch;
struct scripted_truth totals;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static size_t sleepers;
static struct pool pools[KINDS];
static struct pool callback_pool = { .block_bytes = sizeof(struct callback) };
static struct callback *due;
static struct callback **due_end = &due;

void driver_lock(void)
{
	pthread_mutex_lock(&lock);
}

static void call(const struct callback *callback)
{
	cl_event event = (cl_event)callback->object;

	if (callback->on_event)
		callback->on_event(event, event->status, callback->data);
	else
		callback->on_buffer((cl_mem)callback->object, callback->data);
}

void driver_unlock(void)
{
	while (due) {
		struct callback *mine = due;

		due = NULL;
		due_end = &due;
		pthread_mutex_unlock(&lock);
		for (const struct callback *callback = mine; callback; callback = callback->next)
			call(callback);
		driver_lock();
		for (struct callback *next; mine; mine = next) {
			next = mine->next;
			object_drop(mine->object);
			pool_give(&callback_pool, mine);
		}
	}
	pthread_mutex_unlock(&lock);
}

void driver_sleep(void)
{
	/* A callback may be what the sleeper is waiting for. */
	if (due || script.spin) {
		driver_unlock();
		driver_lock();
		return;
	}
	sleepers++;
	pthread_cond_wait(&changed, &lock);
	sleepers--;
}

void driver_wake(void)
{
	if (sleepers)
		pthread_cond_broadcast(&changed);
}

void *object_new(enum kind kind, size_t bytes, void *parent)
{
	pools[kind].block_bytes = bytes;

	struct object *object = memset(pool_take(&pools[kind]), 0, bytes);

	object->dispatch = &dispatch;
	object->kind = kind;
	object->references = 1;
	object->parent = parent;
	object->context = parent ? object->parent->context : (cl_context)object;
	if (parent)
		object_hold(parent);
	totals.event_references += kind == KIND_EVENT;
	return object;
}

bool object_is(const void *handle, enum kind kind)
{
	bool good = handle && ((const struct object *)handle)->kind == kind;

	totals.bad_handles += !good;
	return good;
}

/* A buffer's handle is not reused until its destructor callbacks have returned. */
static void destroy_if_unused(struct object *object)
{
	while (object && !object->references && !object->holds) {
		struct object *parent = object->parent;
		enum kind kind = object->kind;

		if (kind == KIND_BUFFER && object->callbacks) {
			object_notify(object);
			return;
		}
		if (object->destroy)
			object->destroy(object);
		object->kind = KIND_DESTROYED;
		pool_give(&pools[kind], object);
		if (parent)
			parent->holds--;
		object = parent;
	}
}

void object_hold(void *handle)
{
	((struct object *)handle)->holds++;
}

void object_drop(void *handle)
{
	((struct object *)handle)->holds--;
	destroy_if_unused(handle);
}

void object_release(void *handle)
{
	struct object *object = handle;

	object->references--;
	totals.event_references -= object->kind == KIND_EVENT;
	destroy_if_unused(object);
}

void object_add_callback(void *handle, struct callback callback)
{
	struct object *object = handle;

	callback.object = object;
	callback.next = object->callbacks;
	object->callbacks = pool_take(&callback_pool);
	*object->callbacks = callback;
}

void object_notify(void *handle)
{
	struct object *object = handle;

	*due_end = object->callbacks;
	object->callbacks = NULL;
	for (; *due_end; due_end = &(*due_end)->next)
		object->holds++;
}

cl_int invalid(enum kind kind)
{
	static const cl_int errors[KINDS] = {
		[KIND_CONTEXT] = CL_INVALID_CONTEXT,
		[KIND_QUEUE] = CL_INVALID_COMMAND_QUEUE,
		[KIND_EVENT] = CL_INVALID_EVENT,
		[KIND_BUFFER] = CL_INVALID_MEM_OBJECT,
		[KIND_PROGRAM] = CL_INVALID_PROGRAM,
		[KIND_KERNEL] = CL_INVALID_KERNEL,
		[KIND_COMMAND_BUFFER] = CL_INVALID_COMMAND_BUFFER_KHR,
	};

	return errors[kind];
}

void *api_create(enum kind kind, size_t bytes, void *parent, enum kind parent_kind, cl_int *status)
{
	driver_lock();

	void *object = object_is(parent, parent_kind) ? object_new(kind, bytes, parent) : NULL;

	driver_unlock();
	set_status(status, object ? CL_SUCCESS : invalid(parent_kind));
	return object;
}

cl_int api_retain(void *handle, enum kind kind)
{
	driver_lock();

	bool good = object_is(handle, kind);

	if (good) {
		((struct object *)handle)->references++;
		totals.event_references += kind == KIND_EVENT;
	}
	driver_unlock();
	return good ? CL_SUCCESS : invalid(kind);
}

cl_int api_release(void *handle, enum kind kind)
{
	driver_lock();

	bool good = object_is(handle, kind);

	if (good && ((struct object *)handle)->references == 0) {
		totals.bad_handles++;
		good = false;
	}
	if (good)
		object_release(handle);
	driver_unlock();
	return good ? CL_SUCCESS : invalid(kind);
}

cl_uint api_references(const void *handle)
{
	driver_lock();

	cl_uint references = ((const struct object *)handle)->references;

	driver_unlock();
	return references;
}
