// SPDX-License-Identifier: GPL-2.0
// How long accesses took, for each level of memory.
/* global element, count, brief, plural, groupBy, sumOf, without, isNarrowed, Table, nameCell, captionOf,
   levelClass */
/* exported Latency */

class Latency {
	constructor(page) {
		this.page = page;
		this.table = new Table("latency", "Latency in cycles", Infinity);
		this.node = this.table.node;
		this.node.classList.add("whole");
	}

	wholeRows(event) {
		const { model } = this.page;

		return model.rowsOf("latency", event).map(row => {
			const found = model.cube.histograms.find(([name, level]) =>
				name === event && model.names[level] === row.level);

			return { ...row, bars: found ? found.slice(2) : [] };
		});
	}

	// Percentiles are by nearest rank, as in tables/latency.c.
	narrowedRows(selection) {
		const { model } = this.page, { chosen, edges } = model.cube;
		const scale = model.scale(selection.event);
		const found = model.matching(chosen, selection).filter(i => chosen.latency[i]);

		return [...groupBy(found, i => chosen.levels[i])].sort(([a], [b]) => a - b).map(([level, list]) => {
			const sorted = Float64Array.from(list, i => chosen.latency[i]).sort();
			const at = share => sorted[Math.max(Math.ceil(sorted.length * share / 100), 1) - 1];
			const bars = edges.map(() => 0);
			let bar = 0;

			for (const latency of sorted) {
				while (latency >= edges[bar + 1])
					bar++;
				bars[bar] += scale;
			}
			return {
				level: model.levelNames[level],
				samples: scale * sorted.length,
				mean: sumOf(sorted, latency => latency) / sorted.length,
				min: at(0), p50: at(50), p90: at(90), p99: at(99), max: at(100),
				bars,
			};
		});
	}

	// All rows get the same axis, so that they can be compared at a glance.
	histogramColumn(rows) {
		const { edges } = this.page.model.cube;
		const nrBars = Math.max(16, ...rows.map(row => row.bars.map(Boolean).lastIndexOf(true) + 1));
		const cell = ({ bars, level }) => element("span", { class: "histogram" }, bars.slice(0, nrBars).map((n, i) =>
			element("span", { title: `From ${count(edges[i])} cycles: ${plural(n, "sample")}` },
				element("i", {
					class: levelClass(level || ""),
					style: `height:${n && Math.max(6, 100 * n / Math.max(...bars))}%`,
				}),
				i % 4 ? "" : brief(edges[i]))));

		return { heading: "Histogram", hint: "It sorts by the median.", class: "chart", value: row => row.p50, cell };
	}

	draw(selection) {
		const { model } = this.page, others = without(selection, "levels");
		const isEstimate = isNarrowed(others) && model.scale(selection.event) !== 1;
		const label = row => row.level || "(unknown)";
		const rows = (isNarrowed(others) ? this.narrowedRows(others) : this.wholeRows(selection.event))
			.map(row => ({ ...row, label: label(row), index: model.levelNames.lastIndexOf(row.level) }));
		const number = (heading, key, hint) =>
			({ heading, hint, class: "number", value: row => row[key], cell: row => row[key] > 0 && count(row[key]) });

		this.node.hidden = !model.totals.get(selection.event).total_latency;
		this.table.show({
			columns: [
				{ heading: "Level", class: "name", value: label, cell: row => nameCell({ name: row.label }) },
				{
					heading: "Samples", class: "wide", value: row => row.samples,
					cell: row => isEstimate ? `≈${brief(row.samples)}` : count(row.samples),
				},
				number("Mean", "mean"), number("Min", "min"),
				...[50, 90, 99].map(n => number(`p${n}`, `p${n}`, `${n}% of the samples took no longer`)),
				number("Max", "max"), this.histogramColumn(rows),
			],
			rows,
			isPicked: row => "levels" in selection.picks && selection.picks.levels.values.includes(row.index),
			pick: row => this.page.toggle("levels", {
				noun: "Level", label: row.label, values: [row.index], options: [`--where=level=${row.level || ""}`],
			}),
			caption: captionOf(others, isEstimate),
		});
	}
}
