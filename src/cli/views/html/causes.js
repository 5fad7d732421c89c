// The kinds of memory, and the breakdown at the peak. Allocated, resident and device memory are
// three different measures, so no chart or table adds one to another.

const ALLOCATED = pageData.causes.map(({ key, label, estimate }, index) => ({
	key, label: label[0].toUpperCase() + label.slice(1), colour: `c${index}`, sign: estimate ? ABOUT : "",
}));
const RESIDENT = { key: "rss_bytes", label: "Resident, whole process", colour: "ink" };
const UNATTRIBUTED = {
	key: "unattributed_bytes", label: "Unattributed growth", colour: "muted", sign: AT_LEAST,
};
const DEVICE = { key: "device_bytes", label: "Buffers on the device", colour: "c6" };
const RESIDENT_PARTS = [
	{ key: "file_bytes", label: "Libraries and other files" },
	{ key: "freed_bytes", label: "Freed, kept by the allocator", sign: AT_MOST },
	{ key: "clqmem_bytes", label: "clqmem itself", sign: AT_MOST },
	{ key: "rest_bytes", label: "The rest", sign: AT_LEAST },
	{ ...UNATTRIBUTED, label: "… of it, unattributed growth" },
];

function allocatedCauses(profile) {
	const sign = profile.queues.some(bytesSign) ? ABOUT : "";

	return ALLOCATED.map((cause) => (cause.key === "command_bytes" ? { ...cause, sign } : cause));
}

function residentParts(memory) {
	return RESIDENT_PARTS.map((part) => (part.key === "freed_bytes" && memory.freed_unknown
		? { ...part, label: "In the allocator, used or freed" } : part));
}

function breakdown(title, note, causes, memory, most) {
	return el("div.card.breakdown", el("h3", title), el("p.note", note),
		el("dl", causes.map((cause) => el(memory[cause.key] ? "div" : "div.zero",
			el("dt", cause.label),
			el("dd", meter(memory[cause.key] / most, cause.colour ?? "muted")),
			el("dd.number", memory[cause.key] > 0 && cause.sign, size(memory[cause.key]))))));
}

// Each measure has its own peak. It is taken from the chart's samples, so that the two agree.
function peakSection(profile) {
	const samples = profile.timeline.length > 1
		? profile.timeline.map((point) => point.memory) : [profile.peak_memory];
	const highest = (bytes) => samples.reduce((a, b) => (bytes(b) > bytes(a) ? b : a));
	const allocatedBytes = (memory) => total(ALLOCATED.map((cause) => memory[cause.key]));
	const allocated = highest(allocatedBytes);
	const resident = highest((memory) => memory.rss_bytes);
	const device = highest((memory) => memory.device_bytes);
	const most = Math.max(resident.rss_bytes, allocatedBytes(allocated));
	const when = (memory, bytes, peakBytes) => [` Highest at ${moment(memory.time_ns)}, with ${size(bytes)}`,
		peakBytes > bytes && size(peakBytes) !== size(bytes) && `; between samples it reached ${size(peakBytes)}`,
		"."];

	return resident.rss_bytes > 0 && section("peak", "The highest samples", null,
		el("div.columns",
			breakdown("Allocated on the host", ["By the driver; it need not all be resident.",
				when(allocated, allocatedBytes(allocated), profile.settings.heap ? 0 : profile.host.peak_bytes)],
			allocatedCauses(profile), allocated, most),
			breakdown("Resident on the host", ["In RAM, and the parts that are not the driver’s.",
				when(resident, resident.rss_bytes, profile.process.peak_rss_bytes)],
			[RESIDENT, ...residentParts(resident)], resident, most)),
		!profile.devices.length && device.device_bytes > 0 &&
			el("p.card.banner", el("strong", size(device.device_bytes)),
				" of buffers belonged in a device’s own memory, and are no part of the figures above."));
}
