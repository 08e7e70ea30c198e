// SPDX-License-Identifier: GPL-2.0
// A table that can be sorted and filtered, and that shows more rows on request.
//
// A column has a heading, a hint that explains it, a class that sets its width,
// value(row) to sort by, and cell(row). The first one names the row, and is what
// the filter searches.
/* global element, fill, button, count, percent, shorten */
/* exported Table, nameCell, shareCell */

const MORE_ROWS = 50;

// Where a name does not fit, its last part stays in view: that is the member or the method.
function shortLabel(name, title) {
	const short = shorten(name), at = short.length > 24 ? short.search(/(::|\.)[^.:<>]{1,18}$/) : -1;

	return at < 1 ? element("span", { class: "label", title }, short) :
		element("span", { class: "label parted", title },
			element("span", {}, short.slice(0, at)), element("span", {}, short.slice(at)));
}

// The whole name is in the tooltip, and is spelled out once the row is picked.
function nameCell({ name, detail, whole, isThin }, isPicked) {
	const title = [name, whole || detail].filter(Boolean).join("\n");

	return [
		isPicked ? element("span", { class: "label", title }, name) : shortLabel(name, title),
		(detail || isThin) && element("span", { class: "detail", title },
			isThin && element("em", { title: "It rests on a few samples, so it is mostly chance" }, "few samples"),
			detail && (isPicked ? whole || detail : shorten(detail))),
	];
}

function shareCell(share, title) {
	return element("span", { class: "share", style: `--share:${100 * share}%`, title }, percent(share));
}

function compare(a, b) {
	return typeof a === "string" ? a.localeCompare(b, "en", { numeric: true }) : a - b;
}

class Table {
	constructor(key, title, top) {
		Object.assign(this, { key, top, limit: top, sort: null });
		this.filter = element("input", {
			type: "search",
			id: `${key}-filter`,
			placeholder: "Filter",
			"aria-label": `Filter: ${title}`,
			input: () => this.draw(),
			keydown: event => event.key === "Escape" && this.filter.value && this.escape(event),
		});
		this.caption = element("p", { class: "caption" });
		this.body = element("div");
		this.node = element("section", { id: `live-${key}` },
			element("header", {}, element("h2", {}, title), this.filter), this.caption, this.body);
	}

	// The rows come in their natural order. These are optional: isPicked(row), pick(row),
	// below(row), which gives what to show under it, lastRows(hidden), which gives rows with a
	// name that sum up what is not shown, and the texts caption and remark.
	show(content) {
		this.content = { isPicked: () => false, below: () => null, lastRows: () => [], ...content };
		fill(this.caption, content.caption);
		this.draw();
	}

	// Make sure that the filter hides no row, as before a link goes to one.
	clearFilter() {
		this.filter.value = "";
	}

	// Once the filter is empty, Escape clears the selection, as it does elsewhere.
	escape(event) {
		event.preventDefault();
		event.stopPropagation();
		this.clearFilter();
		this.draw();
	}

	sortBy(column, isFirst) {
		const isSame = this.sort && this.sort.heading === column.heading;

		this.sort = { heading: column.heading, up: isSame ? !this.sort.up : isFirst };
		this.draw();
	}

	arranged() {
		const { columns } = this.content, words = this.filter.value.toLowerCase().split(/\s+/);
		const column = this.sort && columns.find(({ heading }) => heading === this.sort.heading);
		const rows = this.content.rows.filter(row => {
			const text = this.filter.value && columns[0].value(row).toLowerCase();

			return words.every(word => text.includes(word));
		});

		if (column)
			rows.sort((a, b) => compare(column.value(a), column.value(b)) * (this.sort.up ? 1 : -1));
		return rows;
	}

	heading(column, i) {
		const isSorted = Boolean(this.sort) && this.sort.heading === column.heading;
		const order = isSorted && (this.sort.up ? "ascending" : "descending");

		return element("th", { class: column.class, title: column.hint, scope: "col", "aria-sort": order },
			button(`${this.key}-sort-${i}`, { click: () => this.sortBy(column, !i) }, column.heading));
	}

	row(row) {
		const { columns, isPicked, pick, below } = this.content;
		const picked = isPicked(row), under = below(row);
		const [name, ...rest] = columns.map(column => column.cell(row, picked));

		// A click on the button reaches the row too, which is what the keyboard relies on.
		return [
			element("tr", { class: picked && "picked", click: pick && (() => pick(row)) },
				element("th", { class: "name", scope: "row" }, !pick ? name :
					button(`${this.key}-row-${row.value || row.index}`, { "aria-pressed": `${picked}` }, name)),
				rest.map((cell, i) => element("td", { class: columns[i + 1].class }, cell))),
			under && element("tr", { class: "below" }, element("td", { colspan: columns.length }, under)),
		];
	}

	lastRow(row) {
		return element("tr", {}, element("th", { class: "name", scope: "row" }, row.name),
			this.content.columns.slice(1).map(column => element("td", { class: column.class }, column.cell(row))));
	}

	footer(nrShown, nrRows) {
		const isAll = nrShown >= nrRows;
		const resize = () => {
			this.limit = isAll ? this.top : 2 * this.limit + MORE_ROWS;
			this.draw();
		};

		return element("p", { class: "footer" },
			!nrRows && (this.content.rows.length ? "No row passes the filter. " : "Nothing here is selected. "),
			nrRows > this.top && [
				`${count(nrShown)} of ${count(nrRows)} rows. `,
				button(`${this.key}-more`, { class: "link", click: resize }, isAll ? "Show fewer" : "Show more"),
				" ",
			],
			this.content.remark);
	}

	draw() {
		const rows = this.arranged(), focused = document.activeElement.id;
		const shown = rows.filter((row, i) => i < this.limit || this.content.isPicked(row));
		const isShown = new Set(shown), hidden = this.content.rows.filter(row => !isShown.has(row));

		fill(this.body,
			element("table", {},
				element("thead", {}, element("tr", {}, this.content.columns.map(this.heading, this))),
				element("tbody", {}, shown.map(this.row, this)),
				element("tfoot", {}, this.content.lastRows(hidden).map(this.lastRow, this))),
			this.footer(shown.length, rows.length));
		if (focused && this.body.contains(document.getElementById(focused)))
			document.getElementById(focused).focus({ preventScroll: true });
	}
}
