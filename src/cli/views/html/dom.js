// Builds elements. A string only ever becomes a text node or an attribute's value, never markup.

const present = (item) => item !== null && item !== undefined && item !== false;

function fill(element, attributes, children) {
	for (const [name, value] of Object.entries(attributes)) {
		if (typeof value === "function")
			element.addEventListener(name, value);
		else if (present(value))
			element.setAttribute(name, printable(String(value)));
	}
	for (const child of children.flat(Infinity).filter(present))
		element.append(child instanceof Node ? child : printable(String(child)));
	return element;
}

// el("td.number", { title: "…" }, children…). A function among the attributes is a listener.
function el(selector, ...children) {
	const [tag, ...classes] = selector.split(".");
	const attributes = children[0]?.constructor === Object ? children.shift() : {};

	return fill(document.createElement(tag), { class: classes.join(" ") || null, ...attributes },
		children);
}

function svg(tag, attributes, ...children) {
	return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function replace(element, ...children) {
	element.replaceChildren();
	return fill(element, {}, children);
}

function section(id, title, note, ...children) {
	return el("section", { id }, el("h2", title), note && el("p.note", note), children);
}

function swatch(colour, shape = "area") {
	return el(`span.swatch.${shape}`, { style: `color:var(--${colour})` });
}

function meter(share, colour) {
	return el("span.meter",
		el("span", { style: `width:${share * 100}%;background:var(--${colour})` }));
}

// `items` are [label, figure] pairs.
function tiles(items) {
	return el("dl.tiles", items.filter(Boolean).map(([label, figure]) =>
		el("div", el("dt", label), el("dd", figure))));
}

// Buttons of which one is pressed, at first the first. `options` are [value, label] pairs.
function choice(label, options, choose) {
	const set = (chosen) => options.forEach(([value], i) =>
		buttons[i].setAttribute("aria-pressed", value === chosen));
	const buttons = options.map(([value, text]) => el("button", {
		click: () => {
			set(value);
			choose(value);
		},
	}, text));

	set(options[0][0]);
	return { set, element: el("span.choice", { role: "group", "aria-label": label }, buttons) };
}

const pageData = JSON.parse(document.getElementById("data").textContent);
