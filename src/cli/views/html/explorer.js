// The section on owners: the choice of place and time, the search, the flame graph and the table.

/* global ABOUT, Flame, TEXT, amountText, causeOf, choice, countText, counted, duration, el, frameText,
   growthOf, holdingsAt, ifAny, keeperWhat, moment, ownerWhat, percent, placeSize, replace, section,
   siteStack, siteText, size, swatch, table, total */
/* exported Explorer */

const FIRST_OWNERS = 10;
// The line and its caller, since many owners may come through one helper.
const OWNER_FRAMES = 2;

/**
 * @param {Holding[]} holdings
 * @returns {Amount}
 */
function sumOf(holdings) {
	const sum = (part) => total(holdings.map((holding) => holding[part] ?? 0));

	return { bytes: sum("bytes"), error: sum("error"), hidden: sum("hidden") };
}

/**
 * @param {Owner} owner
 * @returns {string} all that a search may find it by, in lower case
 */
function searchedText(owner) {
	const frames = [...owner.site.frames, ...owner.keeper.frames.slice(0, 1)];

	return [
		ownerWhat(owner), owner.cause, owner.keeper.id ? siteText(owner.keeper) : "",
		...frames.map((frame) => `${frameText(frame)}\n${frame.file ?? frame.module ?? ""}`),
	].join("\n").toLowerCase();
}

/**
 * @param {Holding[]} rows
 * @param {string} title of the column of bytes
 * @param {number} wholeBytes
 * @returns {object[]} columns for `table`
 */
function ownerColumns(rows, title, wholeBytes) {
	return [
		{ title, value: (row) => row.bytes, show: (_, row) => amountText(row), meter: "c0" },
		{ title: "Share", value: (row) => row.bytes / wholeBytes, show: percent },
		{
			title: "What", ...TEXT, value: (row) => ownerWhat(row.owner),
			show: (what, row) => [swatch(causeOf(row.owner).colour), what],
		},
		{ title: "Count", value: (row) => row.count || null, show: (_, row) => countText(row) },
		{
			title: "Line", ...TEXT, wide: true,
			value: ({ owner }) => (owner.site.frames.length ? siteText(owner.site) : null),
			show: (_, row) => siteStack(row.owner.site, OWNER_FRAMES),
		},
		...ifAny(rows, (row) => row.owner.keeper.id, {
			title: "Kept alive by", ...TEXT, wide: true,
			help: "The program has released these, but others need them",
			value: ({ owner }) => (owner.keeper.id ? siteText(owner.keeper) : null),
			show: (_, { owner }) => [el("div", `${keeperWhat(owner)} made at`), siteStack(owner.keeper)],
		}),
	];
}

/**
 * @param {{ first: Sample, last: Sample, isCut: boolean, holdings: Holding[] }} growth
 * @returns {string[]} what it is of, and what it leaves out
 */
function growthNotes({ first, last, isCut, holdings }) {
	const change = last.bytes - first.bytes;

	if (first === last)
		return ["this range is too short to hold two samples."];
	return [
		`from ${first.time_ns ? `the sample at ${moment(first.time_ns)}` : "the start"} `,
		`to the sample at ${moment(last.time_ns)}, the total went `,
		`from ${size(first.bytes)} to ${size(last.bytes)}. `,
		isCut && "What follows is the program’s teardown, and is left out. ",
		!holdings.length && "No listed owner is known to have grown. ",
		sumOf(holdings).bytes > Math.max(0, change) && "Owners that shrank are not shown. ",
		first.unlisted + last.unlisted > 0 && el("span.omitted",
			`A sample lists only its largest owners, which leaves out ${size(first.unlisted)} of the `,
			`first and ${size(last.unlisted)} of the last. Growth among the others may be missing.`),
	];
}

/**
 * @param {Place[]} places
 * @returns {Place} the one with the highest peak, of those with memory of their own
 */
function fullest(places) {
	return places.reduce((best, place) =>
		(place.device?.own_memory && place.figures.peak_bytes > best.figures.peak_bytes ? place : best));
}

