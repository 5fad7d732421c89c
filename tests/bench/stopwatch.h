/* Times a workload's steady loop, and prints what runner.py reads. Main thread only. */
#pragma once

void stopwatch_start(void);
void stopwatch_stop(void);
