// SPDX-License-Identifier: GPL-2.0
// The page's data, and adding it up for a selection. ../data*.c write the data,
// and tables/profile.h says what the cube is.
//
// A selection has an event, picks and perhaps a range. An event is the number of
// its name. A pick belongs to a table, and has a label, the values that the cube
// may have for that table, and the options with which report counts the same, or null.
// A range is a rectangle of the heat map.
/* global groupBy */
/* exported Model, Tally, NO_ROW, without, isNarrowed */

const NO_ROW = 0, FIRST_ROW = 2, FEW_SAMPLES = 5;

class Tally {
	constructor() {
		this.samples = this.period = this.latency = this.cycles = this.variance = 0;
		this.levels = [];	// events, by the number of the level
	}

	// Without the names of the levels, it is not split by them.
	static ofRow(row, levelNames) {
		const tally = new Tally();

		tally.samples = row.samples;
		tally.period = row.period;
		tally.latency = row.mean_latency * row.samples || 0;
		tally.cycles = row.total_latency || 0;
		tally.isThin = Boolean(row.few_samples);
		for (const part of levelNames && row.levels || [])
			tally.levels[levelNames.indexOf(part.level)] = part.period;
		return tally;
	}

	add(other, times = 1) {
		for (const key of ["samples", "period", "latency", "cycles", "variance"])
			this[key] += times * other[key];
		return this;
	}

	get meanLatency() {
		return this.samples && this.latency / this.samples;
	}
}

function without(selection, key) {
	const picks = { ...selection.picks };

	delete picks[key];
	return { ...selection, picks, range: key === "range" ? null : selection.range };
}

function isNarrowed(selection) {
	return Boolean(selection.range) || Object.keys(selection.picks).length > 0;
}

// The reverse of put_packed().
function unpack(packed, length) {
	const digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	const numbers = new Float64Array(length), values = new Uint8Array(128);

	if (typeof packed === "number")
		return numbers.fill(packed);
	[...digits].forEach((digit, value) => (values[digit.charCodeAt(0)] = value));
	for (let at = 0, i = 0, weight = 1; at < packed.length; at++) {
		const value = values[packed.charCodeAt(at)];

		numbers[i] += (value & 31) * weight;
		weight = value < 32 ? 1 : weight * 32;
		i += value < 32 ? 1 : 0;
	}
	return numbers;
}

function unpackCube({ length, ...traits }) {
	const cube = { length };

	for (const [key, packed] of Object.entries(traits))
		cube[key] = unpack(packed, length);
	cube.cycles = cube.cycles || cube.period.map((period, i) => period * cube.latency[i]);
	return cube;
}

// FNV-1a.
function hash(seed, text) {
	for (let i = 0; i < text.length; i++)
		seed = Math.imul(seed ^ text.charCodeAt(i), 16777619);
	return seed;
}

class Model {
	constructor() {
		const read = node => node && JSON.parse(node.textContent);

		Object.assign(this, read(document.getElementById("common")));
		this.tables = {};
		this.descriptions = {};
		this.identity = 0;
		for (const node of document.querySelectorAll("script[data-table]")) {
			const table = read(node);

			this.tables[node.dataset.table] = this.toRows(table);
			if (table.description)
				this.descriptions[node.dataset.table] = table.description;
			this.identity = hash(this.identity, node.textContent);
		}
		this.identity = hash(this.identity, this.names.join());
		this.totals = new Map(this.tables.events.map(row => [row.event, row]));
		this.cube = read(document.getElementById("cube"));
		if (this.cube)
			this.prepareCube();
	}

	// A row becomes an object with the keys of "pebsdump report --json".
	toRows({ columns, rows }) {
		return rows.map((cells, index) => {
			const row = { index };

			columns.forEach(([key, kind], i) => {
				if (Array.isArray(kind))
					row[key] = this.toRows({ columns: kind, rows: cells[i] || [] });
				else
					row[key] = kind && key !== "event" ? this.names[cells[i]] : cells[i];
			});
			return row;
		});
	}

