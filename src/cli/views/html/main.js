// Chooses the view: one process, or a job, whose process at position N is at #N.

function masthead(context, command, figures) {
	document.title = printable(joined("clqmem", baseName(command?.split(" ")[0] ?? ""), context));
	return el("header.masthead",
		el("div", el("p.brand", el("strong", "clqmem"), ` · ${context}`), el("h1", command)),
		tiles(figures));
}

function processView({ profile, occupancy, lines_missing: linesMissing }) {
	const { process, queues } = profile;
	const highest = (name) => queues.reduce((a, b) => (b[name] > a[name] ? b : a));
	const peak = (label, name, sign, show) => queues.length > 0 &&
		[queues.length > 1 ? `${label}, one queue` : label, [sign(highest(name)), show(highest(name)[name])]];

	return [
		masthead(joined(processName(process), duration(process.elapsed_ns)), process.command, [
			["Peak resident", size(process.peak_rss_bytes)],
			peak("Peak held", "peak_held_bytes", bytesSign, size),
			queues.some((queue) => queue.peak_pinned_bytes) &&
				peak("Peak pinned", "peak_pinned_bytes", () => "", size),
			peak("Peak depth", "peak_depth", depthSign, count),
			["Commands", count(total(queues.map((queue) => queue.commands)))],
		]),
		!profile.complete && el("p.card.banner", "The program had not exited normally when this ",
			"record was written: it was still running, or it was killed or crashed."),
		findingsSection(profile),
		linesMissing && el("p.note", linesMissing),
		timelineSection(profile),
		peakSection(profile),
		tableSections(profile, occupancy),
	];
}

function chooseView(data) {
	const position = /^#\d+$/.test(location.hash) ? Number(location.hash.slice(1)) : -1;

	if (data.processes.length === 1)
		return processView(data.records[0]);
	if (!data.processes[position])
		return jobView(data);
	return [
		el("nav", el("a", { href: "#" }, `← All ${count(data.processes.length)} processes`)),
		data.records[position] ? processView(data.records[position]) : summaryView(data, position),
	];
}

function start() {
	const show = () => {
		replace(document.querySelector("main"), chooseView(pageData),
			el("footer", el("p.note", `${ABOUT}marks an estimate or a sampled figure, ${AT_MOST}an `,
				`upper bound and ${AT_LEAST}a lower bound. Click a column’s heading to sort by it.`)));
		scrollTo(0, 0);
	};

	addEventListener("hashchange", show);
	show();
}

start();
