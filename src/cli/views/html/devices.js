// What each device held, and what the program needs of one.

/* global TEXT, el, field, ifAny, largest, section, siteStack, size, table */
/* exported deviceTile, devicesSection */

/**
 * @param {object} profile
 * @returns {string[] | false} the masthead's figure for the device that needs most
 */
function deviceTile({ devices }) {
	const needs = devices.map((device) => device.needed_bytes).filter(Boolean);

	return needs.length > 0 && [needs.length > 1 ? "Need, one device" : "Device need", size(largest(needs))];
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
		field("Need", "needed_bytes", size,
			{ help: "The peak, had each buffer been placed on the device as it was made" }),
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
function devicesSection({ devices, settings }) {
	const rows = devices.map((device, index) => ({ ...device, index }))
		.filter((device) => device.needed_bytes || device.peak_bytes);
	const pretended = settings.device_bytes > 0;

	return rows.length > 0 && section("devices", "Devices",
		"Buffers that pending commands pinned are counted; the driver’s own share is not seen.",
		table(deviceColumns(rows, pretended), rows));
}
