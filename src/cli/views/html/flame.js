// The flame graph: callers above, and under each stack what its memory is. A box is a button, as
// wide as its bytes.

/* global amountText, causeOf, el, frameText, joined, ownFrames, ownerWhat, percent, replace,
   siteText */
/* exported Flame */

/**
 * @typedef {object} Box
 * @property {string} label
 * @property {?string} detail a frame's path, or who keeps an owner alive
 * @property {string} colour that of its largest owner
 * @property {boolean} isOwner or else a frame
 * @property {Amount} amount
 * @property {Holding[]} holdings all that are under it, largest first
 * @property {?Box} parent
 * @property {Map<string, Box>} children
 */

const BOX_HEIGHT = 22;
// What is under a box narrower than this is drawn only once it is zoomed, which bounds the drawing.
const NARROW_SHARE = 0.005;
// Below this there is no room for a label.
const LABEL_SHARE = 0.03;

/**
 * @param {Box} box
 * @returns {Box[]} its children, widest first
 */
function boxesUnder(box) {
	return [...box.children.values()].sort((a, b) => b.amount.bytes - a.amount.bytes);
}

/**
 * @param {Owner} owner
 * @param {boolean} withLibraries
 * @returns {Array<{ key: string, label: string, detail: ?string }>} from the root
 */
function stepsTo(owner, withLibraries) {
	const frames = withLibraries ? owner.site.frames : ownFrames(owner.site);
	const what = ownerWhat(owner);
	const kept = owner.keeper.id ? `kept by ${keeperWhat(owner)} made at ${siteText(owner.keeper)}` : null;

	return frames.map((frame) => {
		const [label, detail] = [frameText(frame), frame.file ?? frame.module];

		return { key: `${label}\n${detail}`, label, detail };
	}).reverse().concat({ key: `\n${what}\n${kept}`, label: what, detail: kept, isOwner: true });
}

/**
 * @param {Owner} owner
 * @returns {string} "kernels"
 */
function keeperWhat(owner) {
	return `${owner.keeper.what ?? "object"}s`;
}

/**
 * @param {string} title
 * @param {Holding[]} holdings largest first
 * @param {boolean} withLibraries
 * @returns {Box} the root
 */
function flameTree(title, holdings, withLibraries) {
	const make = (step, parent, colour) => ({
		...step, parent, colour, holdings: [], children: new Map(),
		amount: { bytes: 0, error: 0, hidden: 0 },
	});
	const root = make({ label: title }, null, "c5");

	for (const holding of holdings) {
		let box = root;

		for (const step of stepsTo(holding.owner, withLibraries)) {
			if (!box.children.has(step.key))
				box.children.set(step.key, make(step, box, causeOf(holding.owner).colour));
			box = box.children.get(step.key);
		}
		for (; box; box = box.parent) {
			box.holdings.push(holding);
			for (const part of ["bytes", "error", "hidden"])
				box.amount[part] += holding[part] ?? 0;
		}
	}
	return root;
}

/** Draws one tree at a time, and keeps which box is zoomed and which has the focus. */
class Flame {
	/** @param {function(): void} onZoom */
	constructor(onZoom) {
		this.onZoom = onZoom;
		this.graph = el("div.flame", {
			"role": "group",
			"aria-label": "Flame graph. The arrow keys move, Enter zooms in and Escape zooms out.",
			"keydown": (event) => this.key(event),
			"pointerleave": () => this.describe(this.current),
		});
		this.caption = el("p.reading");
		this.element = el("div", this.graph, this.caption);
	}

	/**
	 * @param {string} title
	 * @param {Holding[]} holdings largest first
	 * @param {boolean} withLibraries
	 * @returns {void}
	 */
	show(title, holdings, withLibraries) {
		this.root = flameTree(title, holdings, withLibraries);
		this.element.hidden = !holdings.length;
		this.zoom(this.root);
	}

