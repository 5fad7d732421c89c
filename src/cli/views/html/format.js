// Figures and names as people read them, in the units and the rounding of the text report.

const SIZE_UNITS = ["B", "KiB", "MiB", "GiB", "TiB"].map((name, i) => [name, 1024 ** i]);
const TIME_UNITS = [
	["ns", 1], ["µs", 1e3], ["ms", 1e6], ["s", 1e9], ["min", 60e9], ["h", 3600e9],
	["days", 86400e9],
];
const COUNT_UNITS = [["", 1], ["k", 1e3], ["M", 1e6], ["G", 1e9]];
const GROUPED = new Intl.NumberFormat("en-US");

// Put before a figure that is not exact.
const ABOUT = "~";
const AT_MOST = "<=";
const AT_LEAST = ">=";

function unitFor(value, units) {
	return units.reduce((best, unit) => (value >= unit[1] ? unit : best));
}

function inUnits(value, units) {
	const [name, unit] = unitFor(value, units);
	const tenths = Math.round((value * 10) / unit);
	const whole = unit === 1 || tenths >= 1000;

	return `${whole ? Math.round(value / unit) : (tenths / 10).toFixed(1)} ${name}`;
}

const count = (value) => GROUPED.format(value);
const size = (bytes) => inUnits(bytes, SIZE_UNITS);
const duration = (ns) => inUnits(ns, TIME_UNITS);
const moment = (ns) => (ns < 1e9 ? duration(ns) : `${(ns / 1e9).toFixed(3)} s`);
const percent = (share) => (share > 0 && share < 0.01 ? "< 1%" : `${Math.round(share * 100)}%`);
const counted = (value, one, many = `${one}s`) => `${count(value)} ${value === 1 ? one : many}`;
const joined = (...parts) => parts.filter(Boolean).join(" · ");
const baseName = (path) => path.slice(path.lastIndexOf("/") + 1);
const largest = (values) => values.reduce((a, b) => Math.max(a, b), 0);
const total = (values) => values.reduce((a, b) => a + b, 0);

// Spells out control characters and direction overrides, which would hide or reorder text.
function printable(text) {
	return text.replace(/[\u0000-\u001f\u007f-\u009f\u2028-\u202e\u2066-\u2069]/g, (character) =>
		Array.from(new TextEncoder().encode(character),
			(byte) => `\\x${byte.toString(16).padStart(2, "0")}`).join(""));
}

const depthSign = (queue) => ({ exact: "", sampled: ABOUT })[queue.depth_basis] ?? AT_MOST;

// As in the text report, a sampled depth that is within its own error is known only to be small.
function withShallowBounded(queue) {
	const error = 2 * queue.checkpoint_stride;

	return queue.depth_basis !== "sampled" || queue.peak_depth >= error ? queue : {
		...queue, depth_basis: "upper_bound",
		peak_depth: Math.min(queue.peak_depth_bound || queue.commands, queue.peak_depth + error),
	};
}

const bytesSign = (queue) => (queue.bytes_basis === "estimate" ? ABOUT : "");
const queueName = (queue) => `Queue ${queue.id}${queue.name ? ` “${queue.name}”` : ""}`;
const isWarning = (finding) => finding.severity === "warning";

// One word of a command line. $'…' turns the \xNN of a byte that cannot be shown back into it.
function shellWord(word) {
	const shown = printable(word);

	if (/^[\w/.+,:=@%-]+$/.test(shown))
		return shown;
	if (/\\x[0-9a-f]{2}/.test(shown))
		return `$'${shown.replace(/'|\\(?!x[0-9a-f]{2})/g, "\\$&")}'`;
	return `'${shown.replaceAll("'", "'\\''")}'`;
}

function processName(process) {
	return joined(process.host, process.rank !== null && `rank ${process.rank}`,
		`pid ${process.pid}`);
}
