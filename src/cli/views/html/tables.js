// The tables of one process.

const TEXT = { text: true };
const mono = (text) => el("code", text);
const nonZero = (value) => value || null;

function queueNotes(queue) {
	return joined(queue.out_of_order && "out of order",
		queue.folded > 0 && `stands for ${count(queue.folded)} queues`);
}

function queueColumns(queues, timing) {
	return [
		field("Queue", "id", (id, queue) =>
			el("span.unbroken", id, queue.name && ` ${queue.name}`, el("div.note", queueNotes(queue))), TEXT),
		field("Device", "device", (device) => el("span.clip", { title: device }, device), TEXT),
		field("Commands", "commands"),
		field("Peak depth", "peak_depth", count,
			{ sign: depthSign, help: "Commands enqueued and not yet complete" }),
		field("Peak unflushed", "peak_unflushed", count, { help: "Commands since the last flush" }),
		{
			title: "Per command", value: (queue) => nonZero(queue.bytes_per_command), show: size,
			sign: bytesSign, help: "Host memory that the driver takes for a pending command",
		},
		field("Peak held", "peak_held_bytes", size,
			{ sign: bytesSign, meter: "c0", help: "Host memory that the queue’s commands held" }),
		...ifAny(queues, (queue) => queue.peak_pinned_bytes,
			field("Peak pinned", "peak_pinned_bytes", size,
				{ meter: "c1", help: "Released buffers that pending commands kept alive" })),
		field("Flushes", "flushes"),
		field("Waits", "waits"),
		field("In waits", "wait_ns", duration, { help: "Wall time" }),
		field("CPU in waits", "wait_cpu_ns", duration, {
			sign: (queue) => queue.wait_cpu_sampled && ABOUT,
			help: "Near the wall time where the driver spins",
		}),
		...ifAny(queues, (queue) => queue.limit_waits,
			field("Limit waits", "limit_waits", count, { help: "Waits that CLQMEM_LIMIT added" }),
			field("In limit waits", "limit_wait_ns", duration)),
		field("Busy", "busy_ns", duration, {
			sign: () => timing.untimed_commands > 0 && AT_LEAST,
			help: `Of the ${duration(timing.duration_ns)} from the first start to the last end`,
		}),
	];
}

function overlapColumns(timing) {
	const sign = () => timing.untimed_commands + timing.late_commands > 0 && AT_LEAST;
	const turns = (title, cause) => ifAny(timing.pairs, (pair) => pair[cause].count, {
		title, value: (pair) => pair[cause].count,
		help: "How often a command ran only after the other queue’s, for this cause",
	});

	return [
		{
			title: "Queues", text: true,
			value: (pair) => `${pair.first_queue} and ${pair.second_queue}`,
		},
		field("Both running", "overlap_ns", duration, { sign, meter: "c2" }),
		...ifAny(timing.pairs, (pair) => pair.crowded_ns,
			field("Of that, one filled the device", "crowded_ns", duration, { sign })),
		...turns("Turns: event dependency", "dependency"),
		...turns("Turns: host wait", "host_wait"),
		...turns("Turns: device full", "device_full"),
		...turns("Turns: cause unknown", "unknown"),
	];
}

function sizeColumn(title, name) {
	const extents = (kernel) => kernel[name].slice(0, kernel.dimensions);

	return {
		title, help: "Of the latest launch",
		value: (kernel) => (kernel.dimensions ? extents(kernel).reduce((a, b) => a * b) : null),
		show: (items, kernel) => (items ? extents(kernel).map(count).join("×") : "auto"),
	};
}

function timeColumn(title, name, more) {
	return {
		title, show: duration, ...more,
		value: (kernel) => (kernel.timed_launches ? kernel[name] / kernel.timed_launches : null),
	};
}

function kernelNames(kernels) {
	return [
		field("Kernel", "name", mono, TEXT),
		...ifAny(kernels, (kernel) => kernel.device !== kernels[0].device,
			field("Device", "device", String, TEXT)),
	];
}

