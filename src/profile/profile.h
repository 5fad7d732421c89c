/* A profile is everything known about one process at one moment, as plain data. The layer fills
 * it, rules read it and add findings, and a record is one written as JSON. All that it points to
 * lives in an arena or outlives it. Any string may be NULL, and may hold any bytes. Times count
 * from the layer's start. docs/record.md describes each field for those who read records. */
#pragma once

#include "profile/history.h"
#include "profile/kernels.h"
#include "profile/owners.h"

#define PROFILE_FORMAT "clqmem"
#define PROFILE_VERSION 1

enum depth_basis {
	DEPTH_EXACT,
	DEPTH_SAMPLED,
	DEPTH_UPPER_BOUND,
};

enum bytes_basis {
	BYTES_MEASURED,
	BYTES_ESTIMATE,
};

/* Whether the driver runs commands that were never flushed. */
enum submission {
	SUBMISSION_UNKNOWN,
	SUBMISSION_EAGER,
	SUBMISSION_ON_FLUSH,
};

enum severity {
	SEVERITY_NOTE,
	SEVERITY_WARNING,
};

enum object_kind {
	OBJECT_EVENT,
	OBJECT_BUFFER,
	OBJECT_KERNEL,
	OBJECT_QUEUE,
	OBJECT_PROGRAM,
	OBJECT_CONTEXT,
	OBJECT_SAMPLER,
	OBJECT_SVM, /* and USM */
	OBJECT_COMMAND_BUFFER,
	OBJECT_SEMAPHORE,
	OBJECT_KINDS,
};

struct profile_process {
	uint64_t pid;
	const char *command;
	const char *host;
	const char *pid_space; /* see base/pid_space.h */
	int64_t rank;
	uint64_t started_unix_ms;
	uint64_t elapsed_ns;
	uint64_t first_rss_bytes; /* at the first sample */
	uint64_t peak_rss_bytes;
	int64_t available_bytes;  /* what the process could still take */
	const char *available_in; /* "the machine" or "its cgroup" */
	const char *phase;
	uint64_t create_blocked_ns; /* like the next, a lower bound */
	uint64_t release_blocked_ns;
	bool python;
	bool python_unread; /* its version's frames are not known, so sites have only native ones */
	bool pyopencl;      /* it was in the stack of some call */
};

struct profile_settings {
	uint64_t warn_commands;
	uint64_t warn_bytes;
	uint64_t limit_bytes;  /* 0 for none */
	uint64_t device_bytes; /* that each device pretends to have; 0 for its own */
	bool heap;
	bool kernels;
	bool timing;
};

/* Host memory by cause. The first six are allocated, and need not be resident. */
struct profile_memory {
	uint64_t time_ns;
	uint64_t command_bytes; /* of pending commands */
	uint64_t pinned_bytes;
	uint64_t buffer_bytes; /* of live buffers */
	uint64_t object_bytes; /* of live events and other objects */
	uint64_t compile_bytes;
	uint64_t driver_bytes; /* whatever else the driver has */
	uint64_t freed_bytes;  /* freed, and kept by the allocator; an upper bound */
	uint64_t file_bytes;   /* resident pages of libraries and other files */
	uint64_t clqmem_bytes;
	uint64_t rest_bytes;         /* resident, less all the above; a lower bound */
	uint64_t unattributed_bytes; /* how much the rest has grown since the first context */
	uint64_t rss_bytes;
	uint64_t device_bytes; /* buffers in a device's own memory; no part of the others */
	bool freed_unknown;    /* freed_bytes may as well be in use: malloc was not asked */
};

struct profile_command_type {
	const char *name;
	uint64_t commands;
	int64_t bytes_per_command; /* unknown where each one blocked, so none was ever pending */
};

enum direction {
	DIRECTION_NONE,
	DIRECTION_READ,
	DIRECTION_WRITE,
	DIRECTION_MAP,
};

