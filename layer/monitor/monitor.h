/* The layer's own thread. It samples memory, runs the rules, prints warnings, and writes the record
 * and the report. It makes no OpenCL call and blocks all signals, and everything in this folder is
 * its alone. Any thread may call what is declared here, holding no lock. */
#pragma once

/* Begins the measuring, unless that has been done. */
void monitor_start(void);

/* For a thread that ends or begins to exit. Where the report could not safely come after the exit
 * handlers, it has it made now. */
void monitor_before_exit(void);

/* Has the report made, once, as the process ends. */
void monitor_finish(void);

/* The same for _exit, whose caller expects no delay, and may hold any lock. */
void monitor_finish_at_once(void);
