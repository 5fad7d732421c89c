#include "monitor/remainder.h"

#include "object/gauge.h"

/* The least certain first. Requested bytes are never cut. */
static const enum cause estimates[] = { OWNER_PINNED, OWNER_CONTEXT, OWNER_QUEUE,
	                                OWNER_HOLES,  OWNER_STACK,   OWNER_PADDING };

static bool is_measured[DEVICES_COUNTED];

static uint64_t *bytes_of(struct census_row *row, bool at_peak)
{
	return at_peak ? &row->at_peak.bytes : &row->now.bytes;
}

/* Of all causes, for OWNER_CAUSES. */
static uint64_t sum_of_cause(const struct census *census, size_t device, bool at_peak,
                             enum cause cause)
{
	uint64_t bytes = 0;

	for (struct census_row *row = census->rows; row < END_OF(census->rows, census->count);
	     row++)
		if (row->place == &placements[device].placed &&
		    (cause == OWNER_CAUSES || row->cause == cause))
			bytes += *bytes_of(row, at_peak);
	return bytes;
}

static void cut(struct census *census, size_t device, bool at_peak, uint64_t bytes)
{
	for (size_t i = 0; bytes && i < ARRAY_LENGTH(estimates); i++) {
		for (struct census_row *row = census->rows;
		     row < END_OF(census->rows, census->count); row++) {
			uint64_t part = row->place == &placements[device].placed &&
			                                row->cause == estimates[i]
			                        ? min_u64(bytes, *bytes_of(row, at_peak))
			                        : 0;

			*bytes_of(row, at_peak) -= part;
			bytes -= part;
		}
	}
}

/* Gives false, and changes nothing, if even the requested bytes are more than that. */
static bool bring_to(struct census *census, size_t device, bool at_peak, uint64_t total_bytes)
{
	uint64_t owned_bytes = sum_of_cause(census, device, at_peak, OWNER_CAUSES);
	uint64_t estimated_bytes = 0;

	for (size_t i = 0; owned_bytes > total_bytes && i < ARRAY_LENGTH(estimates); i++)
		estimated_bytes += sum_of_cause(census, device, at_peak, estimates[i]);
	if (owned_bytes - estimated_bytes > total_bytes)
		return false;
	cut(census, device, at_peak, excess(owned_bytes, total_bytes));
	for (struct census_row *row = census->rows; row < END_OF(census->rows, census->count);
	     row++)
		if (row->place == &placements[device].placed && row->key.cause == OWNER_DRIVER &&
		    !row->key.site)
			*bytes_of(row, at_peak) += excess(total_bytes, owned_bytes);
	return true;
}

static uint64_t with_surplus(uint64_t bytes, int64_t surplus_bytes)
{
	return surplus_bytes < 0 ? excess(bytes, (uint64_t)-surplus_bytes)
	                         : bytes + (uint64_t)surplus_bytes;
}

void remainder_settle(struct census *census)
{
	for (uint32_t devices = gauged_devices; devices; devices &= devices - 1) {
		size_t device = (size_t)__builtin_ctz(devices);
		struct gauged gauged = gauge_of(device);
		uint64_t peak_bytes =
			max_u64(gauged.peak_bytes,
		                with_surplus(sum_of_cause(census, device, true, OWNER_CAUSES),
		                             gauged.peak_surplus_bytes));
		uint64_t bytes = with_surplus(sum_of_cause(census, device, false, OWNER_CAUSES),
		                              gauged.surplus_bytes);

		is_measured[device] = gauged.is_read && bring_to(census, device, true, peak_bytes);
		if (is_measured[device] &&
		    !bring_to(census, device, false, min_u64(bytes, peak_bytes)))
			bring_to(census, device, false, peak_bytes);
	}
}

void remainder_describe(struct profile_device *out, size_t device)
{
	static const char *const troubles[GAUGE_ANSWERS] = {
		[GAUGE_UNASKED] = "`clqmem run` gave no reading in time",
		[GAUGE_UNLISTED] = "the system does not list this process on the card",
		[GAUGE_NO_LIBRARY] = "NVML (libnvidia-ml.so.1) is absent, or too old",
		[GAUGE_REFUSED] = "the system would not tell this process's share",
		[GAUGE_OTHER_IDS] = "the system lists other process ids than this container's",
	};
	const struct device *card = device_at(device);
	struct gauged gauged = gauge_of(device);

	out->basis = is_measured[device]                          ? DEVICE_MEASURED
	             : card->has_own_memory && card->driver->card ? DEVICE_MODELLED
	                                                          : DEVICE_REQUESTED;
	out->measured_bytes = gauged.peak_bytes;
	out->lacks_context = out->basis == DEVICE_MODELLED && !card->context_bytes;
	if (is_measured[device] || !card->has_own_memory)
		return;
	out->unmeasured = gauged.is_read ? "the system counts less than the buffers asked for, so "
	                                   "some were not on the card"
	                  : gauged_devices & card->bit ? troubles[gauged.trouble]
	                  : card->identity.source
	                          ? "only `clqmem run`, on the same machine, can measure it"
	                          : "its driver does not say which card it is";
}
