#include "cli/gauge/server.h"

#include "base/pid_space.h"
#include "cli/gauge/sources.h"
#include "profile/channel.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The kernel's PROC_PID_INIT_INO. */
#define OUTERMOST_NAMESPACE 0xeffffffc

static int descriptor;

static struct gauge_reading read_card(const struct beacon *beacon, const struct card_identity *card)
{
	uint64_t namespace = pid_namespace();
	/* Where the process has other ids than ours, its id names some other process here. */
	pid_t pid = beacon->gauges.pid_namespace == namespace ? (pid_t)beacon->pid : -1;
	struct gauge_reading reading =
		card->source == GAUGE_NVML
			? nvml_read(card, pid, namespace == OUTERMOST_NAMESPACE)
			: drm_read("", card, pid, namespace == OUTERMOST_NAMESPACE);

	if (pid < 0)
		reading.answer = GAUGE_OTHER_IDS;
	return reading;
}

static void answer(uint64_t slot)
{
	struct beacon *beacon = mmap(NULL, sizeof *beacon, PROT_READ | PROT_WRITE, MAP_SHARED,
	                             descriptor, (off_t)channel_slot_offset(slot));

	if (beacon == MAP_FAILED)
		return;

	struct gauges *gauges = &beacon->gauges;
	unsigned asked = gauges->asked;

	for (size_t i = 0; i < GAUGES_MAX; i++)
		if (gauges->cards[i].source)
			gauges->readings[i] = read_card(beacon, &gauges->cards[i]);
	gauges->answered = asked;
	syscall(SYS_futex, &gauges->answered, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
	munmap(beacon, sizeof *beacon);
}

static void *serve(void *shared)
{
	struct channel_head *head = shared;

	for (unsigned rung = 0;;) {
		syscall(SYS_futex, &head->bell, FUTEX_WAIT, rung, NULL, NULL, 0);
		rung = head->bell;
		for (uint64_t word = 0; 64 * word < min_u64(head->slots_given, CHANNEL_SLOTS);
		     word++)
			for (uint64_t slots = atomic_exchange(&head->asking[word], 0); slots;
			     slots &= slots - 1)
				answer(64 * word + (uint64_t)__builtin_ctzll(slots));
	}
	return NULL;
}

void gauges_serve(int channel)
{
	struct channel_head *head =
		lseek(channel, 0, SEEK_END) >= (off_t)channel_slot_offset(1)
			? mmap(NULL, sizeof *head, PROT_READ | PROT_WRITE, MAP_SHARED, channel, 0)
			: MAP_FAILED;
	pthread_t thread;
	sigset_t all;
	sigset_t before;

	if (head == MAP_FAILED)
		return;
	descriptor = fcntl(channel, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	if (pthread_create(&thread, NULL, serve, head) == 0)
		pthread_detach(thread);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}
