// Call sites: which frame is "the line", and how a stack is shown. As in the text report, the line
// is the innermost frame that is not a library's.

/* global baseName, el, replace */
/* exported siteStack, siteText */

/**
 * @typedef {object} Frame
 * @property {?string} module
 * @property {number} offset
 * @property {?string} function
 * @property {?string} file
 * @property {number} line
 * @property {boolean} library
 *
 * @typedef {object} Site
 * @property {number} id
 * @property {?string} what
 * @property {boolean} sampled
 * @property {number} count_error
 * @property {Frame[]} frames innermost first
 */

/**
 * @param {Frame} frame
 * @returns {string} "solver.c:41 in step", or what is known of that
 */
function frameText(frame) {
	if (frame.file && frame.line) {
		const line = `${baseName(frame.file)}:${frame.line}`;

		return frame.function ? `${line} in ${frame.function}` : line;
	}
	if (!frame.module)
		return frame.function ?? "an unknown place";
	const address = `${baseName(frame.module)}+0x${frame.offset.toString(16)}`;

	return frame.function ? `${frame.function} (${address})` : address;
}

/**
 * @param {Site} site
 * @returns {Frame[]} the program's own frames, or all of them where it has none
 */
function ownFrames({ frames }) {
	const own = frames.filter((frame) => !frame.library);

	return own.length ? own : frames;
}

/**
 * @param {Site} site
 * @param {number} [depth] how many of the program's frames to name
 * @returns {string}
 */
function siteText(site, depth = 1) {
	return ownFrames(site).slice(0, depth).map(frameText).join(", from ") || "an unknown place";
}

/**
 * The line, which opens to the whole stack. That is built only then, since a table may have a
 * thousand stacks of 64 frames.
 * @param {Site} site
 * @param {number} [depth]
 * @returns {HTMLElement}
 */
function siteStack(site, depth = 1) {
	const [own] = ownFrames(site);
	const line = el("code", { title: own?.file ?? own?.module }, siteText(site, depth));

	if (site.frames.length < 2)
		return line;
	const stack = el("div");
	const row = (frame, i) => el(frame.library ? "div.library" : "div", i ? "from " : "at ",
		el("code", { title: frame.file ?? frame.module }, frameText(frame)));

	return el("details.stack", { toggle: () => replace(stack, site.frames.map(row)) },
		el("summary", line), stack);
}
