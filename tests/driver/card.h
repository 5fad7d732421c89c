/* With SCRIPTED_CARD, the memory of a simulated NVIDIA card. That names a folder, in which each
 * process has a link to the bytes that it holds; nvml/ reads them. Hold the driver's lock. */
#pragma once

#include "base/util.h"

#define CARD_BYTES (8 * GIB)
#define CARD_UNITS 132
/* A little more than the layer's model has, as a real driver takes. */
#define CARD_CONTEXT_BYTES (522 * MIB)

/* Gives false, and takes nothing, where the card is full. Without a card it gives true. */
bool card_take(uint64_t bytes);
void card_give(uint64_t bytes);

/* It packs nothing, so it is true to the real one only for buffers of over 1 MiB. */
static inline uint64_t card_buffer_bytes(uint64_t bytes)
{
	return bytes <= MIB ? 0 : (bytes + 2 * MIB - 1) / (2 * MIB) * 2 * MIB;
}

/* Calls `visit`, unless that is NULL, for each process of the folder. Gives their sum. */
uint64_t card_survey(void (*visit)(unsigned pid, uint64_t bytes, void *data), void *data);
