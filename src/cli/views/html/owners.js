// Owners, without any drawing: the places, and what each owner had at a peak, at the end, or
// gained between two samples.

/* global ABOUT, AT_LEAST, SIZE_UNITS, count, counted, frameText, size, siteText, total, unitFor */
/* exported amountText, byLine, countText, growthOf, holdingsAt, ownerTitle, placeSize, placesOf */

/**
 * @typedef {object} Owner
 * @property {number} id 0 where it stands for many
 * @property {string} cause
 * @property {string} place
 * @property {number} device_index
 * @property {?string} name
 * @property {Site} site
 * @property {Site} keeper
 * @property {boolean} released
 * @property {number} folded
 * @property {number} count
 * @property {number} bytes
 * @property {number} peak_count
 * @property {number} peak_bytes
 *
 * @typedef {object} Amount
 * @property {number} bytes
 * @property {number} error how far off a sampled figure may be; 0 where it is exact
 * @property {number} [hidden] how much more it may be, since a sample left the owner out
 *
 * @typedef {Amount & { owner: Owner, count?: number }} Holding
 *
 * @typedef {object} Sample one place at one point of the timeline
 * @property {number} time_ns
 * @property {number} bytes of all its owners
 * @property {Map<Owner, number>} listed
 * @property {number} unlisted the bytes of the other owners
 * @property {number} bound the most that any one of those can have
 *
 * @typedef {object} Place
 * @property {string} id
 * @property {string} title
 * @property {?object} device null for the host
 * @property {{ bytes: number, peak_bytes: number, peak_ns: number }} figures
 * @property {Owner[]} owners
 * @property {Sample[]} samples
 */

// A sampled figure whose own error is not in the record is taken as good to one part in this.
const USUAL_PARTS = 10;

// The colours are those that the chart of host memory gives to the same memory.
const OWNER_CAUSES = {
	"command": { label: "pending commands", colour: "c0" },
	"pinned": { label: "pinned buffers", colour: "c1" },
	"buffer": { label: "buffers", colour: "c2" },
	"image": { label: "images", colour: "c2" },
	"svm": { label: "SVM allocations", colour: "c2" },
	"usm": { label: "USM allocations", colour: "c2" },
	"event": { label: "events", colour: "c3" },
	"kernel": { label: "kernels", colour: "c3" },
	"program": { label: "programs", colour: "c4" },
	"queue": { label: "queues", colour: "c3" },
	"context": { label: "contexts", colour: "c3" },
	"command-buffer": { label: "command buffers", colour: "c3" },
	"driver": { label: "other driver memory", colour: "c5" },
	"compiler": { label: "the driver’s compiler", colour: "c4" },
	"stack": { label: "reserved stacks", colour: "c4" },
	"padding": { label: "padding", colour: "c0" },
	"holes": { label: "holes in the driver’s blocks", colour: "c6" },
	"heap": { label: "the program’s own heap", colour: "c6" },
};

/**
 * @param {Owner} owner
 * @returns {{ label: string, colour: string }}
 */
function causeOf(owner) {
	return OWNER_CAUSES[owner.cause] ?? OWNER_CAUSES.driver;
}

/**
 * @param {Owner} owner
 * @returns {string} what its memory is: "“grid” released buffers"
 */
function ownerWhat(owner) {
	const { label } = causeOf(owner);

	if (owner.folded)
		return `${label}, of ${counted(owner.folded, "small owner")}`;
	if (owner.cause === "program" && !owner.count && !owner.peak_count)
		return "left by compiling";
	const released = owner.released && !["pinned", "driver"].includes(owner.cause);

	return `${owner.name ? `“${owner.name}” ` : ""}${released ? "released " : ""}${label}`;
}

/**
 * @param {Owner} owner
 * @param {number} depth how many of the program's frames to name
 * @returns {string}
 */
function ownerTitle(owner, depth) {
	return ownerWhat(owner) + (owner.site.frames.length ? `, ${siteText(owner.site, depth)}` : "");
}

