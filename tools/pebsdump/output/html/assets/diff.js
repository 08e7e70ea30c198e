// SPDX-License-Identifier: GPL-2.0
// The tables of "pebsdump diff": each row before and after.
/* global element, count, percent, Table, nameCell, describeRow */
/* exported Changes */

function signed(n, spell) {
	return (n > 0 ? "+" : n < 0 ? "−" : "") + spell(Math.abs(n));
}

function ratio(row, key) {
	return row[`${key}_change`] && row[`${key}_change`] / row[`old_${key}`];
}

function ratioText(row, key) {
	const share = ratio(row, key);

	return share === Infinity ? "new" : signed(Math.round(1000 * share) / 1000, percent);
}

function changeColumns(rows, key, unit) {
	const most = rows.reduce((a, row) => Math.max(a, row[`old_${key}`], row[`new_${key}`]), 1);
	const tone = (row, text) => element("span",
		{ class: ["better", "worse"].includes(row.verdict) ? row.verdict : "noise" }, text);
	const side = (heading, field) => ({
		heading, hint: `In ${unit}`, class: "party", value: row => row[field], cell: row => count(row[field]),
	});
	const bar = (row, when) => element("i", { class: when, style: `width:${100 * row[`${when}_${key}`] / most}%` });

	return [
		{
			heading: "Before and after", hint: "It sorts by the size of the change.", class: "pair",
			value: row => Math.abs(row[`${key}_change`]), cell: row => [bar(row, "old"), bar(row, "new")],
		},
		side("Before", `old_${key}`), side("After", `new_${key}`),
		{
			heading: "Change", hint: `In ${unit}`, class: "party", value: row => row[`${key}_change`],
			cell: row => tone(row, signed(row[`${key}_change`], count)),
		},
		{
			heading: "Relative", class: "wide", value: row => Math.min(ratio(row, key), Number.MAX_VALUE),
			cell: row => tone(row, ratioText(row, key)),
		},
		{
			heading: "Verdict", class: "party", value: row => row.verdict, cell: row => tone(row, row.verdict),
			hint: "Noise: sampling alone could explain the change. Unknown: so could samples that were lost, " +
				"or that gained or lost a name.",
		},
	];
}

class Changes {
	constructor(page, key) {
		Object.assign(this, { page, key, open: null });
		this.description = page.model.descriptions[key] || { title: "Totals", noun: "Event" };
		this.table = new Table(key, this.description.title, page.model.top);
		this.node = this.table.node;
		this.node.classList.add("whole");
	}

	draw({ event }) {
		const { model } = this.page, { description } = this, rows = model.rowsOf(this.key, event);
		const name = row => description.label ? describeRow(description, row).name : model.names[row.event];
		const byCycles = model.totals.get(event).new_total_latency && !model.byEvents;
		const events = {
			heading: "Events", hint: "The change in the number of events", class: "wide",
			value: row => Math.min(ratio(row, "period"), Number.MAX_VALUE), cell: row => ratioText(row, "period"),
		};
		const listed = rows.reduce((sum, row) => sum + row.old_samples + row.new_samples, 0);
		const all = model.totals.get(event).old_samples + model.totals.get(event).new_samples;

		this.node.hidden = !rows.length;
		this.table.show({
			columns: [
				{
					heading: description.noun, class: "name", value: name,
					cell: (row, isOpen) => nameCell({ name: name(row), isThin: row.few_samples }, isOpen),
				},
				...byCycles ? [...changeColumns(rows, "total_latency", "cycles"), events] :
					changeColumns(rows, "period", "events"),
			],
			rows,
			isPicked: row => row.index === this.open,
			pick: row => {
				this.open = row.index === this.open ? null : row.index;
				this.draw({ event });
			},
			caption: `In ${byCycles ? "cycles" : "events"}. The grey bar is before, and the blue one after.`,
			remark: listed < all && `${percent(1 - listed / all)} of the samples are in rows that changed little, ` +
				"which are folded away.",
		});
	}
}
