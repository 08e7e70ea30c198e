// SPDX-License-Identifier: GPL-2.0
// Cache lines that threads share. A line opens to show who touched which bytes.
/* global element, button, count, shorten, groupBy, isNarrowed, Table, nameCell, describeRow */
/* exported Sharing */

function memberOf(access) {
	return [access.type, access.member].filter(Boolean).join(".");
}

function describeLine(line, blocks) {
	const members = [...new Set(line.accesses.map(memberOf))].filter(Boolean).join(", ");
	const { name, detail, whole } = describeRow(blocks, line);
	const join = where => [members, line.alloc_symbol && `from ${line.alloc_symbol}`, where]
		.filter(Boolean).join(" · ");

	return { name, detail: join(detail), whole: join(whole || detail) };
}

// A strip of the 64 bytes for each thread, with a mark over those that it uses.
function byteStrips(line) {
	return element("div", { class: "strips", "aria-hidden": "true" },
		[...groupBy(line.accesses, access => access.tid)].map(([tid, accesses]) =>
			element("div", {}, element("span", {}, `thread ${tid}`),
				[...groupBy(accesses, access => access.byte)].map(([byte, here]) => {
					const isStore = here.some(access => access.op === "store");

					return element("i", {
						class: isStore ? "store" : "load",
						style: `grid-column:${byte + 2}/span ${Math.max(...here.map(access => access.size || 1))}`,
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
		["Size", "number", access => access.size],
		["Access", "number", access => access.op],
		["Samples", "wide", access => count(access.samples)],
		["With HITM", "wide", access => access.hitm && count(access.hitm_samples)],
		["Source", "name source", access => access.address || access.frames],
	];

	return element("table", {},
		element("thead", {}, element("tr", {}, columns.map(([heading, kind]) =>
			element("th", { class: kind, scope: "col" }, heading)))),
		element("tbody", {}, line.accesses.map(access => element("tr", { class: Boolean(access.role) && "named" },
			columns.map(([, kind, cell]) => element("td", { class: kind }, cell(access)))))));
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
		const describe = line => describeLine(line, this.page.model.descriptions.cache_lines);
		const party = (heading, key) => ({
			heading, class: "party", value: line => line[key],
			cell: line => `${line[key]} at byte ${line[`${key}_byte`]}`,
		});

		this.table.show({
			columns: [
				{
					heading: "Cache line", class: "name",
					value: line => Object.values(describe(line)).join(" "),
					cell: line => nameCell(describe(line)),
				},
				{
					heading: "Sharing", class: "party", value: line => line.sharing,
					hint: "False: the threads use different bytes, which padding could part. True: the same bytes.",
					cell: line => element("span", { class: line.sharing === "false sharing" && "worse" }, line.sharing),
				},
				{ heading: "Samples", class: "wide", value: line => line.samples, cell: line => count(line.samples) },
				{ heading: "Threads", class: "number", value: line => line.threads, cell: line => count(line.threads) },
				party("Writer", "writer"), party("Other thread", "other"),
				{
					heading: "With HITM", class: "wide", value: line => Number(line.hitm_samples),
					hint: "The samples that found the line modified in another core's cache",
					cell: line => line.hitm && count(line.hitm_samples),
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
