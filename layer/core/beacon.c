#include "core/beacon.h"

#include "base/pid_space.h"
#include "os/clock.h"
#include "os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Within what a thread of the program waits for a review. */
#define LINES_PATIENCE_NS (400 * MILLISECOND_NS)

static struct beacon unshared;
struct beacon *_Atomic beacon = &unshared;

static struct channel_head *head;
static struct channel_head *lasting_head; /* the first mapping is given up for the slot */
static uint64_t slot_number;
static uint64_t channel_bytes;
static struct beacon *slot;

/* The link goes through /proc. Among other process ids it may lead to any file at all. */
void beacon_open(const char *folder)
{
	char link[PATH_MAX + sizeof CHANNEL_LINK];
	struct stat status;

	snprintf(link, sizeof link, "%s/" CHANNEL_LINK, folder);
	if (stat(link, &status) != 0 || !S_ISREG(status.st_mode) ||
	    (uint64_t)status.st_size < channel_slot_offset(1))
		return;

	int descriptor = file_open(link, O_RDWR);

	if (descriptor < 0)
		return;

	struct channel_head *page =
		mmap(NULL, CHANNEL_PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);

	bool is_ours = page != MAP_FAILED && page->signature == channel_signature(folder);

	if (is_ours)
		lasting_head =
			mmap(NULL, sizeof *head, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
	else if (page != MAP_FAILED)
		munmap(page, CHANNEL_PAGE_BYTES);
	file_close(descriptor);
	if (!is_ours || lasting_head == MAP_FAILED)
		return;
	madvise(page, CHANNEL_PAGE_BYTES, MADV_DONTDUMP);
	channel_bytes = (uint64_t)status.st_size;
	head = page;
}

/* Growing the head's mapping reaches a slot with no descriptor, so a worker that was forked and has
 * given up its rights still gets its own. What is not in use stays closed, or mlockall would fill
 * it with pages. */
static struct beacon *map_slot(void)
{
	uint64_t offset = channel_slot_offset(slot_number = head->slots_given++);

	if (offset + CHANNEL_SLOT_BYTES > channel_bytes ||
	    mprotect(head, CHANNEL_PAGE_BYTES, PROT_NONE) != 0)
		return NULL;

	char *start = mremap(head, CHANNEL_PAGE_BYTES, offset + CHANNEL_SLOT_BYTES, MREMAP_MAYMOVE);

	if (start == MAP_FAILED)
		return NULL;
	munmap(start, offset);

	void *own = start + offset;

	return mprotect(own, sizeof *slot, PROT_READ | PROT_WRITE) == 0 ? own : NULL;
}

void beacon_take(void)
{
	int saved = errno;

	slot = head ? map_slot() : NULL;
	if (slot) {
		slot->started_unix_ms = clock_started_unix_ms();
		slot->gauges.pid_namespace = pid_namespace();
		slot->pid = (uint64_t)getpid();
		beacon = slot;
	}
	errno = saved;
}

bool beacon_keep_record(const char *path, const char *json, size_t length)
{
	if (!slot || length > CHANNEL_COPY_BYTES)
		return false;

	uint64_t kept = 2 * length + (slot->kept + 1) % 2;
	char *copy = (char *)slot + channel_copy_offset(kept);

	if (mprotect(copy, length, PROT_READ | PROT_WRITE) != 0)
		return false;
	memcpy(copy, json, length);
	if (!slot->path[0])
		snprintf(slot->path, sizeof slot->path, "%s", path);
	slot->kept = kept;
	return true;
}

bool beacon_is_shared(void)
{
	return beacon != &unshared;
}

bool beacon_ask(enum question question, uint64_t deadline_ns)
{
	atomic_uint *answered = &slot->answered[question];
	unsigned before = slot->asked[question];

	if (*answered != before)
		return false;
	slot->asked[question]++;
	lasting_head->asking[slot_number / 64] |= UINT64_C(1) << slot_number % 64;
	lasting_head->bell++;
	clock_wake_shared(&lasting_head->bell);
	while (*answered == before && clock_now_ns() < deadline_ns)
		clock_wait_shared(answered, before, excess(deadline_ns, clock_now_ns()));
	return *answered != before;
}

bool beacon_word_finding(struct strbuf *text, const struct strbuf *json, bool has_colour,
                         bool is_verbose)
{
	if (!slot || json->failed || json->length > CHANNEL_LETTER_BYTES ||
	    slot->asked[QUESTION_LINES] != slot->answered[QUESTION_LINES])
		return false;

	char *letter = (char *)slot + CHANNEL_PAGE_BYTES;

	if (mprotect(letter, CHANNEL_LETTER_BYTES, PROT_READ | PROT_WRITE) != 0)
		return false;
	memcpy(letter, json->data, json->length);
	slot->letter_bytes = json->length;
	slot->has_colour = has_colour;
	slot->is_verbose = is_verbose;
	if (!beacon_ask(QUESTION_LINES, clock_now_ns() + LINES_PATIENCE_NS) || !slot->letter_bytes)
		return false;
	strbuf_append(text, letter, min_u64(slot->letter_bytes, CHANNEL_LETTER_BYTES));
	return true;
}
