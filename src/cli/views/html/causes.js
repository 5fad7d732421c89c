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

function breakdown(title, note, causes, memory) {
	const most = largest([...ALLOCATED, RESIDENT].map((cause) => memory[cause.key]));

	return el("div.card.breakdown", el("h3", title), el("p.note", note),
		el("dl", causes.map((cause) => el(memory[cause.key] ? "div" : "div.zero",
			el("dt", cause.label),
			el("dd", meter(memory[cause.key] / most, cause.colour ?? "muted")),
			el("dd.number", memory[cause.key] > 0 && cause.sign, size(memory[cause.key]))))));
}

function peakSection(profile) {
	const memory = profile.peak_memory;
	const missed = profile.process.peak_rss_bytes > 1.1 * memory.rss_bytes;

	return memory.rss_bytes > 0 && section("peak", "At the peak",
		[`The highest sample, at ${duration(memory.time_ns)}.`, missed &&
			` Between samples the process reached ${size(profile.process.peak_rss_bytes)}.`],
		el("div.columns",
			breakdown("Allocated on the host", "By the driver. It need not all be resident.",
				allocatedCauses(profile), memory),
			breakdown("Resident on the host", "In RAM, and the parts that are not the driver’s.",
				[RESIDENT, ...residentParts(memory)], memory)),
		memory.device_bytes > 0 && el("p.card.banner", el("strong", size(memory.device_bytes)),
			" of buffers belonged in a device’s own memory, and are no part of the figures above."));
}
