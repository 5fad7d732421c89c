// The areas of a place's chart, from the owners that its samples list.

/* global AT_MOST, amountText, byLine, causeOf, frameText, largest, ownFrames, ownerTitle, sampledAmount,
   size */
/* exported lineColours, seriesByCause, seriesByOwner */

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
 * @param {Owner[]} owners each of another line
 * @returns {string[]} for each, its title with the frame that tells it from the others
 */
function distinctTitles(owners) {
	const texts = (owner) => [...ownFrames(owner.site), ...owner.site.frames].map(frameText);

	return owners.map((owner) => {
		const ours = texts(owner);
		const parting = largest(owners
			.filter((other) => other !== owner && ownerTitle(other, 1) === ownerTitle(owner, 1))
			.map((other) => ours.findIndex((text, i) => text !== texts(other)[i])));

		return ownerTitle(owner, 1) +
			(parting ? `, ${parting < ownFrames(owner.site).length ? "from" : "via"} ${ours[parting]}` : "");
	});
}

/**
 * @param {Place} place
 * @returns {Array<[string, { owner: Owner, bytes: number }]>} its lines at their highest, largest first
 */
function highestLines({ samples }) {
	const least = largest(samples.map(({ bytes }) => bytes)) * NEGLIGIBLE_SHARE;
	const highs = new Map();

	for (const [line, held] of samples.flatMap((sample) => [...byLine(sample)]))
		if (held.bytes > (highs.get(line)?.bytes ?? least))
			highs.set(line, held);
	return [...highs].sort((a, b) => b[1].bytes - a[1].bytes);
}

/**
 * Each place in turn gives a colour to its largest line that has none, so a line has one everywhere.
 * @param {Place[]} places
 * @returns {Map<string, string>}
 */
function lineColours(places) {
	const ranked = places.flatMap((place) => highestLines(place).map(([line], rank) => [line, rank]));
	const lines = new Set(ranked.sort((a, b) => a[1] - b[1]).map(([line]) => line));

	return new Map([...lines].slice(0, OWNER_COLOURS.length).map((line, i) => [line, OWNER_COLOURS[i]]));
}

/**
 * @param {Place} place
 * @param {Map<string, string>} colours
 * @returns {Series[]} the lines that were ever largest, and the others as one
 */
function seriesByOwner(place, colours) {
	const samples = place.samples.map((sample) => ({ bound: sample.bound, lines: byLine(sample) }));
	const shown = highestLines(place).filter(([line]) => colours.has(line));
	const titles = distinctTitles(shown.map(([, { owner }]) => owner));

	return withRest(place, "The others", shown.map(([line, { owner }], i) => ({
		label: titles[i], colour: colours.get(line), shape: "area",
		values: samples.map(({ lines }) => lines.get(line)?.bytes ?? 0),
		show: (bytes, at) => (samples[at].lines.has(line) || !samples[at].bound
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
