// Draws the panels of the timeline as SVG. A panel is
//   title, note, height
//   legend            its series, which a click turns off and on
//   draw(scale)       its shapes; scale has the visible times, the width, and x(time)
//   read(time, y)     { time, rows }: the figures under the pointer
//   stops(y, range)   the times, in order, at which the arrow keys read it
//   lanes             how many rows it has, where the up and down keys choose one

const GUTTER = 64;
const RIGHT_MARGIN = 12;
const TOP_MARGIN = 8;
const LANE_HEIGHT = 24;
const SPAN_COLOURS = 7;

// Round values from `from` to `to`, about `wanted` of them, each with its label.
function ticks(from, to, wanted, units) {
	const [name, unit] = unitFor(to / 1.5, units);
	const rough = Math.max((to - from) / wanted, 1) / unit;
	const power = 10 ** Math.floor(Math.log10(rough));
	const step = [1, 2, 5, 10].find((factor) => factor * power >= rough * 0.999) * power;
	const decimals = Math.max(0, Math.ceil(-Math.log10(step) - 1e-9));
	const first = Math.ceil(from / unit / step);
	const length = Math.floor(to / unit / step) - first + 1;

	return Array.from({ length }, (_, i) => (first + i) * step).map((value) => ({
		value: value * unit,
		label: value ? [value.toFixed(decimals), name].join(units === COUNT_UNITS ? "" : " ") : "0",
	}));
}

function timeTicks(scale) {
	return ticks(scale.from, scale.to, Math.max(4, scale.width / 90), TIME_UNITS);
}

// The first index whose time is not before `time`; the last, where there is none.
function indexAt(times, time) {
	const index = times.findIndex((other) => other >= time);

	return index < 0 ? times.length - 1 : index;
}

function nearestIndex(times, time) {
	const after = indexAt(times, time);

	return after > 0 && time - times[after - 1] < times[after] - time ? after - 1 : after;
}

// Cuts off, at the sides of the plot, whatever lies outside the visible times.
function clipped(scale, height, shapes) {
	const width = scale.width - GUTTER - RIGHT_MARGIN;

	return svg("svg", { x: GUTTER, width, height, viewBox: `${GUTTER} 0 ${width} ${height}` },
		shapes);
}

// A series is { label, colour, shape, values, sign, show }. Those of shape "area" are stacked;
// one of shape "none" is only read. `stepped` values each cover the time since the one before.
function seriesPanel({ times, series, units, stepped, ...panel }) {
	const bottom = panel.height - 6;

	function stack(first, last) {
		let floor = new Array(last - first + 1).fill(0);

		return series.filter((one) => !one.off && one.shape !== "none").map((one) => {
			const values = one.values.slice(first, last + 1);

			if (one.shape !== "area")
				return { ...one, top: values };
			const base = floor;

			floor = values.map((value, i) => value + base[i]);
			return { ...one, base, top: floor };
		});
	}

	function draw(scale) {
		const first = Math.max(0, indexAt(times, scale.from) - 1);
		const layers = stack(first, Math.max(first, indexAt(times, scale.to)));
		const most = Math.max(1, largest(layers.map((layer) => largest(layer.top))) * 1.04);
		const y = (value) => bottom - (value / most) * (bottom - TOP_MARGIN);
		// A line that runs far past the edges takes long to draw, so it is cut there.
		const point = (values, i, value) => {
			const own = times[first + i];
			const time = Math.min(scale.to, Math.max(scale.from, own));
			const inner = own < time ? i + 1 : i - 1;
			const slope = stepped || time === own || values[inner] === undefined ? 0
				: (values[inner] - value) / (times[first + inner] - own || 1);

			return `${scale.x(time).toFixed(1)},${y(value + slope * (time - own)).toFixed(1)}`;
		};
		const outline = (values) => values.flatMap((value, i) =>
			[...(stepped && i ? [point(values, i - 1, value)] : []), point(values, i, value)]);
		const shape = ({ shape: kind, colour, base, top }) => svg(base ? "polygon" : "polyline", {
			class: stepped ? `${kind} level` : kind,
			style: `color:var(--${colour})`,
			points: outline(top).concat(base ? outline(base).reverse() : []).join(" "),
		});

		return [
			ticks(0, most, Math.max(3, panel.height / 40), units).map(({ value, label }) => [
				svg("path", { class: "grid", d: `M${GUTTER},${y(value)}H${scale.x(scale.to)}` }),
				svg("text", { class: "end", x: GUTTER - 8, y: y(value) + 4 }, label),
			]),
			clipped(scale, panel.height, layers.map(shape)),
		];
	}

	function read(time) {
		const index = stepped ? indexAt(times, time) : nearestIndex(times, time);

		return {
			time: stepped ? time : times[index],
			heading: stepped && index > 0 &&
				`Highest from ${moment(times[index - 1])} to ${moment(times[index])}`,
			rows: series.map((one) => ({
				...one, figure: `${(one.values[index] && one.sign) || ""}${one.show(one.values[index], index)}`,
			})),
		};
	}

	return {
		...panel, legend: series.filter((one) => one.shape !== "none"), draw, read, stops: () => times,
	};
}

