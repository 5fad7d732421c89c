// The timeline: panels that share one time axis, one cursor and one zoom.

const FIRST_QUEUES = 4;
const RULER_HEIGHT = 22;
const NEAR_PIXELS = 9;
const LETTER_PIXELS = 6.8;
const NARROWEST_NS = 1000;

// A device's size is drawn where it is near enough to matter.
function sizeSeries(profile, { device, samples }) {
	return device.global_bytes > 0 && (refusedBytes(profile, device) || 2 * device.peak_bytes > device.global_bytes) ? [{
		label: "Size of the device", colour: "ink", shape: "dashed", show: size,
		values: samples.map(() => device.global_bytes),
	}] : [];
}

// The same panels in the same order, however they are stacked.
function memoryPanels(profile, places, times, byOwner) {
	const series = (shape) => (cause) => ({
		...cause, shape, show: size, values: profile.timeline.map(({ memory }) => memory[cause.key]),
	});
	const used = (one) => largest(one.values) > 0;
	const shared = { times, units: SIZE_UNITS };
	const colours = lineColours(places);
	const allDevices = series("area")(DEVICE);
	const devices = places.filter(({ device }) => device && (device.own_memory || profile.settings.device_bytes));

	return [
		seriesPanel({
			...shared, id: "host", title: "Host memory", height: 220,
			note: `areas are allocated${byOwner && profile.settings.heap ? "" : " by the driver"}, stacked; ` +
				"lines are resident",
			series: [
				...(byOwner ? seriesByOwner(places[0], colours) : allocatedCauses(profile).map(series("area")).filter(used)),
				// The resident size may dwarf the owners.
				...[series("line")(RESIDENT), series("dashed")(UNATTRIBUTED)]
					.map((line) => ({ ...line, off: byOwner })),
			],
		}),
		...devices.map((place) => seriesPanel({
			...shared, id: place.id, title: `${place.title} memory`, height: 140,
			note: joined(place.device.name, !place.device.own_memory && "what a discrete one would hold"),
			series: [...(byOwner ? seriesByOwner(place, colours) : seriesByCause(place)),
				...sizeSeries(profile, place)],
		})),
		!profile.devices.length && used(allDevices) &&
			seriesPanel({ ...shared, id: "device", title: "Device memory", height: 90, series: [allDevices] }),
	].filter(Boolean);
}

function queuePanel(profile, times, queue) {
	const levels = profile.timeline.map((point) =>
		point.levels.find((level) => level.queue === queue.id));
	const series = (key, label, colour, shape, show, sign) =>
		({ label, colour, shape, show, sign, values: levels.map((level) => level?.[key] ?? 0) });
	const basis = { exact: "", sampled: ", sampled" }[queue.depth_basis] ?? ", upper bound";
	const depth = series("depth", `Depth${basis}`, "c0", "area", count, depthSign(queue));
	const unflushed = series("unflushed", "Unflushed", "c1", "line", count);
	// A record does not say when a peak came that its points miss, such as a blocking command's.
	const missed = [[depth, queue.peak_depth, "depth"], [unflushed, queue.peak_unflushed, "unflushed"]]
		.filter(([{ values }, peak]) => peak > largest(values));

	for (const [one] of missed)
		one.sign ||= AT_LEAST;
	return seriesPanel({
		id: `queue-${queue.id}`, title: queueName(queue), height: 96,
		note: joined(queue.device, missed.length > 0 && `between samples: ${missed.map(([one, peak, name]) =>
			`${name} ${one === depth ? depthSign(queue) : ""}${count(peak)}`).join(", ")}`),
		times, units: COUNT_UNITS, stepped: true,
		series: [depth, unflushed, series("held_bytes", "Held", null, "none", size, bytesSign(queue))],
	});
}

// The queues that the timeline shows: those with a finding first, then the deepest.
function chartedQueues(profile) {
	const peaks = new Map();
	const named = (id) => profile.findings.some((finding) => finding.queue === id);

	for (const level of profile.timeline.flatMap((point) => point.levels))
		peaks.set(level.queue, largest([peaks.get(level.queue) ?? 0, level.depth, level.unflushed]));
	return [...peaks.keys()].sort((a, b) => named(b) - named(a) || peaks.get(b) - peaks.get(a));
}

