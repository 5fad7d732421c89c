/* Answers the processes of a run that ask what they hold of their cards; see profile/gauge.h. */
#pragma once

/* Starts a thread that sleeps until one asks, and lasts as long as the command. */
void gauges_serve(int channel);