/* The transfers of one line. */
struct profile_transfer {
	struct profile_site site;
	enum direction direction;
	uint64_t count;
	uint64_t bytes;
	uint64_t blocking;
	uint64_t blocked_ns;
	uint64_t alone; /* of the blocking ones: those that had no other command to wait for */
	uint64_t alone_bytes;
	uint64_t alone_ns;
	uint64_t unpinned_bytes; /* between a card and host memory that OpenCL did not lock */
};

/* The launches of one kernel in a batch. */
struct profile_share {
	uint64_t kernel; /* an index into the profile's kernels */
	uint64_t launches;
};

/* The commands that a queue has been given since it was last seen empty. */
struct profile_batch {
	uint64_t serial; /* differs from batch to batch */
	uint64_t commands;
	uint64_t pending;       /* the likely depth, also where `depth` is only a bound */
	uint64_t pending_bytes; /* the part of held memory that is theirs */
	uint64_t pinned_buffers;
	uint64_t pinned_host_bytes;
	uint64_t awaited_buffers; /* of those: still the program's, for callbacks to release */
	bool pins_grow;           /* some were made while others were pinned already */
	uint64_t growth_bytes_per_s;
	uint64_t taken_bytes_per_s; /* the part of that which becomes resident */
	uint64_t unexplained_bytes; /* growth of the process beside them that no hook saw */
	uint64_t blocked;           /* commands behind a user event that is not set */
	uint64_t blocked_wait_ns;   /* how long a wait has been stuck behind it */
	uint64_t polls;             /* status queries of unflushed commands that stay queued */
	uint64_t polled_ns;
	struct profile_share *shares;
	size_t share_count;
	struct profile_site *sites; /* told apart by their ROLE_ */
	size_t site_count;
};

#define ROLE_ENQUEUED "enqueued at"
#define ROLE_MADE "made at"
#define ROLE_GATE "event made at"
#define ROLE_STUCK "stuck at"
#define ROLE_CANCELLED "failed event"
#define ROLE_POLLED "polled at"
#define ROLE_MAPPED "mapped at"
#define ROLE_RETAINED "retained at"
#define ROLE_KEPT "keeps alive"
#define ROLE_KEEPER "kept by"
#define ROLE_HOLDER "held by"
#define ROLE_ALLOCATED "allocated at"

struct profile_queue {
	uint64_t id; /* from 1, in order of creation */
	const char *name;
	const char *device;
	const char *platform;
	uint64_t folded; /* how many queues this row stands for, where more than one; else 0 */
	bool out_of_order;
	bool released;
	enum submission submission;
	bool throttles; /* the driver is known to block an enqueue once the device is behind */
	uint64_t commands;
	uint64_t flushes;
	uint64_t waits;
	uint64_t depth;
	uint64_t unflushed;
	uint64_t held_bytes;
	uint64_t pinned_bytes;
	uint64_t peak_depth;
	uint64_t peak_depth_bound;
	uint64_t peak_unflushed;
	uint64_t peak_held_bytes;
	uint64_t peak_pinned_bytes;
	/* From the node of a device that has memory of its own; no part of held memory. */
	uint64_t mapped_bytes;
	uint64_t peak_mapped_bytes;
	uint64_t bytes_per_command;
	enum depth_basis depth_basis;
	enum bytes_basis bytes_basis;
	bool bytes_incomplete;      /* the driver is known to take more than was seen */
	uint64_t checkpoint_stride; /* the longest that was used */
	uint64_t wait_ns;
	uint64_t wait_cpu_ns;
	bool wait_cpu_sampled;
	uint64_t enqueue_blocked_ns;    /* a lower bound */
	uint64_t enqueue_blocked_depth; /* the mean over that time */
	uint64_t limit_waits;
	uint64_t limit_wait_ns;
	uint64_t limit_stalls;
	int64_t busy_ns; /* with CLQMEM_TIMING */
	struct profile_batch batch;
};

/* The objects of one kind from one call site. The site has the live ones, and all the memory that
 * they explain. */