/** The owners of one record. */
class Explorer {
	/**
	 * @param {object} profile
	 * @param {Place[]} places
	 */
	constructor(profile, places) {
		const times = [["peak", "At the peak"], ["end", "At the end"], ["range", "Growth in the range"]];

		this.profile = profile;
		this.places = places;
		this.view = { place: fullest(places), when: "peak", range: null, withLibraries: false };
		this.words = [];
		this.order = {};
		/** @type {Map<Owner, string>} */
		this.texts = new Map();
		this.flame = new Flame(() => this.filter());
		this.place = choice("Place", places.map((place) => [place, place.title]),
			(place) => this.update({ place }));
		this.when = choice("Time", times, (when) => this.update({ when }));
		this.summary = el("p.summary");
		this.found = el("span.note.found", { role: "status" });
		this.reset = el("button", { click: () => this.flame.zoomOut() }, "Show all stacks");
		this.table = el("div.largest");
		this.element = section("owners", "Owners",
			"Callers are above. Click a box to zoom; the arrow keys move, and Enter zooms.",
			el("div.card.explorer", this.controls(), this.summary, this.flame.element), this.table);
		this.update({});
	}

	/** @returns {HTMLElement} */
	controls() {
		const hasLibraries = this.profile.owners.some((owner) =>
			owner.site.frames.some((frame) => frame.library));

		return el("div.controls",
			this.places.length > 1 && this.place.element,
			this.when.element,
			hasLibraries && el("label", el("input", {
				type: "checkbox", change: (event) => this.update({ withLibraries: event.target.checked }),
			}), "Libraries’ frames"),
			this.reset, this.found,
			el("input", {
				"type": "search", "placeholder": "Search lines and names", "aria-label": "Search the owners",
				"input": (event) => {
					this.words = event.target.value.toLowerCase().split(/\s+/).filter(Boolean);
					this.filter();
				},
			}));
	}

	/**
	 * Follows the timeline: a range shows what grew in it, and none goes back to the peak.
	 * @param {?Array<number>} range
	 * @param {string} [chart] the id of the one on which it was chosen
	 * @returns {void}
	 */
	setRange(range, chart) {
		const { place, when } = this.view;

		this.update({
			range, when: range ? "range" : when.replace("range", "peak"),
			place: this.places.find(({ id }) => id === chart) ?? place,
		});
	}

	/** @returns {{ title: string, notes: string[], holdings: Holding[] }} */
	read() {
		const { place, when, range } = this.view;

		if (when !== "range") {
			const atPeak = when === "peak";
			const end = this.profile.complete ? "at exit" : "when the record was written";

			return {
				title: atPeak ? "At the peak" : "At the end", holdings: holdingsAt(place, atPeak),
				notes: [placeSize(place, atPeak), " ",
					atPeak ? `at its peak, ${duration(place.figures.peak_ns)} into the run.` : `${end}.`],
			};
		}
		if (!range)
			return { title: "Grew by", holdings: [], notes: ["drag over a chart above to choose a range."] };
		const growth = growthOf(place, range, this.profile.complete);

		return { title: "Grew by", holdings: growth.holdings, notes: growthNotes(growth) };
	}

	/**
	 * @param {object} change to the view
	 * @returns {void}
	 */
	update(change) {
		const { place, when, withLibraries } = Object.assign(this.view, change);
		const { title, notes, holdings } = this.read();
		const whose = this.profile.settings.heap ? "Host" : "Host, allocated for OpenCL";

		this.place.set(place);
		this.when.set(when);
		this.title = title;
		replace(this.summary, el("strong", place.device ? place.device.name ?? place.title : whose), ": ",
			notes, !place.device && this.profile.host.compiler_bytes > 0 &&
				` The driver’s compiler took up to ${ABOUT}${size(this.profile.host.compiler_bytes)} more.`,
			place.device?.own_memory === false &&
				" This device uses host memory; these are the buffers that a discrete one would hold.");
		this.flame.show(when === "range" ? "All that grew" : "All",
			holdings.sort((a, b) => b.bytes - a.bytes), withLibraries);
	}

	/**
	 * @param {Holding} holding
	 * @returns {boolean}
	 */
	matches({ owner }) {
		if (this.words.length && !this.texts.has(owner))
			this.texts.set(owner, searchedText(owner));
		return this.words.every((word) => this.texts.get(owner).includes(word));
	}

	/**
	 * The table has the owners that are under the zoomed box and match the search.
	 * @returns {void}
	 */
	filter() {
		const { root, zoomed } = this.flame;
		const rows = zoomed.holdings.filter((holding) => this.matches(holding));

		this.flame.mark(this.words, new Set(rows));
		this.reset.hidden = zoomed === root;
		replace(this.found, this.words.length > 0 && (rows.length
			? `${amountText(sumOf(rows))} in ${counted(rows.length, "owner")}` : "Nothing matches"),
		this.words.length > 0 && zoomed !== root && ", within the zoomed box only");
		replace(this.table, rows.length > 0 &&
			table(ownerColumns(rows, this.title, root.amount.bytes), rows, null, FIRST_OWNERS, this.order));
	}
}