	/**
	 * @param {Box} box
	 * @returns {void}
	 */
	zoom(box) {
		const hadFocus = this.graph.contains(document.activeElement);
		const above = [];

		this.zoomed = this.current = box;
		/** @type {Map<Box, HTMLElement>} */
		this.buttons = new Map();
		/** @type {Box[][]} */
		this.rows = [];
		for (let caller = box.parent; caller; caller = caller.parent)
			above.unshift(caller);
		above.forEach((caller, depth) => this.addBox(caller, depth, 0, 1).classList.add("above"));
		this.addTree(box, above.length, 0);
		this.graph.style.height = `${this.rows.length * BOX_HEIGHT}px`;
		replace(this.graph, [...this.buttons.values()]);
		this.select(box);
		if (hadFocus)
			this.buttons.get(box).focus();
		this.onZoom();
	}

	/**
	 * @param {Box} box
	 * @param {number} depth
	 * @param {number} left a share of the width
	 * @returns {void}
	 */
	addTree(box, depth, left) {
		const share = (some) => some.amount.bytes / (this.zoomed.amount.bytes || 1);
		let next = left;

		this.addBox(box, depth, left, share(box));
		for (const child of share(box) < NARROW_SHARE ? [] : boxesUnder(box)) {
			this.addTree(child, depth + 1, next);
			next += share(child);
		}
	}

	/**
	 * @param {Box} box
	 * @param {number} depth
	 * @param {number} left
	 * @param {number} width
	 * @returns {HTMLElement}
	 */
	addBox(box, depth, left, width) {
		const figure = amountText(box.amount);
		const button = el(box.isOwner ? "button.owner" : "button", {
			"tabindex": -1,
			"aria-label": `${box.label} ${figure}`,
			"style": `left:${left * 100}%;width:${width * 100}%;top:${depth * BOX_HEIGHT}px;` +
				`--tone:var(--${box.colour})`,
			"click": () => this.zoom(box),
			"focus": () => this.select(box),
			"pointerenter": () => this.describe(box),
		}, width >= LABEL_SHARE && el("span", box.label, " ", el("span.figure", figure)));

		this.buttons.set(box, button);
		(this.rows[depth] ??= []).push(box);
		return button;
	}

	/**
	 * Fades the boxes under which nothing was found, and marks those that name a word.
	 * @param {string[]} words in lower case
	 * @param {Set<Holding>} found
	 * @returns {void}
	 */
	mark(words, found) {
		for (const [box, button] of this.buttons) {
			const leads = box.holdings.some((holding) => found.has(holding));
			const text = joined(box.label, box.detail).toLowerCase();

			button.classList.toggle("faded", !leads);
			button.classList.toggle("found", leads && words.some((word) => text.includes(word)));
		}
	}

	/**
	 * Makes a box the graph's one stop for the Tab key.
	 * @param {Box} box
	 * @returns {void}
	 */
	select(box) {
		this.buttons.get(this.current).tabIndex = -1;
		this.current = box;
		this.buttons.get(box).tabIndex = 0;
		this.describe(box);
	}

	/**
	 * @param {Box} box
	 * @returns {void}
	 */
	describe(box) {
		replace(this.caption, el("strong", amountText(box.amount)),
			` · ${percent(box.amount.bytes / (this.root.amount.bytes || 1))} · `, el("code", box.label),
			box.detail && el("span.note", ` ${box.detail}`));
	}

	/**
	 * @param {KeyboardEvent} event
	 * @returns {void}
	 */
	key(event) {
		const box = this.current;
		const row = this.rows.find((boxes) => boxes.includes(box));
		const moves = {
			ArrowUp: box.parent,
			ArrowDown: boxesUnder(box).find((child) => this.buttons.has(child)),
			ArrowLeft: row[row.indexOf(box) - 1],
			ArrowRight: row[row.indexOf(box) + 1],
		};

		if (!(event.key in moves) || event.altKey)
			return;
		event.preventDefault();
		this.buttons.get(moves[event.key])?.focus();
	}

	/** @returns {boolean} whether it was zoomed */
	zoomOut() {
		const was = this.zoomed !== this.root;

		if (was)
			this.zoom(this.root);
		return was;
	}
}