/**
 * @param {Owner} owner
 * @param {number} bytes what it had at some time
 * @returns {Amount}
 */
function sampledAmount({ site, count: present, bytes: presentBytes }, bytes) {
	// A site's error is that of its present count.
	const known = site.count_error && present && bytes === presentBytes;
	const share = known ? site.count_error / present : 1 / USUAL_PARTS;

	return { bytes, error: site.sampled ? bytes * share : 0 };
}

/**
 * No digit is finer than `spread`, but the first stays.
 * @param {number} value
 * @param {number} spread
 * @returns {number}
 */
function roundedTo(value, spread) {
	const step = 10 ** Math.floor(Math.log10(Math.max(1, Math.min(spread, value))));

	return Math.round(value / step) * step;
}

/**
 * @param {Amount} amount
 * @returns {string} with its mark, and no finer than it is known
 */
function amountText({ bytes, error, hidden = 0 }) {
	const [name, unit] = unitFor(bytes, SIZE_UNITS);
	const marks = (hidden > error ? AT_LEAST : "") + (error ? ABOUT : "");

	return marks + (2 * error < unit ? size(bytes)
		: `${roundedTo(bytes / unit, (2 * error) / unit)} ${name}`);
}

/**
 * Objects are counted even where their bytes are sampled. Commands and heap blocks are not.
 * @param {Holding} holding
 * @returns {string} how many it is
 */
function countText({ owner, count: value, bytes, error }) {
	return error && ["command", "heap"].includes(owner.cause)
		? ABOUT + count(roundedTo(value, (2 * value * error) / bytes)) : count(value);
}

/**
 * @param {number} time
 * @param {number} bytes
 * @param {Map<Owner, number>} listed the largest
 * @returns {Sample}
 */
function makeSample(time, bytes, listed) {
	const unlisted = Math.max(0, bytes - total([...listed.values()]));
	const bound = [...listed.values()].reduce((a, b) => Math.min(a, b), unlisted);

	return { time_ns: time, bytes, listed, unlisted, bound };
}

/**
 * @param {object} profile
 * @param {Place} place
 * @param {function(object): number} bytesAt
 * @returns {Sample[]}
 */
function samplesOf({ timeline }, place, bytesAt) {
	const single = place.owners.filter((owner) => !owner.folded);
	const byId = new Map(single.map((owner) => [owner.id, owner]));
	const samples = timeline.map((point) => makeSample(point.memory.time_ns, bytesAt(point),
		new Map(point.owners.filter(({ owner }) => byId.has(owner))
			.map(({ owner, bytes }) => [byId.get(owner), bytes]))));
	const last = samples.at(-1);

	// The last point is the moment of the record itself, which lists the smaller owners too.
	if (last?.bytes === place.figures.bytes) {
		const whole = makeSample(last.time_ns, last.bytes,
			new Map(single.map((owner) => [owner, owner.bytes])));

		samples[samples.length - 1] = { ...whole, bound: 0 };
	}
	return samples;
}

/**
 * @param {object} profile
 * @returns {Place[]} the host, then each device that held anything
 */
function placesOf(profile) {
	const lists = [[], ...profile.devices.map(() => [])];
	const sampled = (place, bytesAt) => ({ ...place, samples: samplesOf(profile, place, bytesAt) });
	// What the compiler takes comes and goes with the driver's cache, and would hide the program.
	const compiler = profile.owners.filter((owner) => owner.cause === "compiler");
	const without = (key) => profile.host[key] - total(compiler.map((owner) => owner[key]));
	const host = { ...profile.host, bytes: without("bytes"), peak_bytes: without("peak_bytes") };

	for (const owner of profile.owners.filter(({ cause }) => cause !== "compiler"))
		lists[owner.place === "host" ? 0 : owner.device_index + 1].push(owner);
	return [
		sampled({ id: "host", title: "Host", device: null, figures: host, owners: lists[0] },
			(point) => point.host_bytes),
		...profile.devices.flatMap((device, i) => (device.peak_bytes > 0 ? sampled(
			{ id: `device-${i}`, title: `Device ${i}`, device, figures: device, owners: lists[i + 1] },
			(point) => point.devices[i]?.bytes ?? 0) : [])),
	];
}

