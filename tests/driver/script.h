/* The scripted driver is an ICD that does what the environment tells it to. It compiles nothing:
 * any kernel adds 1 to the first word of its first buffer. Data moves during the enqueue call.
 * It has buffers, SVM, command buffers and Intel's USM, and no images, samplers or pipes.
 *
 *   SCRIPTED_PLATFORM      the platform's name
 *   SCRIPTED_DEVICES       how many devices it has: 1 (the default) or 2
 *   SCRIPTED_SUBMIT        when a command reaches the device:
 *       flush              at a flush, explicit or implicit (the default)
 *       query              also when its status is queried or it is given a callback
 *       eager              at once
 *   SCRIPTED_DEVICE        when the device completes it:
 *       instant            at once, in the caller's thread (the default)
 *       stalled            only when a wait needs it, or in clScriptedAdvance
 *       paced              on the device's own thread, after SCRIPTED_COMMAND_US (100)
 *   SCRIPTED_SPIN          1 makes waits burn CPU time
 *   SCRIPTED_BYTES         resident host memory that each command holds until it completes (512)
 *   SCRIPTED_ALLOCATOR     where that comes from:
 *       malloc, mmap       in the enqueue call (malloc is the default)
 *       thread             malloc, on a thread of the driver's
 *       private            a pool that is filled by raw system calls, which no hook sees
 *   SCRIPTED_EVENT_BYTES   more, from malloc, for a command whose event is asked for (0)
 *   SCRIPTED_LEAK          bytes from malloc that each command never gives back
 *   SCRIPTED_CHUNK_EVERY   every Nth command also takes SCRIPTED_CHUNK_BYTES from malloc, for good;
 *                          with SCRIPTED_CHUNK_PASSES=1, only for the length of the call
 *   SCRIPTED_FAIL_EVERY    every Nth command ends in an error, as do those that wait for it
 *   SCRIPTED_REFUSE_EVERY  every Nth enqueue call is refused
 *   SCRIPTED_BUFFERS       where buffers are stored:
 *       host               malloc, at creation (the default)
 *       lazy               malloc, at first use
 *       device             out of any hook's sight, and the device says it is a discrete GPU
 *   SCRIPTED_STAGES        1 keeps a host copy of a buffer's first contents until it is used
 *   SCRIPTED_CARD          makes the device an NVIDIA card, whose memory can run out; see card.h
 *   SCRIPTED_AT_EXIT       what a thread of the driver's does as the program exits; the driver's
 *                          exit handler then prints whether it has ended:
 *       rests              nothing, and nothing is printed (the default)
 *       compiles           allocates for a while; or with compiles-for-ever, without end
 *       computes           runs without end, and allocates nothing
 *   SCRIPTED_TRUTH         1 prints the totals of scripted.h at exit, as true_NAME=VALUE lines
 *
 * The driver's own records come from the private pool, so hooks see only the bytes named here.
 * This module owns the settings: read once, and then by any thread. */
#pragma once

#include "base/util.h"

enum script_submit {
	SUBMIT_FLUSH,
	SUBMIT_QUERY,
	SUBMIT_EAGER
};
enum script_device {
	DEVICE_INSTANT,
	DEVICE_STALLED,
	DEVICE_PACED
};
enum script_allocator {
	BY_MALLOC,
	BY_MMAP,
	BY_THREAD,
	BY_PRIVATE
};
enum script_buffers {
	BUFFERS_HOST,
	BUFFERS_LAZY,
	BUFFERS_DEVICE
};
enum script_at_exit {
	EXIT_RESTS,
	EXIT_COMPILES,
	EXIT_COMPILES_FOR_EVER,
	EXIT_COMPUTES
};

struct script {
	const char *platform;
	enum script_submit submit;
	enum script_device device;
	enum script_allocator allocator;
	enum script_buffers buffers;
	enum script_at_exit at_exit;
	uint64_t devices;
	uint64_t command_us;
	uint64_t command_bytes;
	uint64_t event_bytes;
	uint64_t leak_bytes;
	uint64_t chunk_every;
	uint64_t chunk_bytes;
	uint64_t fail_every;
	uint64_t refuse_every;
	bool is_card;
	bool chunk_passes;
	bool spin;
	bool stages;
	bool print_truth;
};

extern struct script script;

void script_read(void);

/* A test that asks for what cannot be done must not pass by chance. */
_Noreturn void script_abort(const char *what, const char *problem);
