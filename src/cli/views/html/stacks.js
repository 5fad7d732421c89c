// The areas of a place's chart, from the owners that its samples list.

/* global AT_MOST, amountText, causeOf, largest, ownerTitle, sampledAmount, size */
/* exported seriesByCause, seriesByOwner */

/**
 * @typedef {object} Series as seriesPanel takes it
 * @property {string} label
 * @property {string} colour
 * @property {string} shape
 * @property {number[]} values
 * @property {(value: number, index: number) => string} show
 */

const OWNER_COLOURS = ["c0", "c1", "c2", "c3", "c4", "c6", "c7", "c8"];
// An owner that never has this share of its place's highest sample is left to the others.
const NEGLIGIBLE_SHARE = 0.002;
const LABEL_FRAMES = 4;

/**
 * @param {Place} place
 * @param {string} label
 * @param {Series[]} series
 * @returns {Series[]} those, and on top of them the rest of the place's bytes
 */
function withRest({ samples }, label, series) {
	const values = samples.map(({ bytes }, i) =>
		Math.max(0, series.reduce((rest, one) => rest - one.values[i], bytes)));

	return largest(values) ? [...series, { label, colour: "c5", shape: "area", values, show: size }] : series;
}

/**
 * @param {Owner[]} owners
 * @returns {string[]} for each, its title with as many callers as tell it from the others
 */
function distinctTitles(owners) {
	const titleOf = (owner) => {
		for (let depth = 1; depth <= LABEL_FRAMES; depth++) {
			const title = ownerTitle(owner, depth);

			if (!owners.some((other) => other !== owner && ownerTitle(other, depth) === title))
				return title;
		}
		return `${ownerTitle(owner, 1)} (owner ${owner.id})`;
	};

	return owners.map(titleOf);
}

/**
 * @param {Place} place
 * @returns {Series[]} the owners that were ever largest, and the others as one
 */
function seriesByOwner(place) {
	const { samples } = place;
	const least = largest(samples.map(({ bytes }) => bytes)) * NEGLIGIBLE_SHARE;
	const highs = new Map();

	for (const [owner, bytes] of samples.flatMap(({ listed }) => [...listed]))
		highs.set(owner, Math.max(highs.get(owner) ?? 0, bytes));
	const owners = [...highs.keys()].filter((owner) => highs.get(owner) > least)
		.sort((a, b) => highs.get(b) - highs.get(a)).slice(0, OWNER_COLOURS.length);
	const titles = distinctTitles(owners);

	return withRest(place, "The others", owners.map((owner, i) => ({
		label: titles[i], colour: OWNER_COLOURS[i], shape: "area",
		values: samples.map(({ listed }) => listed.get(owner) ?? 0),
		show: (bytes, at) => (samples[at].listed.has(owner) || !samples[at].bound
			? amountText(sampledAmount(owner, bytes)) : AT_MOST + size(samples[at].bound)),
	})));
}

/**
 * @param {Place} place
 * @returns {Series[]} the causes of the listed owners, and the rest as one
 */
function seriesByCause(place) {
	const series = new Map();

	place.samples.forEach(({ listed }, i) => {
		for (const [owner, bytes] of listed) {
			const { label } = causeOf(owner);

			if (bytes && !series.has(label))
				series.set(label, place.samples.map(() => 0));
			if (bytes)
				series.get(label)[i] += bytes;
		}
	});
	const spare = OWNER_COLOURS.slice(3);
	const usual = { "buffers": "c2", "pinned buffers": "c1" };

	return withRest(place, "Owners too small to list", [...series].map(([label, values]) => ({
		label: label[0].toUpperCase() + label.slice(1), colour: usual[label] ?? spare.shift() ?? "c5",
		shape: "area", values, show: size,
	})));
}