struct profile_pile {
	struct profile_site site;
	enum cause cause;
	uint64_t reused; /* of the live ones: used again long after they were made, as a pool's are
	                  */
	uint64_t device_bytes;     /* the part of their memory that is a device's own */
	struct profile_site *kept; /* released objects that they keep alive */
	size_t kept_count;
	struct profile_site
		retained; /* where most of them were retained; its id is 0 for nowhere */
	bool in_library;  /* a library's code made them, and may hold them without the program's
	                     knowing */
	bool use_unseen;  /* kernels may reach them by pointers that no command shows */
	/* Where they pile up with the contexts that they are made in: those contexts' site, and
	 * number. */
	uint64_t context_site;
	uint64_t contexts;
	/* Of contexts: what such piles hold, and the largest of them. */
	uint64_t content_bytes;
	uint64_t peak_content_bytes;
	struct profile_site *contents;
	size_t content_count;
	/* The rest is of all that were made. */
	uint64_t created;
	uint64_t ever_reused;
	uint64_t cached;           /* the first from their source, as a cache's entries are */
	uint64_t created_bytes;    /* it and the next three are of storage */
	uint64_t repeats;          /* made in one of the few sizes before it */
	uint64_t handling_ns;      /* in the calls that made and released those; an estimate */
	uint64_t handling_span_ns; /* from the first of those calls to the last */
	uint64_t amid_work;        /* made with a kernel launch since the one before */
	uint64_t amid_waits;
	uint64_t amid_reads;
	uint64_t bursts; /* in which most were released, and after which more were made */
	uint64_t peak_count;
	uint64_t peak_bytes;
	uint64_t created_at_peak;
	uint64_t launches_at_first; /* the process's work by then, like the next */
	uint64_t launches_at_peak;
	uint64_t growing_ns; /* from the first to the peak */
};

/* The program's handles of one kind. */
struct profile_objects {
	uint64_t created;
	uint64_t live;
	uint64_t peak_live;       /* a lower bound, where the next is higher */
	uint64_t peak_live_bound; /* there were never more */
	uint64_t live_bytes; /* buffers' sizes; for the others, host memory taken at creation */
	struct profile_pile *piles;
	size_t pile_count;
	struct profile_pile *emptied; /* large ones, of which none is left */
	size_t emptied_count;
};

/* What live events keep alive. */
struct profile_events {
	uint64_t finished;          /* a lower bound */
	uint64_t command_bytes;     /* of finished commands that the driver still has */
	uint64_t buffer_bytes;      /* of released buffers that no pending command explains */
	uint64_t host_ranges;       /* distinct, of their transfers */
	uint64_t host_range_bytes;  /* in those ranges */
	uint64_t host_growth_bytes; /* of the process, while those ranges piled up */
	uint64_t queue;             /* of the latest one that was sampled */
};

struct profile_mappings {
	uint64_t open;
	uint64_t open_bytes;
	uint64_t repeated_bytes; /* mapped again while still mapped */
	uint64_t released;       /* buffers that were released while mapped */
	uint64_t released_bytes;
	uint64_t queue; /* of the latest map */
	struct profile_site *sites;
	size_t site_count;
};

/* How the driver's memory has risen since the program last had more handles than before. */
struct profile_growth {
	uint64_t driver_bytes;
	uint64_t rss_bytes;
	uint64_t steps; /* samples that set a new high */
	uint64_t largest_step_bytes;
	uint64_t commands;
	uint64_t duration_ns;
};

/* How the process has grown, amid its OpenCL work, in memory that is not the drivers'. */
struct profile_outside {
	uint64_t bytes;
	int64_t heap_bytes;  /* the part of that by which malloc's heaps have grown, if known */
	uint64_t late_bytes; /* the part that came with the later half of the commands */
	uint64_t threads;    /* how many more it has */
	uint64_t steps;
	uint64_t largest_step_bytes;
	uint64_t commands;
	uint64_t duration_ns;
};

/* Children that were forked after the first context, and called OpenCL. */
struct profile_forks {
	uint64_t latest_pid;
	struct profile_site site; /* its count is theirs */
};

