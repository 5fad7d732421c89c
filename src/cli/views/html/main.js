// Chooses the view: one process, or a job, whose process at position N is at #N.

// The parts of the present view that Escape zooms out.
let zoomed = [];

function masthead(context, command, figures) {
	return el("header.masthead",
		{ "data-title": joined("clqmem", baseName(command?.split(" ")[0] ?? ""), context) },
		el("div", el("p.brand", el("strong", "clqmem"), ` · ${context}`), el("h1", command)),
		tiles(figures));
}

function processView({ profile: recorded, coverage, occupancy, lines_missing: linesMissing }, residentBytes) {
	const profile = { ...recorded, queues: recorded.queues.map(withShallowBounded) };
	const { process, queues } = profile;
	const highest = (name) => queues.reduce((a, b) => (b[name] > a[name] ? b : a));
	const peak = (label, name, sign, show) => queues.length > 0 &&
		[queues.length > 1 ? `${label}, one queue` : label, [sign(highest(name)), show(highest(name)[name])]];
	const places = placesOf(profile);
	const explorer = new Explorer(profile, places);
	const timeline = hasTimeline(profile) &&
		new Timeline(profile, places, (...range) => explorer.setRange(...range));

	zoomed = [explorer.flame, timeline].filter(Boolean);
	return [
		masthead(joined(processName(process), duration(process.elapsed_ns)), process.command, [
			["Peak resident", size(residentBytes)],
			["Peak allocated", placeSize(places[0], true)],
			deviceTile(profile),
			peak("Peak held", "peak_held_bytes", bytesSign, size),
			queues.some((queue) => queue.peak_pinned_bytes) &&
				peak("Peak pinned", "peak_pinned_bytes", () => "", size),
			peak("Peak depth", "peak_depth", depthSign, count),
			["Commands", count(total(queues.map((queue) => queue.commands)))],
		]),
		coverage && el("p.card.banner", coverage),
		profile.settings.device_bytes > 0 && el("p.card.banner", "The size of each device was pretended, ",
			`with CLQMEM_DEVICE_MEMORY at ${size(profile.settings.device_bytes)}: an allocation past that fails.`),
		findingsSection(profile),
		linesMissing && el("p.note", linesMissing),
		savingsSection(profile),
		timelineSection(timeline),
		explorer.element,
		devicesSection(profile),
		peakSection(profile),
		tableSections(profile, occupancy),
		transfersSection(profile),
	];
}

// Escape zooms out the part that has the focus; or else the flame graph, and then the timeline.
function onEscape(event) {
	const hasFocus = (part) => part.element.contains(event.target);

	if (event.key === "Escape" && !(event.target.type === "search" && event.target.value))
		[...zoomed].sort((a, b) => hasFocus(b) - hasFocus(a)).some((part) => part.zoomOut());
}

function start(data) {
	const main = document.querySelector("main");
	// The job's view is kept as it was left, with its sort and its filter.
	const job = data.processes.length > 1 && { view: el("div", jobView(data)), top: 0, link: null };
	const process = (position) => [
		job && el("nav", el("a", { href: "#" }, `← All ${count(data.processes.length)} processes`)),
		data.records[position] ? processView(data.records[position], data.processes[position].peak_rss_bytes)
			: summaryView(data, position),
	];
	const show = () => {
		const position = /^#\d+$/.test(location.hash) ? Number(location.hash.slice(1)) : -1;
		const isJob = job && !data.processes[position];

		if (job && job.view.isConnected)
			Object.assign(job, { top: scrollY, link: document.activeElement });
		zoomed = [];
		replace(main, isJob ? job.view : process(job ? position : 0),
			el("footer", el("p.note", `${ABOUT} marks an estimate or a sampled figure, ${AT_MOST} an `,
				`upper bound and ${AT_LEAST} a lower bound. Click a column’s heading to sort by it.`)));
		document.title = main.querySelector(".masthead").dataset.title;
		scrollTo(0, isJob ? job.top : 0);
		if (isJob)
			job.link?.focus({ preventScroll: true });
	};

	// The browser would scroll before the view has changed.
	if (job)
		history.scrollRestoration = "manual";
	addEventListener("hashchange", show);
	addEventListener("keydown", onEscape);
	show();
}

start(pageData);
