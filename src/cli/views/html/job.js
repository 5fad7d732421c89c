// Several processes in one view. The one that fared worst comes first, the rest by host and rank.

const NAMED_PROCESSES = 8;
const SPARK = { width: 120, height: 20 };

function processLink(data, position) {
	return el("a", { href: `#${position}` }, data.processes[position].label);
}

function sharedFinding(data, { finding, processes }) {
	const links = processes.slice(0, NAMED_PROCESSES).map((position, i) =>
		[i > 0 && ", ", processLink(data, position)]);
	const more = processes.length - links.length;

	return findingCard(finding, null,
		joined(`in ${count(processes.length)} of ${count(data.processes.length)} processes`,
			processes.length > 1 && `figures are of ${data.processes[processes[0]].label}`),
		[el("dt", "found in"), el("dd", links, more > 0 && ` and ${count(more)} more`)]);
}

function sparkline(values, most) {
	const { width, height } = SPARK;
	const points = values.map((value, i) =>
		`${(i * width) / (values.length - 1)},${height - 1 - (value / most) * (height - 2)}`);

	return svg("svg", { class: "spark", width, height, style: "color:var(--c0)" },
		svg("polygon", { class: "level", points: `0,${height} ${points.join(" ")} ${width},${height}` }));
}

// Gives a function that cuts from a command the words and folders that all start or end with.
function commandCutter(commands) {
	const parts = (command) => command.split(/(?<=[ /])/);
	const [first, ...others] = commands.map(parts);
	const fewest = others.reduce((least, other) => Math.min(least, other.length), first.length);
	const shared = (index) => others.every((other) => other.at(index) === first.at(index));
	let [head, tail] = [0, 0];

	while (head < fewest - 1 && shared(head))
		head++;
	while (head + tail < fewest - 1 && shared(-1 - tail))
		tail++;
	return (command) =>
		`${head ? "… " : ""}${parts(command).slice(head, -tail || undefined).join("").trim()}${tail ? " …" : ""}`;
}

function processColumns(data, rows) {
	const most = Math.max(1, largest(rows.map((row) => largest(row.rss_bytes))));
	const cut = commandCutter(rows.map((row) => row.command ?? ""));

	return [
		field("Process", "label", (_, row) => el("span.unbroken", processLink(data, row.position),
			!row.complete && el("span.note", " unfinished")), TEXT),
		...ifAny(rows, (row) => row.command !== rows[0].command, field("Command", "command",
			(command) => el("code.command", { title: command }, cut(command)), TEXT)),
		field("Warnings", "warnings", (warnings, row) =>
			(warnings ? el("span.warning", row.kinds.join(", ")) : `none${row.complete ? "" : " recorded"}`)),
		field("Commands", "commands"),
		field("Peak depth", "peak_depth", count, { sign: depthSign, help: "Of its deepest queue" }),
		field("Peak held", "peak_held_bytes", size,
			{ sign: bytesSign, meter: "c0", help: "Of the queue that held the most" }),
		...ifAny(rows, (row) => row.peak_pinned_bytes,
			field("Peak pinned", "peak_pinned_bytes", size, { meter: "c1" })),
		...ifAny(rows, (row) => row.needed_bytes,
			field("Device need", "needed_bytes", size, { help: "Of the device that needed most" })),
		field("Peak resident", "peak_rss_bytes", size),
		{
			title: "Resident over time", help: "On one scale of size; each over its own run",
			value: (row) => (row.rss_bytes.length > 1 ? row.rss_bytes.at(-1) : null),
			show: (_, row) => sparkline(row.rss_bytes, most),
		},
		field("Time", "elapsed_ns", duration),
	];
}

function groupByHost(rows) {
	const hosts = new Map();

	for (const row of rows)
		hosts.set(row.host, [...(hosts.get(row.host) ?? []), row]);
	return [...hosts].map(([host, processes]) => ({
		host,
		processes: processes.length,
		warned: processes.filter((row) => row.warnings).length,
		largest_bytes: largest(processes.map((row) => row.peak_rss_bytes)),
		sum_bytes: total(processes.map((row) => row.peak_rss_bytes)),
	}));
}

const HOST_COLUMNS = [
	field("Host", "host", String, TEXT),
	field("Processes", "processes"),
	field("With warnings", "warned"),
	field("Largest peak resident", "largest_bytes", size),
	field("Sum of peaks", "sum_bytes", size,
		{ meter: "c0", help: "The peaks need not have come at once, and shared pages count in each" }),
];

// Each process's summary, with its position and the kinds of its warnings.
function processRows(data) {
	const rows = data.processes.map((process, position) => ({ ...process, position, kinds: [] }));

	for (const { finding, processes } of data.findings.filter((shared) => isWarning(shared.finding)))
		for (const position of processes)
			rows[position].kinds = [...new Set([...rows[position].kinds, finding.kind])];
	return rows;
}

function jobView(data) {
	const rows = processRows(data);
	const hosts = groupByHost(rows);
	const warned = rows.filter((row) => row.warnings).length;
	const unfinished = rows.filter((row) => !row.complete).length;
	const peaks = rows.map((row) => row.peak_rss_bytes).sort((a, b) => a - b);
	const middle = (peaks.length - 1) / 2;
	const matches = (row, word) =>
		joined(row.label, row.command, ...row.kinds).toLowerCase().includes(word);
	const findings = [...data.findings].sort((a, b) =>
		isWarning(b.finding) - isWarning(a.finding) || a.processes[0] - b.processes[0]);
	const heading = warned
		? el("span.warning", `Warnings in ${count(warned)} of ${count(rows.length)} processes`)
		: noWarnings(!unfinished);
	const order = data.stands_out ? "The outlier first, then by host and rank."
		: `None stands out. First is ${rows[0].label}, then the others by host and rank.`;

	return [
		masthead(`${count(rows.length)} processes on ${counted(hosts.length, "host")}`, rows[0].command, [
			["Largest peak resident", size(peaks.at(-1))],
			["Median", size((peaks[Math.floor(middle)] + peaks[Math.ceil(middle)]) / 2)],
			["Commands", count(total(rows.map((row) => row.commands)))],
		]),
		unfinished > 0 && el("p.card.banner", `${count(unfinished)} of ${count(rows.length)} records stop `,
			"before their process’s end. Their rows are marked “unfinished”."),
		section("findings", heading, null, findings.map((shared) => sharedFinding(data, shared))),
		section("processes", "Processes", order, table(processColumns(data, rows), rows, matches)),
		hosts.length > 1 && tableSection("hosts", "Hosts", HOST_COLUMNS, hosts),
	];
}

// For a process whose record did not fit in the page.
function summaryView(data, position) {
	const row = processRows(data)[position];
	const word = row.file === null ? "RECORD" : shellWord(row.file.replace(/^-/, "./-"));

	return [
		masthead(row.label, row.command, []),
		el("p.card.banner", "To keep this page small, it holds only a summary of this process. ",
			"For all of it, run ", el("code", `clqmem report -o process.html ${word}`),
			!row.file?.startsWith("/") && " in the folder where this page was made", "."),
		tableSection("processes", "Summary", processColumns(data, [row]), [row]),
	];
}
