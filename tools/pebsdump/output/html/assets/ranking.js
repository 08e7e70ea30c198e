// SPDX-License-Identifier: GPL-2.0
// The tables of functions, members and the like, any row of which can be picked.
/* global element, count, brief, percent, bytes, basename, shorten, sumOf, Table, nameCell, shareCell,
   NO_ROW, without, isNarrowed */
/* exported Ranking, RANKINGS, tallyColumns, captionOf, levelClass */

function place(file, line) {
	return { detail: `${basename(file)}:${line}`, whole: `${file}:${line}` };
}

function inFile(path, before = "") {
	return { detail: before + (basename(path) || ""), whole: before + (path || "") };
}

function describeSite(row) {
	const size = row.alloc_size === null ? `${bytes(row.min_size)} to ${bytes(row.max_size)}` :
		bytes(row.alloc_size);
	const { detail, whole } = row.alloc_file ? place(row.alloc_file, row.alloc_line) : inFile(row.dso);
	const what = ` · ${row.type ? `${row.type}, ` : ""}${size}`;

	return { name: row.alloc_symbol || row.address, detail: detail + what, whole: whole + what };
}

function describeBlock(row) {
	const owner = row.pid ? `PID ${row.pid} · ` : "";

	return {
		name: row.address,
		...row.data_symbol ? { detail: `${owner}${row.data_symbol}+${row.data_offset}` } :
			inFile(row.mapping, owner),
	};
}

// For each table: its title, what one row is, and the name and detail of a row.
const RANKINGS = {
	functions: ["Functions", "Function", row => ({ name: row.symbol || row.address, ...inFile(row.dso) })],
	members: ["Members", "Member", row => ({
		name: row.member ? `${row.type}.${row.member}` : row.type,
		detail: [row.member && `offset ${row.member_offset}`, row.alloc_symbol && `from ${row.alloc_symbol}`]
			.filter(Boolean).join(" · "),
	})],
	lines: ["Source lines", "Source line", row => ({
		name: place(row.file, row.line).detail,
		detail: row.symbol,
		whole: `${row.symbol || ""} ${row.file}`,
	})],
	allocations: ["Allocation sites", "Allocation site", describeSite],
	objects: ["Data objects", "Object", row => row.data_symbol ?
		{ name: row.data_symbol, ...inFile(row.mapping, `${bytes(row.size)} · `) } :
		{ name: basename(row.mapping) || "(unknown)", detail: row.address && `mapped at ${row.address}` }],
	pages: ["Pages", "Page", describeBlock],
	cache_lines: ["Cache lines", "Cache line", describeBlock],
	processes: ["Processes", "Process", row => ({ name: `${row.comm || "?"} ${row.pid}` })],
	threads: ["Threads", "Thread", row => ({ name: `${row.comm || "?"} ${row.tid}`, detail: `PID ${row.pid}` })],
};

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
		hasLatency && column("Latency", "The mean, in cycles", "number", tally => tally.meanLatency, count),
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

class Ranking {
	constructor(page, key) {
		const [title, noun, describe] = RANKINGS[key];

		Object.assign(this, { page, key, noun, describe });
		this.table = new Table(key, title, page.model.top);
		this.node = this.table.node;
		this.hasLevels = page.model.tables[key].some(row => row.levels && row.levels.length);
	}

	pickOf(row) {
		return { noun: this.noun, label: this.describe(row).name, values: [row.value] };
	}

	// The rows seldom add up to the whole, and the reader should know why.
	remark({ rows, sums: { byValue, total, isEstimate } }, measure) {
		const listed = new Set(rows.map(row => row.value)), unit = measure === "cycles" ? "cycles" : "events";
		const say = (isMeant, words) => {
			const share = sumOf([...byValue], ([value, tally]) => isMeant(value) ? tally[measure] : 0) / total[measure];

			return share > 0 && `${isEstimate ? "≈" : ""}${percent(share)} of the ${unit} ${words}. `;
		};

		return [
			say(value => value === NO_ROW, `have no known ${this.noun.toLowerCase()}`),
			say(value => value !== NO_ROW && !listed.has(value), "are in colder rows, which are folded away"),
		];
	}

	draw(selection) {
		const { model } = this.page, { key, describe } = this;
		const result = model.narrow(selection, key), measure = model.measure(selection.event);
		const picked = key in selection.picks ? selection.picks[key].values : [];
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
			cell: row => levelsCell(row.tally, model.levelNames),
		};

		this.table.show({
			columns: [name, ...tallyColumns(result, model.totals.get(selection.event).total_latency),
				...this.hasLevels ? [levels] : []],
			rows: ranked(result.rows, measure),
			isPicked: row => picked.includes(row.value),
			pick: row => this.page.toggle(key, this.pickOf(row)),
			caption: captionOf(without(selection, key), result.isEstimate),
			remark: this.remark(result, measure),
		});
	}
}