// One lane for each queue, with a bar wherever it kept its device busy.
function spanPanel(spans, queueOf) {
	const lanes = [...new Set(spans.map((span) => span.queue))].sort((a, b) => a - b);
	const names = [...new Set(spans.map((span) => span.name))];
	const series = new Map(names.map((name, i) => [name, {
		label: name ?? "several commands", colour: i < SPAN_COLOURS ? `c${i}` : "muted", shape: "area",
	}]));
	const height = lanes.length * LANE_HEIGHT + 4;
	let slackNs = 0;

	function bar(span, scale) {
		const left = scale.x(Math.max(span.start_ns, scale.from));
		const width = scale.x(Math.min(span.end_ns, scale.to)) - left;

		return svg("rect", {
			class: span.commands > 1 ? "span merged" : "span",
			style: `color:var(--${series.get(span.name).colour})`,
			x: left, y: lanes.indexOf(span.queue) * LANE_HEIGHT + 4,
			width: Math.max(width, 0.75), height: LANE_HEIGHT - 6,
		});
	}

	function draw(scale) {
		slackNs = (3 * (scale.to - scale.from)) / scale.width;
		return [
			lanes.map((id, lane) => svg("text",
				{ class: "end", x: GUTTER - 8, y: lane * LANE_HEIGHT + 17 }, `Queue ${id}`)),
			spans.filter((span) => span.end_ns >= scale.from && span.start_ns <= scale.to &&
				!series.get(span.name).off).map((span) => bar(span, scale)),
		];
	}

	const queueAt = (y) => lanes[Math.min(lanes.length - 1, Math.max(0, Math.floor(y / LANE_HEIGHT)))];
	const middle = (span) => (span.start_ns + span.end_ns) / 2;

	// The middle of what is visible of each span.
	function stops(y, [from, to]) {
		return spans.filter((span) => span.queue === queueAt(y) && span.end_ns >= from && span.start_ns <= to)
			.map((span) => (Math.max(span.start_ns, from) + Math.min(span.end_ns, to)) / 2)
			.sort((a, b) => a - b);
	}

	function read(time, y) {
		const queue = queueAt(y);
		// Where spans overlap, each is the nearest at its own middle.
		const within = (slack) => spans.filter((span) => span.queue === queue &&
			span.start_ns - slack <= time && time <= span.end_ns + slack)
			.sort((a, b) => Math.abs(middle(a) - time) - Math.abs(middle(b) - time))[0];
		const span = within(0) ?? within(slackNs);

		if (!span)
			return { time, rows: [{ label: queueName(queueOf(queue)), figure: "no span here" }] };
		return {
			time,
			heading: `${queueName(queueOf(queue))}, from ${moment(span.start_ns)}`,
			rows: [
				{ ...series.get(span.name), figure: duration(span.end_ns - span.start_ns) },
				span.commands > 1 &&
					{ label: "Commands merged, gaps included", figure: count(span.commands) },
			].filter(Boolean),
		};
	}

	return {
		id: "spans", title: "Device activity", height, draw, read, stops, lanes: lanes.length,
		note: spans.some((span) => span.commands > 1) && "paler bars are merged commands",
		legend: [...series.values()].slice(0, SPAN_COLOURS),
	};
}
