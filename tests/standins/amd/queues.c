/* A queue is a ring of packets that the driver writes, and a thread that completes them in order.
 */
#include "device.h"
#include "runtime.h"

#include <hsa/amd_hsa_queue.h>
#include <stdatomic.h>
#include <sys/mman.h>

#define HEADER_TYPE_MASK ((1 << HSA_PACKET_HEADER_WIDTH_TYPE) - 1)
#define BARRIER_SIGNALS 5
#define IDLE_NS 20000000

struct queue {
	amd_queue_t public; /* begins with the hsa_queue_t that is the handle */
	_Atomic uint64_t read_index;
	_Atomic uint64_t write_index;
	atomic_bool is_closing;
	pthread_t thread;
	/* Every kind of packet has its header and its completion signal where a barrier does. */
	_Alignas(64) hsa_barrier_and_packet_t packets[];
};

static struct queue *queue_of(const hsa_queue_t *handle)
{
	return (struct queue *)handle;
}

static size_t queue_bytes(uint32_t packets)
{
	return sizeof(struct queue) + packets * sizeof(hsa_barrier_and_packet_t);
}

/* The driver writes a packet's header last. */
static int packet_type(const hsa_barrier_and_packet_t *packet)
{
	return __atomic_load_n(&packet->header, __ATOMIC_ACQUIRE) & HEADER_TYPE_MASK;
}

static void run_packet(struct queue *queue, hsa_barrier_and_packet_t *packet,
                       uint64_t *busy_until_ns)
{
	uint64_t start_ns = device_now_ns();
	hsa_signal_t done = packet->completion_signal;

	if (packet_type(packet) == HSA_PACKET_TYPE_KERNEL_DISPATCH)
		device_run_kernel(busy_until_ns);
	else if (packet_type(packet) == HSA_PACKET_TYPE_BARRIER_AND)
		for (int i = 0; i < BARRIER_SIGNALS; i++)
			signal_await_completion(packet->dep_signal[i]);
	__atomic_store_n(&packet->header, HSA_PACKET_TYPE_INVALID, __ATOMIC_RELEASE);
	queue->read_index++;
	signal_complete(done, start_ns);
}

static void *run_packets(void *argument)
{
	struct queue *queue = argument;
	const hsa_queue_t *ring = &queue->public.hsa_queue;
	uint64_t busy_until_ns = 0;

	while (!queue->is_closing) {
		hsa_signal_value_t rung = hsa_signal_load_relaxed(ring->doorbell_signal);
		hsa_barrier_and_packet_t *packet = &queue->packets[queue->read_index % ring->size];

		if (queue->read_index < queue->write_index &&
		    packet_type(packet) != HSA_PACKET_TYPE_INVALID) {
			run_packet(queue, packet, &busy_until_ns);
		} else {
			hsa_signal_wait_scacquire(ring->doorbell_signal, HSA_SIGNAL_CONDITION_NE,
			                          rung, IDLE_NS, HSA_WAIT_STATE_BLOCKED);
			busy_until_ns = 0;
		}
	}
	return NULL;
}

hsa_status_t hsa_queue_create(hsa_agent_t agent, uint32_t size, hsa_queue_type32_t type,
                              void (*on_error)(hsa_status_t, hsa_queue_t *, void *), void *data,
                              uint32_t private_bytes, uint32_t group_bytes, hsa_queue_t **handle)
{
	struct queue *queue = mmap(NULL, queue_bytes(size), PROT_READ | PROT_WRITE,
	                           MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (queue == MAP_FAILED)
		return HSA_STATUS_ERROR_OUT_OF_RESOURCES;

	hsa_queue_t *ring = &queue->public.hsa_queue;

	*ring = (hsa_queue_t){ .type = type,
		               .features = HSA_QUEUE_FEATURE_KERNEL_DISPATCH,
		               .base_address = queue->packets,
		               .size = size };
	for (uint32_t i = 0; i < size; i++)
		queue->packets[i].header = HSA_PACKET_TYPE_INVALID;
	hsa_signal_create(-1, 0, NULL, &ring->doorbell_signal);
	signal_make_doorbell(ring->doorbell_signal);
	queue->thread = device_start_thread(run_packets, queue);
	*handle = ring;
	return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_queue_destroy(hsa_queue_t *handle)
{
	struct queue *queue = queue_of(handle);

	queue->is_closing = true;
	hsa_signal_add_relaxed(handle->doorbell_signal, 1); /* wakes it, and is no submission */
	pthread_join(queue->thread, NULL);
	hsa_signal_destroy(handle->doorbell_signal);
	munmap(queue, queue_bytes(handle->size));
	return HSA_STATUS_SUCCESS;
}

uint64_t hsa_queue_add_write_index_screlease(const hsa_queue_t *handle, uint64_t count)
{
	return atomic_fetch_add(&queue_of(handle)->write_index, count);
}

uint64_t hsa_queue_load_write_index_relaxed(const hsa_queue_t *handle)
{
	return queue_of(handle)->write_index;
}

uint64_t hsa_queue_load_read_index_relaxed(const hsa_queue_t *handle)
{
	return queue_of(handle)->read_index;
}

uint64_t hsa_queue_load_read_index_scacquire(const hsa_queue_t *handle)
{
	return queue_of(handle)->read_index;
}

hsa_status_t hsa_amd_queue_set_priority(hsa_queue_t *handle, hsa_amd_queue_priority_t priority)
{
	return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_profiling_set_profiler_enabled(hsa_queue_t *handle, int enable)
{
	return HSA_STATUS_SUCCESS;
}