class Timeline {
	// `onRange` is given the zoomed times, or null for the whole run, and the chart's id.
	constructor(profile, places, onRange) {
		this.profile = profile;
		this.places = places;
		this.onRange = onRange;
		this.times = profile.timeline.map((point) => point.memory.time_ns);
		this.end = largest([1, ...this.times, largest(profile.timing.spans.map((span) => span.end_ns)),
			...profile.findings.map((finding) => finding.time_ns)]);
		this.range = [0, this.end];
		this.frames = [];
		this.pinsTop = profile.marks.length ? RULER_HEIGHT : 0;
		this.ruler = svg("svg",
			{ class: "ruler", height: this.pinsTop + (profile.findings.length ? RULER_HEIGHT : 1) });
		this.tooltip = el("div.tooltip", { hidden: "", role: "status" });
		this.reset = el("button", { hidden: "", click: () => this.zoomOut() }, "Reset zoom");
		this.element = el("div.card.timeline", this.tooltip);
		this.addPanels();
		new ResizeObserver(() => requestAnimationFrame(() => {
			if (this.ruler.clientWidth && this.ruler.clientWidth !== this.scale?.width)
				this.draw();
		})).observe(this.ruler);
	}

	addPanels() {
		const { profile, times } = this;
		const queueOf = (id) => profile.queues.find((queue) => queue.id === id) ?? { id };
		const addQueues = (ids) => ids.forEach((id) => this.add(queuePanel(profile, times, queueOf(id))));
		const queues = times.length > 1 ? chartedQueues(profile) : [];
		const rest = queues.splice(FIRST_QUEUES);

		if (times.length > 1)
			memoryPanels(profile, this.places, times, false).forEach((panel) => this.add(panel));
		addQueues(queues.sort((a, b) => a - b));
		if (profile.timing.spans.length)
			this.add(spanPanel(profile.timing.spans, queueOf));
		this.more = el("p.more", rest.length > 0 && el("button", {
			click: () => {
				addQueues(rest);
				replace(this.more);
				this.draw();
			},
		}, `Show ${counted(rest.length, "more queue")}`));
	}

	stackBy(byOwner) {
		memoryPanels(this.profile, this.places, this.times, byOwner).forEach((panel, i) => {
			this.frames[i].panel = panel;
			this.caption(this.frames[i]);
		});
		this.draw();
	}

	caption({ panel, caption }) {
		const toggle = (series) => el("button", {
			"aria-pressed": String(!series.off),
			click: (event) => {
				series.off = !series.off;
				event.currentTarget.setAttribute("aria-pressed", !series.off);
				this.draw();
			},
		}, swatch(series.colour, series.shape), series.label);

		replace(caption, el("h3", panel.title, panel.note && el("span.note", panel.note)),
			el("div.legend", panel.legend.map(toggle)));
	}

	add(panel) {
		const frame = {
			panel, lane: 0, caption: el("figcaption"),
			cursor: svg("rect", { class: "cursor", height: panel.height }),
		};

		frame.plot = svg("svg", {
			class: "plot", height: panel.height + 16, tabindex: 0, role: "img",
			"aria-label": `${panel.title} over time. The arrow keys read its values; + and - zoom.`,
			pointerdown: (event) => this.press(frame, event),
			pointermove: (event) => this.move(frame, event),
			pointerup: (event) => this.release(frame, event),
			pointercancel: () => this.leave(),
			pointerleave: (event) => event.pointerType !== "touch" && this.leave(),
			blur: () => this.pressed === undefined && this.leave(),
			dblclick: () => this.zoomOut(),
			keydown: (event) => this.key(frame, event),
		});
		this.frames.push(frame);
		this.caption(frame);
		this.element.append(el("figure", { id: `chart-${panel.id}` }, frame.caption,
			this.frames.length === 1 && this.ruler, frame.plot));
	}

	draw() {
		const [from, to] = this.range;
		const width = Math.max(this.ruler.clientWidth, 2 * GUTTER);
		const x = (time) => GUTTER + ((time - from) / (to - from)) * (width - GUTTER - RIGHT_MARGIN);
		const rule = (kind, height) => (item) =>
			svg("path", { class: `rule ${item.severity ?? kind}`, d: `M${x(item.time_ns)},0V${height}` });

		this.scale = { from, to, width, x };
		const marks = this.spacedMarks();

		replace(this.ruler, this.drawPhases(marks), this.drawPins());
		for (const { panel, plot, cursor } of this.frames) {
			replace(plot, panel.draw(this.scale), marks.map(rule("phase", panel.height)),
				this.visible(this.profile.findings).map(rule("finding", panel.height)),
				timeTicks(this.scale).filter(({ value }) => x(value) < width - 24).map(({ value, label }) =>
					svg("text", { class: "middle", x: x(value), y: panel.height + 11 }, label)),
				cursor);
		}
	}

	visible(items) {
		return items.filter((item) => item.time_ns >= this.range[0] && item.time_ns <= this.range[1]);
	}

