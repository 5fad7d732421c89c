/* What only a series of samples can show: memory that grows with depth where no hook saw it go to
 * a command, memory that the driver keeps, and growth beside the host ranges of live events. */
#pragma once

#include "monitor/sample.h"

/* Gives the deep queues an estimate of unseen bytes for each command; true if that changed. */
bool trends_estimate(const struct sample *sample);
void trends_follow(const struct sample *sample);

/* How much of `allocated_bytes` would become resident, going by the latest growth of the queues. */
uint64_t trends_taken_bytes(uint64_t allocated_bytes);

/* How much the process has grown out of sight since the queues were last shallow. */
uint64_t trends_unexplained_bytes(const struct sample *sample);
uint64_t trends_range_growth_bytes(const struct sample *sample);
struct profile_growth trends_driver_growth(void);

/* The most that a type of command, or a kernel's launch, costs on average. */
uint64_t trends_dearest_bytes(void);