function kernelColumns(kernels, sign) {
	return [
		field("Launches", "launches"),
		...ifAny(kernels, (kernel) => kernel.refused, field("Refused", "refused")),
		{
			title: "Per launch", value: (kernel) => nonZero(kernel.bytes_per_launch), show: size, sign,
			help: "Host memory that the driver takes for a pending launch",
		},
		sizeColumn("Global size", "global_size"),
		sizeColumn("Local size", "local_size"),
		field("Arguments", "argument_bytes", size),
		field("Buffers", "buffer_bytes", size, { help: "The size of the buffers among its arguments" }),
		timeColumn("Mean device time", "device_ns"),
		timeColumn("Mean queued time", "queued_ns"),
		{
			title: "Total device time", show: duration, meter: "c2",
			value: (kernel) => (kernel.timed_launches ? kernel.device_ns : null),
			sign: (kernel) => kernel.timed_launches < kernel.launches && AT_LEAST,
		},
	];
}

function resourceColumns(kernels) {
	return [
		field("Largest group", "max_work_group", count, { help: "As the driver reports it" }),
		field("Static local", "static_local_bytes", size),
		field("Dynamic local", "dynamic_local_bytes", size),
		field("Private", "private_bytes", size),
		field("Registers", "registers"),
		...ifAny(kernels, (kernel) => kernel.register_cap,
			{ title: "Register cap", value: (kernel) => nonZero(kernel.register_cap) }),
		field("Stack frame", "stack_frame_bytes", size, { help: "A stack frame is not a spill" }),
		field("Spill stores", "spill_store_bytes", size),
		field("Spill loads", "spill_load_bytes", size),
		field("Spill memory", "spill_bytes", size),
		field("Groups per unit", "unit_groups", count,
			{ help: "Work-groups that fit on a compute unit, worked out from the device’s limits" }),
		field("Limited by", "limiter", String, TEXT),
	];
}

function siteColumns() {
	const sign = (site) => site.sampled && ABOUT;

	return [
		{ title: "Call site", text: true, value: (site) => siteText(site), show: (_, site) => siteStack(site) },
		field("What", "what", mono, TEXT),
		field("Commands", "count", count, { sign }),
		field("Allocated in all", "bytes", size,
			{ sign, meter: "c0", help: "Over the whole run, not at one time" }),
	];
}

const OBJECT_COLUMNS = [
	field("Kind", "kind", String, TEXT),
	field("Created", "created"),
	field("Peak live", "peak_live", count,
		{ sign: (row) => row.peak_live_bound > row.peak_live && AT_LEAST }),
	field("Still live", "live"),
];

const PHASE_COLUMNS = [
	field("Phase", "name", String, TEXT),
	field("Entered", "entered"),
	field("Time", "duration_ns", duration),
	field("Commands", "commands"),
	field("Peak resident", "peak_rss_bytes", size),
];

function tableSection(id, title, columns, rows) {
	return rows.length > 0 && section(id, title, null, table(columns, rows));
}

// One table, or two where timing or the compiler's figures would make it too wide.
function kernelSections(kernels, sign) {
	const part = (id, title, ...columns) =>
		tableSection(id, title, kernelNames(kernels).concat(...columns), kernels);
	const [costs, resources] = [kernelColumns(kernels, sign), resourceColumns(kernels)];

	if (!kernels.some((kernel) => kernel.timed_launches || kernel.registers !== null))
		return part("kernels", "Kernels", costs, resources);
	return [part("kernels", "Kernels", costs), part("resources", "Kernel resources", resources)];
}

function tableSections(profile, occupancy) {
	const { queues, timing } = profile;
	const mostFirst = (rows, name) => [...rows].sort((a, b) => b[name] - a[name]);
	const kernels = mostFirst(profile.kernels.map((kernel, i) => ({ ...kernel, ...occupancy[i] })),
		"launches");
	const sign = () => queues.some(bytesSign) && ABOUT;
	const objects = Object.entries(profile.objects).map(([kind, counts]) => ({ kind, ...counts }));

	return [
		tableSection("queues", "Queues", queueColumns(queues, timing),
			queues.length > FIRST_ROWS ? mostFirst(queues, "peak_held_bytes") : queues),
		tableSection("overlap", "Overlap between queues", overlapColumns(timing), timing.pairs),
		kernelSections(kernels, sign),
		tableSection("sites", "Call sites", siteColumns(), mostFirst(profile.sites, "count")),
		tableSection("phases", "Phases",
			[...PHASE_COLUMNS, field("Peak held", "peak_held_bytes", size, { sign, meter: "c0" })],
			profile.phases),
		el("div.columns",
			tableSection("commands", "Commands", [
				field("Type", "name", mono, TEXT), field("Commands", "commands"),
				field("Per command", "bytes_per_command", size, { sign }),
			], profile.command_types),
			tableSection("objects", "Objects", OBJECT_COLUMNS, objects.filter((row) => row.created))),
	];
}
