// SPDX-License-Identifier: GPL-2.0
// Cache lines that threads share. A line opens to show who touched which bytes.
/* global element, button, count, shorten, groupBy, isNarrowed, Table, nameCell, RANKINGS */
/* exported Sharing */

function memberOf(access) {
	return [access.type, access.member].filter(Boolean).join(".");
}

function describeLine(line) {
	const members = [...new Set(line.accesses.map(memberOf))].filter(Boolean).join(", ");
	const [, , describeBlock] = RANKINGS.cache_lines, { name, detail, whole } = describeBlock(line);
	const join = where => [members, line.alloc_symbol && `from ${line.alloc_symbol}`, where]
		.filter(Boolean).join(" · ");

	return { name, detail: join(detail), whole: join(whole || detail) };
}

// A strip of the 64 bytes for each thread, with a mark where each of its accesses starts.
function byteStrips(line) {
	return element("div", { class: "strips", "aria-hidden": "true" },
		[...groupBy(line.accesses, access => access.tid)].map(([tid, accesses]) =>
			element("div", {}, element("span", {}, `thread ${tid}`),
				[...groupBy(accesses, access => access.byte)].map(([byte, here]) => {
					const isStore = here.some(access => access.op === "store");

					return element("i", {
						class: isStore ? "store" : "load",
						style: `grid-column:${byte + 2}`,
						title: `${isStore ? "Stores" : "Loads"} at byte ${byte}`,
					});
				}))));
}

function accessTable(line) {
	const named = text => element("span", { class: "label", title: text }, shorten(text));
	const columns = [
		["Member", "name member", access => named(memberOf(access))],
		["Thread", "wide", access => `${access.tid}`],
		["Byte", "number", access => access.byte],
		["Access", "wide", access => access.op + (access.hitm ? " HITM" : "")],
		["Samples", "wide", access => count(access.samples)],
		["Source", "name source", access => access.address || access.frames],
	];

	return element("table", {},
		element("thead", {}, element("tr", {}, columns.map(([heading, kind]) =>
			element("th", { class: kind, scope: "col" }, heading)))),
		element("tbody", {}, line.accesses.map(access => element("tr", {}, columns.map(([, kind, cell]) =>
			element("td", { class: kind }, cell(access)))))));
}

class Sharing {
	constructor(page) {
		this.page = page;
		this.open = 0;
		this.table = new Table("shared_lines", "Shared cache lines", page.model.top);
		this.node = this.table.node;
		this.node.classList.add("whole");
	}

	below(line) {
		const { page } = this, ranked = page.model.tables.cache_lines.find(row =>
			row.address === line.address && row.pid === line.pid);

		return [
			byteStrips(line), accessTable(line),
			element("p", { class: "footer" },
				line.folded_accesses && `Rarer accesses that are folded away: ${count(line.folded_accesses)}. `,
				ranked && button("shared-narrow",
					{ class: "link", click: () => page.goTo("cache_lines", ranked, "functions") },
					"Narrow the other tables to this line")),
		];
	}

	draw(selection) {
		const party = (heading, key) => ({
			heading, class: "party", value: line => line[key],
			cell: line => `${line[key]} at byte ${line[`${key}_byte`]}`,
		});

		this.table.show({
			columns: [
				{
					heading: "Cache line", class: "name",
					value: line => Object.values(describeLine(line)).join(" "),
					cell: line => nameCell(describeLine(line)),
				},
				{
					heading: "Sharing", class: "wide", value: line => line.kind,
					hint: "False: the threads use different bytes, which padding could part. True: the same bytes.",
					cell: line => element("span", { class: line.kind === "false" && "worse" }, line.kind),
				},
				{ heading: "Samples", class: "wide", value: line => line.samples, cell: line => count(line.samples) },
				party("Writer", "writer"), party("Other thread", "other"),
				{
					heading: "HITM", class: "number", value: line => Number(line.hitm),
					hint: "A load found the line modified in another core's cache",
					cell: line => line.hitm && "seen",
				},
			],
			rows: this.page.model.tables.shared_lines,
			isPicked: line => line.index === this.open,
			below: line => line.index === this.open && this.below(line),
			pick: line => {
				this.open = line.index === this.open ? null : line.index;
				this.draw(selection);
			},
			caption: `Written by one thread while another used them. This table covers all events${
				isNarrowed(selection) ? ", and the selection does not narrow it" : ""}.`,
		});
	}
}