	// Marks closer than a few pixels would only shade the plot; zooming in shows them.
	spacedMarks() {
		let last = -Infinity;

		return this.visible(this.profile.marks).filter((mark) => {
			const apart = this.scale.x(mark.time_ns) - last >= NEAR_PIXELS;

			last = apart ? this.scale.x(mark.time_ns) : last;
			return apart;
		});
	}

	// As much of `text` as fits from an item to the next one, or to the edge.
	fitted(text, item, next, indent) {
		const room = (next ? this.scale.x(next.time_ns) : this.scale.width) - this.scale.x(item.time_ns);
		const letters = Math.floor((room - indent - NEAR_PIXELS) / LETTER_PIXELS);
		const shown = Array.from(printable(text ?? ""));

		if (shown.length <= letters)
			return text;
		return letters > 3 ? `${shown.slice(0, letters - 1).join("")}…` : "";
	}

	drawPins() {
		const findings = this.visible(this.profile.findings).sort((a, b) => a.time_ns - b.time_ns);

		return findings.map((finding, i) => svg("g", {
			class: `pin ${finding.severity}`,
			transform: `translate(${this.scale.x(finding.time_ns)},${this.pinsTop + 12})`,
		}, svg("title", {}, `${finding.kind}, from ${duration(finding.time_ns)}`),
		svg("circle", { r: 9 }),
		svg("text", { class: "middle badge", y: 4 }, this.profile.findings.indexOf(finding) + 1),
		svg("text", { x: 14, y: 4 }, this.fitted(finding.kind, finding, findings[i + 1], 14))));
	}

	drawPhases(marks) {
		return [
			this.profile.marks.length > 0 &&
				svg("text", { class: "end", x: GUTTER - 8, y: 15 }, "Phase"),
			marks.map((mark, i) => svg("g", {
				class: "mark", transform: `translate(${this.scale.x(mark.time_ns)})`,
			}, svg("title", {}, `${mark.name ?? "no phase"}, from ${duration(mark.time_ns)}`),
			svg("path", { class: "rule phase", d: `M0,4V${2 * RULER_HEIGHT}` }),
			svg("text", { x: 5, y: 15 }, this.fitted(mark.name, mark, marks[i + 1], 0)))),
		];
	}

	zoom(from, to, frame) {
		this.range = [Math.max(0, Math.floor(from)), Math.min(this.end, Math.ceil(to))];
		this.reset.hidden = this.range[0] === 0 && this.range[1] === this.end;
		this.leave();
		this.draw();
		this.onRange(this.reset.hidden ? null : this.range, frame?.panel.id);
	}

	// Gives whether it was zoomed.
	zoomOut() {
		const was = !this.reset.hidden;

		if (was)
			this.zoom(0, this.end);
		this.leave();
		return was;
	}

	timeAt(frame, event) {
		const { from, to, width } = this.scale;
		const share = (event.clientX - frame.plot.getBoundingClientRect().left - GUTTER) /
			(width - GUTTER - RIGHT_MARGIN);

		return from + Math.min(1, Math.max(0, share)) * (to - from);
	}

	press(frame, event) {
		if (event.button !== 0)
			return;
		this.move(frame, event);
		this.pressed = this.timeAt(frame, event);
		frame.plot.setPointerCapture(event.pointerId);
	}

	dragged(frame, event) {
		const ends = [this.pressed, this.timeAt(frame, event)].sort((a, b) => a - b);

		return this.pressed !== undefined &&
			this.scale.x(ends[1]) - this.scale.x(ends[0]) > NEAR_PIXELS && ends;
	}

	move(frame, event) {
		const ends = this.dragged(frame, event);

		this.tooltip.hidden = true;
		if (ends)
			this.showCursor(...ends);
		else
			this.read(frame, this.timeAt(frame, event),
				event.clientY - frame.plot.getBoundingClientRect().top);
	}

	release(frame, event) {
		const ends = this.dragged(frame, event);

		this.pressed = undefined;
		if (ends)
			this.zoom(...ends, frame);
	}

	// The time that a key moves the cursor to, if any.
	stopAfter(frame, key) {
		const now = this.time ?? -1;
		const times = frame.panel.stops(frame.lane * LANE_HEIGHT, this.range)
			.filter((time) => time >= this.range[0] && time <= this.range[1]);
		const nearest = frame.panel.lanes && (times[nearestIndex(times, now)] ?? Math.max(now, this.range[0]));

		return {
			ArrowRight: times.find((other) => other > now) ?? times.at(-1),
			ArrowLeft: times.filter((other) => other < now).at(-1) ?? times[0],
			ArrowUp: nearest, ArrowDown: nearest, Home: times[0], End: times.at(-1),
		}[key];
	}

