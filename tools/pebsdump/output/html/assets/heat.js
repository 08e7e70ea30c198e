// SPDX-License-Identifier: GPL-2.0
// The heat map, over which a range of time and addresses is dragged out.
/* global element, svgElement, fill, count, bytes, plural, shorten, shadeOf, legend, groupBy, without */
/* exported HeatMap */

// In pixels.
const MAP_HEIGHT = 230, TALLEST_BAND = 22, LABEL_HEIGHT = 14;

const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

function clamp(n, size) {
	return Math.max(0, Math.min(size - 1, Math.floor(n)));
}

function rangeBetween(a, b) {
	return {
		left: Math.min(a.x, b.x), right: Math.max(a.x, b.x),
		top: Math.min(a.y, b.y), bottom: Math.max(a.y, b.y),
	};
}

class HeatMap {
	constructor(page) {
		const { heat } = page.model.cube;

		Object.assign(this, heat, { page, cursor: { x: 0, y: 0 }, anchor: null });
		this.bands = heat.bands.map(([first, last, name]) =>
			({ first, last, object: page.model.names[name], hasAddress: first !== "0x0" }));
		this.height = Math.min(MAP_HEIGHT, TALLEST_BAND * this.bands.length);
		this.cells = svgElement("svg", {
			viewBox: `0 0 ${this.columns} ${this.bands.length}`,
			preserveAspectRatio: "none",
			"aria-hidden": "true",
		});
		this.frame = element("div", { class: "frame", hidden: "" });
		this.mark = element("div", { class: "mark" });
		this.readout = element("span", { id: "map-readout", "aria-live": "polite" });
		this.scale = element("span");
		this.node = element("section", { id: "live-heat", class: "whole" },
			element("header", {}, element("h2", {}, "Data addresses over time"), this.scale),
			element("div", { class: "map", style: `--height:${this.height}px` }, this.parts()),
			element("p", { class: "footer" }, this.readout));
		this.explain();
	}

	parts() {
		const labelled = this.labelledBands();
		const at = i => ({ style: `top:${100 * i / this.bands.length}%` });

		this.area = element("div", {
			id: "map",
			tabindex: 0,
			role: "application",
			"aria-label": "Heat map. Arrows move, Shift and arrows select, Escape clears.",
			pointerdown: event => this.press(event),
			pointermove: event => this.move(this.cellAt(event)),
			pointerup: () => this.release(),
			pointercancel: () => this.abandon(),
			pointerleave: () => this.explain(),
			keydown: event => this.type(event),
			blur: () => this.explain(),
		}, this.cells, labelled.map(i => element("hr", at(i))), this.frame, this.mark);
		return [
			element("div", { class: "addresses" }, labelled.map(i =>
				element("span", at(i), this.bands[i].hasAddress ? this.bands[i].first : "no address"))),
			this.area,
			element("div", { class: "objects" }, labelled.map(i =>
				element("span", at(i), shorten(this.bands[i].object || "")))),
			element("div", { class: "times" }, [0, 1, 2, 3, 4].map(quarter =>
				element("span", {}, this.time(this.columns * quarter / 4)))),
		];
	}

	// There is room for few labels, so the objects with the most samples choose first.
	labelledBands() {
		const apart = LABEL_HEIGHT * this.bands.length / this.height, starts = [], labelled = [];

		this.bands.forEach((band, i) =>
			starts.push(i && band.object === this.bands[i - 1].object ? starts[i - 1] : i));
		const runs = [...groupBy(this.page.model.cube.chosen.band, band => starts[band])];
		const offer = (i, gap) => labelled.every(other => Math.abs(other - i) >= gap) && labelled.push(i);

		for (const [start] of runs.sort((a, b) => b[1].length - a[1].length))
			offer(start, apart);
		this.bands.forEach((_, i) => offer(i, 4 * apart));
		return labelled;
	}

	// Since the capture's first sample, as "--time=+1.5,+3" counts.
	time(column) {
		const n = this.delay + column * Number(this.step), whole = this.delay + this.columns * Number(this.step);
		const [unit, size] = [["s", 1e9], ["ms", 1e6], ["µs", 1e3]].find(([, ns]) => whole >= ns) || ["ns", 1];

		return this.timed ? `${Number((n / size).toPrecision(4))} ${unit}` : `sample ${count(n)}`;
	}

	// The first and last address of a range, or null if it has samples without one too.
	addresses({ top, bottom }) {
		return this.bands[top].hasAddress ? [this.bands[top].first, this.bands[bottom].last] : null;
	}

	describe(range) {
		const addresses = this.addresses(range);

		return `${this.time(range.left)} to ${this.time(range.right + 1)}` +
			(addresses ? `, ${addresses.join(" to ")}` : "");
	}

