/* How a card's driver rounds storage up, and packs the small into blocks that it frees only when
 * they are empty. The caller has the lock of owners. */
#pragma once

#include "object/card.h"

struct piece;

/* What an image takes before it is packed, as NVIDIA's driver lays it out. A size is 0 for a
 * dimension that the image lacks. */
uint64_t packing_image_bytes(uint64_t row_bytes, uint64_t height, uint64_t depth, uint64_t layers);

/* Before the storage's own `bytes` are added to the device. It is laid out in `laid_bytes`, and
 * `is_alone` if it shares no block. Its piece joins the list `pieces`. */
void packing_place(struct piece **pieces, struct seat *seat, uint64_t bytes, uint64_t laid_bytes,
                   bool is_alone, const struct site *site);

/* After they have been taken out. */
void packing_free(struct piece *pieces);