	prepareCube() {
		const { cube } = this;

		cube.chosen = unpackCube(cube.chosen);
		cube.exact = unpackCube(cube.exact);
		for (const [key, packed] of Object.entries(cube.sameKeys))
			unpack(packed, this.tables[key].length).forEach((first, i) => {
				this.tables[key][i].value = FIRST_ROW + first;
			});
		this.levelNames = cube.levels.map(name => this.names[name]);
		this.nrChosen = new Uint32Array(this.names.length);
		for (const index of cube.chosen.event)
			this.nrChosen[cube.events[index]]++;
	}

	rowsOf(key, event) {
		return (this.tables[key] || []).filter(row => row.event === event);
	}

	// The field of a tally by which an event's rows are ranked and coloured.
	measure(event) {
		return this.totals.get(event).total_latency && !this.byEvents ? "cycles" : "period";
	}

	// How many of an event's samples each chosen one stands for.
	scale(event) {
		return this.totals.get(event).samples / this.nrChosen[event];
	}

	// The indexes of those of the cube's rows that are in the selection. Most views ask
	// for the same ones in turn, so the last answer is kept.
	matching(cube, selection) {
		const question = JSON.stringify([selection.event, selection.picks, selection.range || null]);

		if (cube.question !== question)
			Object.assign(cube, { question, answer: this.search(cube, selection) });
		return cube.answer;
	}

	search(cube, { event, picks, range }) {
		const wanted = this.cube.events.indexOf(event);
		let found = [];

		for (let i = 0; i < cube.length; i++)
			if (cube.event[i] === wanted)
				found.push(i);
		for (const [key, pick] of Object.entries(picks)) {
			const values = new Set(pick.values);

			found = found.filter(i => values.has(cube[key][i]));
		}
		return !range ? found : found.filter(i =>
			cube.column[i] >= range.left && cube.column[i] <= range.right &&
			cube.band[i] >= range.top && cube.band[i] <= range.bottom);
	}

	// A tally for each value that the selected rows of the cube have for one table, and their total.
	tally(selection, key) {
		const { chosen, exact } = this.cube;
		// The exact cube does not say where in memory a sample was.
		const isExact = exact.length && !selection.range &&
			![key, ...Object.keys(selection.picks)].some(other => this.descriptions[other]?.byAddress);
		const cube = isExact ? exact : chosen, scale = isExact ? 1 : this.scale(selection.event);
		const { [key]: values, levels, samples, period, latency, cycles, basis } = cube;
		const byValue = new Map(), found = this.matching(cube, selection), measure = this.measure(selection.event);

		for (const i of found) {
			let tally = byValue.get(values[i]);

			if (!tally)
				byValue.set(values[i], tally = new Tally());
			tally.samples += scale * samples[i];
			tally.period += scale * period[i];
			tally.latency += scale * latency[i];
			tally.cycles += scale * cycles[i];
			tally.variance += (scale * cube[measure][i]) ** 2 / (basis && basis[i] || 1);
			tally.levels[levels[i]] = (tally.levels[levels[i]] || 0) + scale * period[i];
		}
		// As tally_is_thin().
		for (const tally of byValue.values())
			tally.isThin = tally[measure] ** 2 < (FEW_SAMPLES - 0.5) * tally.variance;
		return {
			byValue,
			total: [...byValue.values()].reduce((sum, tally) => sum.add(tally), new Tally()),
			isEstimate: scale !== 1,
			basis: found.length,
		};
	}

	// The rows of a table, each with its tally. A table is not narrowed by its own pick,
	// so the alternatives stay in view. If nothing narrows it, it is the text report's.
	narrow(selection, key) {
		const others = without(selection, key), own = this.rowsOf(key, selection.event);
		const sums = this.tally(others, key), byValue = groupBy(own, row => row.value);

		if (!isNarrowed(others))
			return {
				rows: own.map(row => ({ ...row, tally: Tally.ofRow(row, this.levelNames) })),
				total: Tally.ofRow(this.totals.get(selection.event)),
				sums,
			};

		const rows = [...sums.byValue].filter(([value]) => value >= FIRST_ROW).map(([value, tally]) => {
			const [row] = byValue.get(value) || [this.tables[key][value - FIRST_ROW]];

			return { ...row, tally };
		});

		return { rows, total: sums.total, isEstimate: sums.isEstimate, sums };
	}
}
