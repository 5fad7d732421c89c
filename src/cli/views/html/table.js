// Sortable tables. A column is
//   title, help   its heading, and what that means
//   value(row)    what it sorts by; null where unknown. A column of nulls is left out.
//   show(value, row), sign(row)   how to print it, and its mark where it is not exact
//   text          it holds words: aligned left, and sorted from A to Z first
//   wide          on a phone it gets a line of its own, under the row's figures
//   meter         a colour, for a bar beside the figure

const FIRST_ROWS = 20;
const NATURAL_ORDER = new Intl.Collator("en", { numeric: true });

function sortRows(rows, column, ascending) {
	const compare = (a, b) => (typeof a === "string" ? NATURAL_ORDER.compare(a, b) : a - b);
	const known = rows.filter((row) => column.value(row) !== null);

	known.sort((a, b) => compare(column.value(a), column.value(b)) * (ascending ? 1 : -1));
	return known.concat(rows.filter((row) => column.value(row) === null));
}

function tableCell(column, row, most) {
	const value = column.value(row);
	const show = column.show ?? (column.text ? String : count);
	const cell = el(column.wide ? "td.wide" : column.text ? "td" : "td.number");

	if (value === null)
		return cell;
	return replace(cell, value !== 0 && column.sign?.(row), show(value, row),
		column.meter && meter(most ? value / most : 0, column.meter));
}

// `matches(row, word)` adds a box that filters the rows. `order` keeps the sort for a table that
// takes this one's place.
function table(allColumns, rows, matches, limit = FIRST_ROWS, order = {}) {
	const columns = allColumns.filter((column) => rows.some((row) => column.value(row) !== null));
	const most = columns.map((column) => column.meter && largest(rows.map(column.value)));
	const view = { rows, words: [], limit, sorted: null, ascending: false };
	const body = el("tbody");
	const footer = el("p.more");
	const headings = columns.map((column) =>
		el(column.text ? "th" : "th.number", { scope: "col", title: column.help },
			el("button", { click: () => sortBy(column) }, column.title)));

	function sortBy(column, ascending = view.sorted === column ? !view.ascending : Boolean(column.text)) {
		Object.assign(view, { sorted: column, ascending });
		Object.assign(order, { title: column.title, ascending });
		headings.forEach((heading) => heading.removeAttribute("aria-sort"));
		headings[columns.indexOf(column)].setAttribute("aria-sort", ascending ? "ascending" : "descending");
		update({ rows: sortRows(rows, column, view.ascending) });
	}

	function update(change) {
		Object.assign(view, change);
		const found = view.rows.filter((row) => view.words.every((word) => matches(row, word)));

		replace(body, found.slice(0, view.limit).map((row) =>
			el("tr", columns.map((column, i) => tableCell(column, row, most[i])))));
		replace(footer, !found.length && "Nothing matches.", found.length > view.limit &&
			el("button", { click: () => update({ limit: Infinity }) },
				`Show all ${count(found.length)}`));
	}

	const sorted = columns.find((column) => column.title === order.title);

	if (sorted)
		sortBy(sorted, order.ascending);
	else
		update({});
	return el("div",
		matches && el("input", {
			type: "search", placeholder: "Filter", "aria-label": "Filter the rows",
			input: (event) => update({ words: event.target.value.toLowerCase().split(/\s+/) }),
		}),
		el("div.card.scroll", el("table", el("thead", el("tr", headings)), body)), footer);
}

// A column that prints one field of each row.
function field(title, name, show, more) {
	return { title, value: (row) => row[name], show, ...more };
}

// The column, unless `test` holds for no row: for figures that are nearly always zero.
function ifAny(rows, test, ...columns) {
	return rows.some(test) ? columns : [];
}
