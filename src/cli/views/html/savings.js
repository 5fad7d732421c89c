// What to change, and the lives that show why: a bar for each large buffer, under the device's need.

/* global count, duration, el, largest, prose, refusedBytes, section, sentence, siteStack, siteText, size,
   svg, swatch, table, field, TEXT */
/* exported savingsSection, transfersSection */

/**
 * @typedef {object} Life
 * @property {number} bytes
 * @property {number} site
 * @property {number} made
 * @property {number} first_read
 * @property {number} last_use
 * @property {number} ended
 */

// The first columns of a life in the record.
const LIFE_COLUMNS = ["device", "bytes", "site", "last_site", "made", "first_use", "first_read", "last_use",
	"released", "ended"];
const MOST_BARS = 48;
const LEAST_NEED_BYTES = 2 ** 20;
const NEED_HEIGHT = 100;

/**
 * @param {object} saving
 * @returns {HTMLElement}
 */
function savingCard({ kind, needed_bytes: bytes, message, fix, sites }) {
	return el("article.card.finding.saving",
		el("header", el("strong", `to ${size(bytes)}`), el("code", kind)),
		el("h3", prose(sentence(message ?? ""))),
		el("dl", sites.map((site) => [el("dt", site.role), el("dd.site", siteStack(site, 3),
			site.count > 0 && el("span.note", `${count(site.count)} · ${size(site.bytes)}`))]),
		el("dt.fix", "how"), el("dd.fix", prose(fix))));
}

/**
 * @param {Array<number[]>} curve rows of a tick, the need, and the need after the steps
 * @param {number} ticks
 * @param {boolean} hasSteps
 * @returns {SVGElement}
 */
function needChart(curve, ticks, hasSteps) {
	const most = largest(curve.map(([, bytes]) => bytes));
	const area = (column, colour) => svg("path", {
		style: `fill:var(--${colour})`,
		d: `M0 ${NEED_HEIGHT}${curve.map((row) =>
			`H${row[0]}V${NEED_HEIGHT * (1 - row[column] / most)}`).join("")}H${ticks}V${NEED_HEIGHT}Z`,
	});

	return svg("svg", {
		"class": "need", "viewBox": `0 0 ${ticks} ${NEED_HEIGHT}`, "preserveAspectRatio": "none",
		"role": "img",
		"aria-label": "The need over the run",
	}, area(1, "c5"), hasSteps && area(2, "c2"));
}

/**
 * @param {Life} life
 * @param {number} ticks
 * @param {string} line
 * @returns {HTMLElement}
 */
function lifeBar(life, ticks, line) {
	const span = (name, from, to) => el(`span.${name}`,
		{ style: `left:${(100 * from) / ticks}%;width:${(100 * (to - from)) / ticks}%` });

	return el("div.life", el("code", { title: line }, `${size(life.bytes)} ${line}`),
		el("div.track", span("idle", life.made, life.ended || ticks),
			life.first_read > 0 && span("busy", life.first_read, life.last_use + 1)));
}

/**
 * @param {object} history
 * @param {object} replay
 * @param {number} device
 * @returns {HTMLElement}
 */
function livesCard(history, replay, device) {
	const ticks = history.ticks + 1;
	const sites = new Map(history.sites.map((site) => [site.id, site]));
	const weight = (life) => life.bytes * ((life.ended || ticks) - life.made);
	const all = history.lives.map((row) => Object.fromEntries(LIFE_COLUMNS.map((name, i) => [name, row[i]])))
		.filter((life) => life.device === device && life.bytes >= replay.needed_bytes / 1000);
	const lives = all.sort((a, b) => weight(b) - weight(a)).slice(0, MOST_BARS)
		.sort((a, b) => a.made - b.made);
	const hasSteps = replay.least_bytes < replay.needed_bytes;

	return el("div.card.lives",
		el("p.note", "Time runs to the right, in steps of one creation, first use, wait or release. ",
			"A bar is pale ",
			"before its buffer’s first reader and after its last use. ",
			all.length > lives.length && `These are the ${MOST_BARS} heaviest of ${count(all.length)}.`),
		el("div.life", el("div", el("div", swatch("c5"), `Need, up to ${size(replay.needed_bytes)}`),
			hasSteps && el("div", swatch("c2"), `After the steps, up to ${size(replay.least_bytes)}`)),
		needChart(replay.curve, ticks, hasSteps)),
		lives.map((life) => lifeBar(life, ticks,
			sites.has(life.site) ? siteText(sites.get(life.site), 2) : "")));
}

/**
 * @param {object} profile
 * @param {object} replay
 * @param {number} device
 * @returns {HTMLElement}
 */
function deviceSavings(profile, replay, device) {
	const { history, savings, replays, devices } = profile;
	const isWhole = profile.complete && !refusedBytes(profile, devices[device]);
	const steps = savings.filter((saving) => saving.device_index === device);
	const isBlind = replay.unjudged && 10 * replay.unjudged_bytes >= replay.needed_bytes;
	const need = `${isWhole ? "It needs" : "As far as it got, it needed"} ${size(replay.needed_bytes)} of ` +
		(replays.length > 1 ? `device ${device}` : "a device");

	return section(`savings-${device}`,
		[need, steps.length ? `, and could do with ${size(replay.least_bytes)}`
			: !isBlind && isWhole && "; there is nothing worth saving"],
		isBlind && `No advice is given for ${size(replay.unjudged_bytes)} of that: ${replay.unjudged}.`,
		steps.map(savingCard),
		el("details", { open: steps.length ? "" : null }, el("summary", "The buffers’ lives"),
			livesCard(history, replay, device)));
}

/**
 * @param {object} profile
 * @returns {Array<HTMLElement | false>}
 */
function savingsSection(profile) {
	return (profile.replays ?? []).map((replay, device) =>
		replay.needed_bytes >= LEAST_NEED_BYTES && deviceSavings(profile, replay, device));
}

/**
 * @param {object} profile
 * @returns {HTMLElement | false}
 */
function transfersSection({ transfers }) {
	return transfers.length > 0 && section("transfers", "Transfers",
		"A transfer that follows other work also waits for that. The rate is of those that did not.",
		table([
			{ title: "Line", ...TEXT, value: (row) => siteText(row.site),
				show: (_, row) => siteStack(row.site, 2) },
			field("Direction", "direction", String, TEXT),
			field("Count", "count", count),
			field("Bytes", "bytes", size),
			field("Blocking", "blocking", count),
			field("Blocked for", "blocked_ns", duration),
			{
				title: "Rate", show: (rate) => `${size(rate)}/s`,
				value: (row) => (row.alone_ns && row.direction !== "map" ?
					(1e9 * row.alone_bytes) / row.alone_ns : null),
			},
		], transfers));
}
