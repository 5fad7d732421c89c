// The verdict, and a card for each finding.

const sentence = (text) => text.replace(/^[a-z](?=[a-z]*\s)/, (letter) => letter.toUpperCase());

// Keeps each size on one line with its unit.
function prose(text) {
	return (text ?? "").split(/(\d[\d.]* (?:[KMGT]i)?B\b)/).map((part, i) =>
		(i % 2 ? el("span.unbroken", part) : part));
}

// Green is only for a run that was seen to its end.
function noWarnings(complete, ...more) {
	return complete ? el("span.fine", "No warnings", more)
		: el("span", "Nothing to warn of as far as recorded", more);
}

function verdict({ findings, complete }) {
	const warnings = findings.filter(isWarning).length;
	const notes = findings.length > warnings && `, ${counted(findings.length - warnings, "note")}`;

	return warnings ? el("span.warning", counted(warnings, "warning"), notes) : noWarnings(complete, notes);
}

// What a site's count is of, which is seldom how often the line ran.
const COUNTED_BY_ROLE = new Map([
	["event made at", "commands behind it"], ["enqueued at", "commands"], ["polled at", "polls"],
	["mapped at", "mappings"], ["forked at", "children"], ["failed at", "times"], ["allocated at", "blocks"],
	...["made at", "retained at", "keeps alive", "held by"].map((role) => [role, "objects"]),
]);

function findingSite(site, index, sites) {
	const sign = site.sampled ? ABOUT : "";
	const noun = COUNTED_BY_ROLE.get(site.role) ?? "in all";

	return [
		site.role !== sites[index - 1]?.role && el("dt", site.role ?? "at"),
		el("dd.site", siteStack(site, 2), el("span.note",
			joined(site.what, site.count > 1 && `${sign}${count(site.count)} ${noun}`,
				site.bytes > 0 && `${sign}${size(site.bytes)}`))),
	];
}

// `rows` are further [dt, dd] pairs, to come first.
function findingCard(finding, badge, when, rows) {
	return el(`article.card.finding.${finding.severity}`,
		el("header", badge && el("span.badge", badge), el("strong", finding.severity),
			el("code", finding.kind), el("span.note", when)),
		el("h3", prose(sentence(finding.message ?? ""))),
		el("dl", rows, finding.sites.map(findingSite),
			finding.details.map((detail) => [el("dt", detail.label), el("dd", prose(detail.text))]),
			finding.fix && [el("dt.fix", "fix"), el("dd.fix", prose(finding.fix))]));
}

function findingsSection(profile) {
	return section("findings", verdict(profile), null,
		profile.findings.map((finding, i) => findingCard(finding, i + 1,
			joined(`from ${duration(finding.time_ns)}`, finding.phase && `in phase ${finding.phase}`))));
}
