/* Answers what the processes of a run ask through their beacons: what they hold of their cards, and
 * how a warning reads with its source lines. */
#pragma once

/* Starts a thread that sleeps until one asks, and lasts as long as the command. */
void answers_start(int channel);

/* Takes the debug information back for the main thread. Later warnings go without lines. */
void answers_stop_lines(void);