/* The highest that a queue's figures have been since the point before. */
struct profile_level {
	uint64_t queue;
	uint64_t depth;
	uint64_t unflushed;
	uint64_t held_bytes;
};

struct profile_point {
	struct profile_memory memory;
	struct profile_level *levels; /* the busiest queues; one that is absent was idle */
	size_t level_count;
	uint64_t tick;       /* of the history */
	uint64_t host_bytes; /* of all owners there but the compiler */
	struct profile_place_bytes *devices;
	size_t device_count;
	struct profile_owner_bytes *owners; /* the largest of each place */
	size_t owner_count;
};

struct profile_phase {
	const char *name;
	uint64_t entered;
	uint64_t duration_ns;
	uint64_t commands;
	uint64_t peak_held_bytes;
	uint64_t peak_rss_bytes;
};

/* Where a phase began. */
struct profile_phase_start {
	const char *name;
	uint64_t time_ns;
};

#define DETAIL_GROWTH "growth"

struct profile_detail {
	const char *label;
	const char *text;
};

struct profile_finding {
	const char *kind;
	enum severity severity;
	uint64_t queue; /* 0 where it is about no one queue */
	const char
		*subject; /* tells findings of one kind apart, where neither queue nor site does */
	const char *message;
	const char *fix;
	uint64_t figure; /* how bad it is, in a unit that is the same within a kind */
	uint64_t bytes;
	uint64_t batch;    /* the serial of the batch that it explains, or 0 */
	bool provisional;  /* a warning that sinks to a note if its cause turns out harmless */
	bool is_quiet;     /* it is left to the report; no record has this */
	uint64_t episodes; /* how often it has arisen anew as a warning */
	uint64_t time_ns;  /* when it first arose */
	const char *phase;
	struct profile_detail *details;
	size_t detail_count;
	struct profile_site *sites;
	size_t site_count;
};

enum end_kind {
	END_UNKNOWN,
	END_ENDED, /* in a way that nobody saw */
	END_EXITED,
	END_KILLED,
};

/* What is known of a process beyond a record that is not complete. */
struct profile_end {
	enum end_kind how;
	uint64_t commands; /* a lower bound, of its whole life */
	bool has_all_commands;
};

struct profile {
	const char *format;
	uint64_t version;
	bool complete;
	struct profile_end end;
	struct profile_process process;
	struct profile_settings settings;
	struct profile_finding *findings;
	size_t finding_count;
	bool has_owners;
	struct profile_host host;
	struct profile_device *devices;
	size_t device_count;
	struct profile_owner *owners;
	size_t owner_count;
	struct profile_queue *queues;
	size_t queue_count;
	struct profile_kernel *kernels;
	size_t kernel_count;
	struct profile_refusal *refusals;
	size_t refusal_count;
	uint64_t unlisted_refusals; /* for which that list had no room */
	struct profile_failed_build *failed_builds;
	size_t failed_build_count;
	uint64_t unlisted_failed_builds;
	struct profile_command_type *command_types;
	size_t command_type_count;
	struct profile_site *sites; /* where commands were enqueued, over the whole run */
	size_t site_count;
	struct profile_transfer *transfers;
	size_t transfer_count;
	struct profile_objects objects[OBJECT_KINDS];
	struct profile_events events;
	struct profile_mappings mappings;
	struct profile_growth growth;
	struct profile_outside outside;
	struct profile_forks forks;
	uint64_t launches;
	uint64_t work;                /* as piles count it: launches, and runs of command buffers */
	struct profile_memory memory; /* now */
	struct profile_memory peak_memory; /* at the highest sample */
	struct profile_phase *phases;
	size_t phase_count;
	struct profile_phase_start *marks;
	size_t mark_count;
	struct profile_point *timeline;
	size_t point_count;
	struct profile_timing timing;
	struct profile_history history;
	struct profile_replay
		*replays; /* one for each device; NULL until the history is analysed */
	size_t replay_count;
	struct profile_saving *savings; /* in order; NULL like `replays` */
	size_t saving_count;
};