	// Keeps the cursor in the middle, as far as the ends of the run allow.
	zoomBy(frame, factor) {
		const { time } = this;
		const [from, to] = this.range;
		const width = Math.min(this.end, Math.max(NARROWEST_NS, (to - from) * factor));
		const start = Math.min(this.end - width, Math.max(0, (time ?? (from + to) / 2) - width / 2));

		this.zoom(start, start + width, frame);
		if (time !== undefined)
			this.read(frame, time, frame.lane * LANE_HEIGHT);
	}

	// With Shift the cursor leaves an anchor behind, and Enter zooms to what lies between them.
	key(frame, event) {
		const factor = { "+": 0.5, "=": 0.5, "-": 2 }[event.key];
		const lane = frame.lane + ({ ArrowUp: -1, ArrowDown: 1 }[event.key] ?? 0);
		const chosen = () => this.anchor !== undefined && this.anchor !== this.time &&
			[this.anchor, this.time].sort((a, b) => a - b);

		if (event.ctrlKey || event.altKey || event.metaKey)
			return;
		if (lane >= 0 && lane < frame.panel.lanes)
			frame.lane = lane;
		const time = this.stopAfter(frame, event.key);

		if (factor) {
			this.zoomBy(frame, factor);
		} else if (event.key === "Enter" && chosen()) {
			this.zoom(...chosen(), frame);
		} else if (time !== undefined) {
			this.anchor = event.shiftKey ? this.anchor ?? this.time ?? this.range[0] : undefined;
			this.read(frame, time, frame.lane * LANE_HEIGHT);
			if (chosen())
				this.showCursor(...chosen());
		} else {
			return;
		}
		event.preventDefault();
	}

	leave() {
		this.time = this.pressed = this.anchor = undefined;
		this.tooltip.hidden = true;
		this.frames.forEach(({ cursor }) => cursor.removeAttribute("width"));
	}

	showCursor(from, to) {
		const { x } = this.scale;

		for (const { cursor } of this.frames)
			fill(cursor, { x: x(from), width: Math.max(x(to) - x(from), 0.01) }, []);
	}

	read(frame, pointed, y) {
		const { time, heading, rows } = frame.panel.read(pointed, y);
		const phase = phaseAt(this.profile, time);
		const near = this.profile.findings.filter((finding) =>
			Math.abs(this.scale.x(finding.time_ns) - this.scale.x(pointed)) <= NEAR_PIXELS);

		this.time = time;
		this.showCursor(time, time);
		replace(this.tooltip, el("strong", joined(heading || moment(time), phase)),
			rows.map((row) => el("div", row.colour ? swatch(row.colour, row.shape) : el("span.swatch.none"),
				el("span", row.label), el("span.number", row.figure))),
			near.map((finding) => el(`p.${finding.severity}`,
				`${finding.kind} arose at ${duration(finding.time_ns)}`)));
		this.tooltip.hidden = false;
		this.placeTooltip(frame, this.scale.x(Math.min(Math.max(time, this.range[0]), this.range[1])));
	}

	placeTooltip(frame, x) {
		const card = this.element.getBoundingClientRect();
		const plot = frame.plot.getBoundingClientRect();
		const width = this.tooltip.offsetWidth;
		const left = plot.left - card.left + x;

		this.tooltip.style.left =
			`${Math.max(0, left + width + 20 < card.width ? left + 16 : left - width - 16)}px`;
		this.tooltip.style.top = `${plot.top - card.top}px`;
	}
}

// A record keeps only the first marks. Where more came, the phase after the last is not known.
function marksDropped(profile) {
	return total(profile.phases.map((phase) => phase.entered)) > profile.marks.length;
}

function phaseAt(profile, time) {
	const mark = profile.marks.filter((other) => other.time_ns <= time).at(-1);

	return mark === profile.marks.at(-1) && marksDropped(profile) ? null : mark?.name;
}

const hasTimeline = (profile) => profile.timeline.length > 1 || profile.timing.spans.length > 0;

function timelineSection(timeline) {
	if (!timeline)
		return section("timeline", "Over time", "The run was too short for a timeline.");
	const { profile, times } = timeline;

	timeline.element.prepend(el("div.controls",
		times.length > 1 && choice("Stack", [[false, "By cause"], [true, "By owner"]],
			(byOwner) => timeline.stackBy(byOwner)).element,
		timeline.reset,
		el("span.note.keys", "Keys: arrows read, + and − zoom, Shift with arrows then Enter picks a range, ",
			"Escape zooms out")));
	return section("timeline", "Over time",
		["Point for values, drag to zoom and see below what grew, ",
			"click a name to hide it. ", marksDropped(profile) &&
			`Only the first ${count(profile.marks.length)} changes of phase are marked.`],
		timeline.element, timeline.more);
}