	// The options with which "pebsdump report" counts the same range, if there are any.
	options(range) {
		const seconds = (column, less) =>
			`${BigInt(this.start) + BigInt(column) * BigInt(this.step) - BigInt(less)}`
				.padStart(10, "0").replace(/\d{9}$/, ".$&");
		const addresses = this.addresses(range);

		if (!this.timed || !addresses && range.bottom < this.bands.length - 1)
			return null;
		return [`--time=${seconds(range.left, 0)},${seconds(range.right + 1, 1)}`,
			...addresses ? [`--addr=${addresses.join("-")}`] : []];
	}

	explain() {
		fill(this.readout, "Drag over the map to narrow the tables, or use Shift and the arrow keys. ",
			`A row is at most ${bytes(2 ** this.shift)}, and untouched memory is left out.`);
	}

	cellAt(event) {
		const box = this.area.getBoundingClientRect();

		return {
			x: clamp((event.clientX - box.left) / box.width * this.columns, this.columns),
			y: clamp((event.clientY - box.top) / box.height * this.bands.length, this.bands.length),
		};
	}

	cover(node, range) {
		const width = 100 / this.columns, height = 100 / this.bands.length;

		node.hidden = !range;
		if (range)
			Object.assign(node.style, {
				left: `${range.left * width}%`, width: `${(range.right + 1 - range.left) * width}%`,
				top: `${range.top * height}%`, height: `${(range.bottom + 1 - range.top) * height}%`,
			});
	}

	move(cell) {
		const range = rangeBetween(this.isDragging ? this.anchor : cell, cell);
		const { object } = this.bands[cell.y];

		this.cursor = cell;
		this.cover(this.mark, rangeBetween(cell, cell));
		if (this.isDragging)
			this.cover(this.frame, range);
		fill(this.readout, this.describe(range), !this.isDragging &&
			`${object ? `, in ${shorten(object)}` : ""}: ${this.samples(this.counts[cell.y * this.columns + cell.x])}`);
	}

	press(event) {
		if (event.button)
			return;
		this.area.setPointerCapture(event.pointerId);
		this.anchor = this.cellAt(event);
		this.isDragging = true;
		this.move(this.anchor);
	}

	// A click without a drag clears the range, or picks its cell if there is none.
	release() {
		if (!this.isDragging)
			return;

		const range = rangeBetween(this.anchor, this.cursor), { selection } = this.page;
		const isClick = range.left === range.right && range.top === range.bottom;

		this.isDragging = false;
		this.anchor = null;
		this.page.select({ ...selection, range: isClick && selection.range ? null : range });
	}

	abandon() {
		this.isDragging = false;
		this.anchor = null;
		this.cover(this.frame, this.page.selection.range);
	}

	// Control makes the steps ten cells long.
	type(event) {
		const [dx, dy] = STEPS[event.key] || [0, 0], size = event.ctrlKey ? 10 : 1;
		const isContinued = event.shiftKey && Boolean(this.anchor);

		if (event.altKey || !dx && !dy && event.key !== "Enter")
			return;
		event.preventDefault();
		this.anchor = event.shiftKey ? this.anchor || this.cursor : null;
		this.move({
			x: clamp(this.cursor.x + dx * size, this.columns),
			y: clamp(this.cursor.y + dy * size, this.bands.length),
		});
		if (event.shiftKey || event.key === "Enter")
			this.page.select({
				...this.page.selection,
				range: rangeBetween(this.anchor || this.cursor, this.cursor),
			}, isContinued);
	}

	count(selection) {
		const { model } = this.page, { chosen } = model.cube;
		const counts = new Uint32Array(this.columns * this.bands.length);

		for (const i of model.matching(chosen, selection))
			if (chosen.column[i] < this.columns)
				counts[chosen.band[i] * this.columns + chosen.column[i]]++;
		return counts;
	}

	samples(nrChosen) {
		const scale = this.page.model.scale(this.page.selection.event);

		return (scale === 1 ? "" : "≈") + plural(nrChosen * scale, "sample");
	}

	// What the picks leave out stays as a grey background.
	draw(selection) {
		const all = this.count({ event: selection.event, picks: {} });
		const counts = this.count(without(selection, "range"));
		const most = counts.reduce((a, b) => Math.max(a, b), 1);
		const shades = groupBy([...all.keys()].filter(cell => all[cell]), cell =>
			counts[cell] ? shadeOf(Math.log(counts[cell] + 1) / Math.log(most + 1)) : "unpicked");

		this.counts = counts;
		if (!selection.range && !this.isDragging)
			this.anchor = null;
		fill(this.cells, [...shades].map(([shade, cells]) => svgElement("path", {
			class: shade,
			d: cells.map(cell => `M${cell % this.columns} ${Math.floor(cell / this.columns)}h1v1h-1z`).join(""),
		})));
		fill(this.scale, legend("few", `${this.samples(most)} in a cell`));
		this.cover(this.frame, selection.range);
		this.cover(this.mark, rangeBetween(this.cursor, this.cursor));
	}
}