/**
 * @param {Place} place
 * @param {boolean} atPeak or else at the end
 * @returns {Holding[]}
 */
function holdingsAt(place, atPeak) {
	// What finished commands leave with events or with the driver is known only in bytes.
	const isCounted = (owner) => !owner.site.sampled || !["event", "driver"].includes(owner.cause);

	return place.owners.map((owner) => ({
		owner, count: isCounted(owner) ? owner[atPeak ? "peak_count" : "count"] : 0,
		...sampledAmount(owner, atPeak ? owner.peak_bytes : owner.bytes),
	})).filter((holding) => holding.bytes > 0);
}

/**
 * @param {Place} place
 * @param {boolean} atPeak or else at the end
 * @returns {string} its total, marked if any part of that is sampled
 */
function placeSize(place, atPeak) {
	const sampled = holdingsAt(place, atPeak).some((holding) => holding.error > 0);

	return (sampled ? ABOUT : "") + size(atPeak ? place.figures.peak_bytes : place.figures.bytes);
}

/**
 * An object changes owner when it is released and kept, or named, and yet it is the same line's.
 * @param {Owner} owner
 * @returns {string}
 */
function lineOf(owner) {
	owner.line ??= owner.site.frames.map(frameText).join("\n") || ownerWhat(owner);
	return owner.line;
}

/**
 * @param {Sample} sample
 * @returns {Map<string, { owner: Owner, bytes: number }>} for each line its sum, and its largest owner
 */
function byLine({ listed }) {
	const lines = new Map();

	for (const [owner, bytes] of [...listed].sort((a, b) => b[1] - a[1])) {
		const line = lines.get(lineOf(owner)) ?? { owner, bytes: 0 };

		lines.set(lineOf(owner), { ...line, bytes: line.bytes + bytes });
	}
	return lines;
}

/**
 * @param {Sample[]} samples of a run that was seen to its end
 * @returns {Sample} the last before it released what it had
 */
function beforeTeardown(samples) {
	let index = samples.length - 1;
	let highest = index;

	for (; index > 0 && samples[index - 1].bytes >= samples[index].bytes; index--)
		highest = samples[index - 1].bytes > samples[index].bytes ? index - 1 : highest;
	return samples[highest];
}

/**
 * What each line is known to have gained between the samples nearest to two times. One that the
 * first sample leaves out is taken to have had the most that it could, so nothing is overstated.
 * @param {Place} place
 * @param {number[]} range
 * @param {boolean} isComplete
 * @returns {{ first: Sample, last: Sample, isCut: boolean, holdings: Holding[] }}
 */
function growthOf(place, range, isComplete) {
	// Nothing is owned before the layer starts.
	const samples = [makeSample(0, 0, new Map()), ...place.samples];
	const [first, chosen] = range.map((time) => samples.reduce((best, sample) =>
		(Math.abs(sample.time_ns - time) <= Math.abs(best.time_ns - time) ? sample : best)));
	const whole = beforeTeardown(samples);
	const isCut = isComplete && first.time_ns < whole.time_ns && whole.time_ns < chosen.time_ns;
	const last = isCut ? whole : chosen;
	const before = byLine(first);
	const holdings = [...byLine(last)].map(([line, { owner, bytes }]) => ({
		owner,
		bytes: bytes - (before.get(line)?.bytes ?? first.bound),
		error: sampledAmount(owner, bytes).error,
		hidden: before.has(line) ? 0 : first.bound,
	}));

	return { first, last, isCut, holdings: holdings.filter((holding) => holding.bytes > 0) };
}
