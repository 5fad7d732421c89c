// What each device held, and what the program needs of one.

/* global AT_LEAST, TEXT, el, field, ifAny, largest, section, siteStack, size, table */
/* exported deviceTile, devicesSection, refusedBytes */

const BASES = {
	measured: "measured by the system",
	modelled: "a model of its driver",
	requested: "requested bytes, without the driver’s share",
};

/**
 * @param {object} profile
 * @param {object} device
 * @returns {number} what it would have held, had its largest refused request been granted; or 0
 */
function refusedBytes({ refusals }, device) {
	return largest(refusals.filter((refusal) => refusal.on_device && refusal.device === device.name)
		.map((refusal) => refusal.in_use_bytes +
			(refusal.call === "launch" ? refusal.arriving_bytes + refusal.stack_bytes :
				refusal.buffer_bytes)));
}

/**
 * @param {object} profile
 * @returns {string[] | false} the masthead's figure for the device that needs most
 */
function deviceTile(profile) {
	const { devices } = profile;
	const wanted = largest(devices.map((device) => refusedBytes(profile, device)));
	const isTaken = (device) => device.basis !== "requested";
	const needs = devices.map((device) => (isTaken(device) ? device.peak_bytes : device.needed_bytes))
		.filter(Boolean);
	const word = devices.some(isTaken) ? "peak" : "need";

	if (wanted)
		return ["Device need, did not fit", AT_LEAST + size(Math.max(wanted, ...needs))];
	return needs.length > 0 &&
		[needs.length > 1 ? `Device ${word}, highest` : `Device ${word}`, size(largest(needs))];
}

/**
 * @param {object[]} devices
 * @param {boolean} pretended
 * @returns {object[]} columns for `table`
 */
function deviceColumns(devices, pretended) {
	return [
		field("Device", "index", (index, device) => [`${index} ${device.name ?? ""}`,
			!device.own_memory && el("div.note", "uses host memory: the figures are a discrete one’s")],
		TEXT),
		field(pretended ? "Pretended size" : "Size", "global_bytes", size),
		field("Peak", "peak_bytes", size, { help: "The most that it held at one time" }),
		field("Basis", "basis", (basis, { unmeasured }) => [BASES[basis],
			unmeasured && el("div.note", `not measured: ${unmeasured}`)], TEXT),
		field("Need", "needed_bytes", size,
			{ help: "The most that its buffers asked for at one time, without the driver’s share" }),
		...ifAny(devices, (device) => device.wanted, field("With what was refused", "wanted", size)),
		field("Largest allocation", "largest_bytes", size),
		field("At the end", "bytes", size),
		...ifAny(devices, (device) => device.unused_bytes,
			field("Made and never used", "unused_bytes", (bytes, { unused }) =>
				[size(bytes), unused.length > 0 && el("div.note", "most at ", siteStack(unused[0]))], TEXT)),
	];
}

/**
 * @param {object} profile
 * @returns {HTMLElement | false}
 */
function devicesSection(profile) {
	const { devices, settings } = profile;
	const rows = devices.map((device, index) => ({ ...device, index, wanted: refusedBytes(profile, device) }))
		.filter((device) => device.needed_bytes || device.peak_bytes);
	const pretended = settings.device_bytes > 0;

	return rows.length > 0 && section("devices", "Devices",
		"Buffers that pending commands pinned are counted.",
		table(deviceColumns(rows, pretended), rows));
}
