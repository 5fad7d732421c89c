/* The layer's own state: whether it is on, and where calls go next. Any thread. */
#pragma once

#include "base/util.h"

#include <CL/cl_icd.h>
#include <stdatomic.h>

/* The table below this layer. Written once, before any hook can run. */
extern struct _cl_icd_dispatch next;

extern atomic_bool layer_switch;
extern atomic_bool layer_measuring;

/* While it is off, hooks only forward, and take no lock. */
static inline bool layer_on(void)
{
	return atomic_load_explicit(&layer_switch, memory_order_relaxed);
}

/* Turns profiling off for good, with one line that gives `reason`. */
void layer_fail(const char *reason);
void layer_out_of_memory(void);

/* True for one caller after such a fault, and never in a forked child. */
bool layer_claim_clean_up(void);

/* Called as a context is made. True for the one caller that begins the measuring. */
bool layer_start(void);
bool layer_started(void);

/* Whether it has started and is still on. */
static inline bool layer_measures(void)
{
	return atomic_load_explicit(&layer_measuring, memory_order_relaxed);
}

/* Turns it off in silence. Gives whether it was on. */
bool layer_stop(void);
