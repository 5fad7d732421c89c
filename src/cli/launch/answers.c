#include "cli/launch/answers.h"

#include "base/pid_space.h"
#include "cli/gauge/sources.h"
#include "cli/record/load.h"
#include "cli/symbols/kernel_names.h"
#include "cli/symbols/lines.h"
#include "profile/channel.h"
#include "text/text.h"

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
static pthread_mutex_t lines_lock = PTHREAD_MUTEX_INITIALIZER;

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

static void read_gauges(struct beacon *beacon)
{
	for (size_t i = 0; i < GAUGES_MAX; i++)
		if (beacon->gauges.cards[i].source)
			beacon->gauges.readings[i] = read_card(beacon, &beacon->gauges.cards[i]);
}

static void word_letter(struct beacon *beacon)
{
	char *letter = (char *)beacon + CHANNEL_PAGE_BYTES;
	size_t length = min_u64(beacon->letter_bytes, CHANNEL_LETTER_BYTES);
	struct record record = { 0 };
	struct strbuf text = { 0 };

	beacon->letter_bytes = 0;
	if (pthread_mutex_trylock(&lines_lock) != 0)
		return;
	if (record_parse(&record, letter, length) && record.profile.finding_count == 1) {
		lines_add(&(struct record_set){ &record, 1 });
		kernel_names_demangle(&(struct record_set){ &record, 1 });
		text_finding(&text, "clqmem: ", record.profile.findings,
		             &(struct text_style){ beacon->has_colour,
		                                   .is_verbose = beacon->is_verbose });
	}
	pthread_mutex_unlock(&lines_lock);
	if (!text.failed && text.length <= CHANNEL_LETTER_BYTES) {
		memcpy(letter, strbuf_text(&text), text.length);
		beacon->letter_bytes = text.length;
	}
	strbuf_release(&text);
	record_release(&record);
}

static void answer(uint64_t slot)
{
	static void (*const answerers[QUESTIONS])(struct beacon *) = {
		[QUESTION_GAUGES] = read_gauges, [QUESTION_LINES] = word_letter
	};
	size_t bytes = CHANNEL_PAGE_BYTES + CHANNEL_LETTER_BYTES;
	struct beacon *beacon = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor,
	                             (off_t)channel_slot_offset(slot));

	if (beacon == MAP_FAILED)
		return;
	for (size_t i = 0; i < QUESTIONS; i++) {
		unsigned asked = beacon->asked[i];

		if (asked == beacon->answered[i])
			continue;
		answerers[i](beacon);
		beacon->answered[i] = asked;
		syscall(SYS_futex, &beacon->answered[i], FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
	}
	munmap(beacon, bytes);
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

void answers_stop_lines(void)
{
	pthread_mutex_lock(&lines_lock);
}

void answers_start(int channel)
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
