// SPDX-License-Identifier: GPL-2.0
// The tables of functions, members and the like, any row of which can be picked.
/* global element, count, brief, percent, plural, shorten, Table, nameCell, shareCell, describeRow, rowOptions,
   Tally, NO_ROW, without, isNarrowed */
/* exported Ranking, tallyColumns, captionOf, levelClass, ranked */

// How far from the core a level is, as the class that colours it.
function levelClass(level) {
	const near = { L0: 0, L1: 0, "fill buffer": 1, L2: 1, "L2 miss buffer": 2, L3: 2, RAM: 3 };

	return `level${level in near ? near[level] : level.endsWith("miss") ? 5 : 4}`;
}

function levelsCell(tally, levelNames) {
	const parts = levelNames.map((level, i) => [level, tally.levels[i]]).filter(part => part.every(Boolean));
	const words = ([level, period]) => `${level} ${Math.round(100 * period / tally.period)}%`;

	return parts.length > 0 && element("span", { title: parts.map(words).join(", ") },
		element("span", { class: "mix" }, parts.map(([level, period]) =>
			element("i", { class: levelClass(level), style: `width:${100 * period / tally.period}%` }))),
		element("span", { class: "detail" }, words(parts.reduce((a, b) => b[1] > a[1] ? b : a))));
}

// The cube does not have the TLB, so a selection cannot be asked for it.
function tlbNote(row, isWhole) {
	return isWhole && row.tlb_miss_percent >= 1 &&
		element("span", { class: "detail" }, `TLB miss ${Math.round(row.tlb_miss_percent)}%`);
}

// For a table that has no levels to put the note under.
const TLB_COLUMN = {
	heading: "TLB miss",
	hint: "The part of its events that walked the page tables",
	class: "wide",
	value: row => row.tlb_miss_percent || 0,
	cell: row => row.tlb_miss_percent > 0 && percent(row.tlb_miss_percent / 100),
};

// The columns for rows that have a tally. Those of a hole in a layout stay empty.
function tallyColumns({ total, isEstimate }, hasLatency) {
	const column = (heading, hint, kind, value, spell) => ({
		heading, hint, class: kind, value: row => value(row.tally),
		cell: row => row.tally.samples > 0 && spell(value(row.tally)),
	});
	const about = isEstimate ? "≈" : "";

	return [
		hasLatency && column("Cycles", "Its share of the total latency", "bar", tally => tally.cycles,
			n => shareCell(n / total.cycles || 0, `${about}${count(n)} cycles`)),
		column("Share", "Its share of the events", hasLatency ? "number" : "bar", tally => tally.period,
			n => hasLatency ? element("span", { title: `${about}${count(n)} events` }, percent(n / total.period)) :
				shareCell(n / total.period, `${about}${count(n)} events`)),
		column("Samples", "How many samples it has", "wide", tally => tally.samples,
			n => isEstimate ? about + brief(n) : count(n)),
		hasLatency && column("Latency", "The mean, in cycles", "number", tally => tally.meanLatency,
			n => n > 0 && count(n)),
	].filter(Boolean);
}

// What narrows a table, in words.
function captionOf(selection, isEstimate) {
	const labels = Object.values(selection.picks).map(pick => shorten(pick.label));

	if (selection.range)
		labels.push("the range in the map");
	return isNarrowed(selection) &&
		element("b", {}, `Only ${labels.join(" and ")}${isEstimate ? " (estimated)" : ""}`);
}

// The costliest first, but a row that rests on few samples leads only if all do.
function ranked(rows, measure) {
	rows.sort((a, b) => b.tally[measure] - a.tally[measure] || b.tally.period - a.tally.period || a.index - b.index);

	const leader = rows.findIndex(row => !row.tally.isThin);

	return leader > 0 ? [...rows.splice(leader, 1), ...rows] : rows;
}

function sumOfTallies(rows) {
	return rows.reduce((sum, row) => sum.add(row.tally), new Tally());
}

// What the rows leave of the total: the samples that have no row, and those whose rows the page has no room for.
function remainders({ rows, total, sums }) {
	const listed = new Set(rows.map(row => row.value));
	const folded = new Tally().add(total).add(sumOfTallies(rows), -1);

	if ([...sums.byValue.keys()].every(value => value === NO_ROW || listed.has(value)) && sums.byValue.has(NO_ROW))
		return { unknown: folded, folded: new Tally() };

	const unknown = sums.byValue.get(NO_ROW) || new Tally();

	return { unknown, folded: folded.add(unknown, -1) };
}

class Ranking {
	constructor(page, key) {
		const description = page.model.descriptions[key];

		Object.assign(this, { page, key, description, noun: description.noun });
		this.table = new Table(key, description.title, page.model.top);
		this.node = this.table.node;
		this.hasLevels = page.model.tables[key].some(row => row.levels && row.levels.length);
	}

	pickOf(row) {
		const { description, noun } = this;

		return {
			noun, label: describeRow(description, row).name, values: [row.value], options: rowOptions(description, row),
		};
	}

	// With these, the table adds up to the whole.
	lastRows({ unknown, folded }, hidden) {
		return [
			[`(${plural(hidden.length, "more row")})`, sumOfTallies(hidden)],
			["(rows that are folded away)", folded],
			[`(no known ${this.noun.toLowerCase()})`, unknown],
		].filter(([, tally]) => tally.samples >= 0.5).map(([name, tally]) =>
			({ name, tally: Object.assign(new Tally().add(tally), { latency: 0 }) }));
	}

	// Rows are kept for what they cost in the whole capture, which says little of a selection.
	remark({ rows, total }, { folded }, measure, isWhole) {
		const unit = measure === "cycles" ? "cycles" : "events";
		const share = `${percent(folded[measure] / total[measure])} of the ${unit}`;

		if (folded.samples < 0.5)
			return null;
		if (isWhole)
			return `${share} are in colder rows, which are folded away.`;
		return rows.every(row => row.tally[measure] < folded[measure]) && element("strong", {},
			`${share} are in rows that this page has no room for. One of those may be the costliest here.`);
	}

	draw(selection) {
		const { model } = this.page, { key } = this, describe = row => describeRow(this.description, row);
		const result = model.narrow(selection, key), measure = model.measure(selection.event);
		const rest = remainders(result), isWhole = !isNarrowed(without(selection, key));
		const picked = key in selection.picks ? selection.picks[key].values : [];
		const hasTlb = isWhole && result.rows.some(row => row.tlb_miss_percent > 0);
		const name = {
			heading: this.noun,
			class: "name",
			value: row => Object.values(describe(row)).join(" "),
			cell: (row, isPicked) => nameCell({ ...describe(row), isThin: row.tally.isThin }, isPicked),
		};
		const levels = {
			heading: "Served by",
			hint: "The levels of memory that had the data. It sorts by the part that L1 did not serve.",
			class: "levels",
			value: ({ tally }) => 1 - (tally.levels[model.levelNames.indexOf("L1")] || 0) / tally.period,
			cell: row => [levelsCell(row.tally, model.levelNames), tlbNote(row, isWhole)],
		};

		this.table.show({
			columns: [name, ...tallyColumns(result, model.totals.get(selection.event).total_latency),
				...this.hasLevels ? [levels] : hasTlb ? [TLB_COLUMN] : []],
			rows: ranked(result.rows, measure),
			isPicked: row => picked.includes(row.value),
			pick: row => this.page.toggle(key, this.pickOf(row)),
			caption: captionOf(without(selection, key), result.isEstimate),
			lastRows: hidden => this.lastRows(rest, hidden),
			remark: this.remark(result, rest, measure, isWhole),
		});
	}
}
