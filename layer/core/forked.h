/* A child that is forked after the first context has the driver's state and none of its threads.
 * If it calls OpenCL it warns at once, since it may hang, and tells its parent for the record. */
#pragma once

#include "os/atomic.h"

/* On a page that the parent and its children share. */
struct forked_children {
	_Atomic uint64_t count;
	_Atomic uint64_t latest_pid;
	_Atomic uint64_t site; /* the id of that of the fork */
};

/* NULL until the process has forked. */
extern struct forked_children *_Atomic forked_children;

/* The two sides of a fork, once the layer has started. */
void forked_prepare(uint64_t site);
void forked_in_child(void);

/* For a call that makes, enqueues or waits, and finds the layer off. */
void forked_note_call(void);
