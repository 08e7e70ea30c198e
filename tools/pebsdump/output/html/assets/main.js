// SPDX-License-Identifier: GPL-2.0
// The live page: it holds the selection, and draws every view for it.
//
// A view has a node and draw(selection). It changes the selection through the page.
/* global element, fill, button, select, count, percent, plural, shorten, Model, Tally, without, isNarrowed,
   Ranking, HeatMap, Layout, Latency, Sharing, Source, Changes, joinOptions */

// In the order of the page. Any other table that has a description follows these.
const FIRST_VIEWS = ["events", "heat", "members", "functions", "allocations", "lines", "source", "layout",
	"shared_lines", "types", "latency", "objects", "pages", "cache_lines", "threads", "processes"];
const SPECIAL_VIEWS = { heat: HeatMap, layout: Layout, shared_lines: Sharing, latency: Latency, source: Source };

// The event that the findings speak of.
function mainEvent(totals) {
	const cycles = row => row.total_latency || row.new_total_latency || 0;
	const samples = row => row.samples || row.new_samples;

	return totals.reduce((a, b) => (cycles(b) - cycles(a) || samples(b) - samples(a)) > 0 ? b : a).event;
}

class Page {
	constructor(model) {
		const isDiff = "old_period" in model.tables.events[0];
		const special = { events: isDiff, heat: model.cube, source: document.getElementById("source") };
		const exists = key => key in special ? special[key] : model.tables[key]?.length;
		const keys = [...new Set([...FIRST_VIEWS, ...Object.keys(model.descriptions)])].filter(exists);

		this.model = model;
		this.start = { event: mainEvent(model.tables.events), picks: {}, range: null };
		this.selection = this.recall(history.state);
		this.views = new Map(keys.map(key =>
			[key, new (isDiff ? Changes : SPECIAL_VIEWS[key] || Ranking)(this, key)]));
		this.controls = element("div", { class: "controls" });
		this.status = element("p", { id: "status", role: "status" });
		this.bar = element("div", { id: "bar" }, this.controls, this.status);
		document.getElementById("lead").after(element("div", { id: "live" }, this.bar,
			element("div", { class: "views" }, [...this.views.values()].map(view => view.node))));
		this.draw();
		this.replaceStill();
		this.listen();
	}

	// What has no live view stays: the books, say. The notes move up, to where they are seen.
	replaceStill() {
		for (const section of document.querySelectorAll("#still section"))
			section.hidden = this.views.has(section.dataset.key);
		for (const link of document.querySelectorAll("#lead a"))
			if (this.views.has(link.hash.slice(1)) && !link.dataset.row)
				link.hash = `live-${link.hash.slice(1)}`;
		this.bar.after(...document.querySelectorAll("#still .note"));
		for (const name of document.querySelectorAll("#lead a, #lead code"))
			Object.assign(name, { title: name.textContent, textContent: shorten(name.textContent) });
	}

	// The browser keeps this over a reload, by when the file may be the report of another capture.
	remember(how) {
		history[how]({ identity: this.model.identity, selection: this.selection }, "");
	}

	recall(state) {
		return state?.identity === this.model.identity ? state.selection : this.start;
	}

	listen() {
		this.remember("replaceState");
		window.addEventListener("popstate", ({ state }) => {
			this.selection = this.recall(state);
			this.draw();
		});
		for (const kind of ["pointerdown", "keydown"])
			document.addEventListener(kind, event => (this.inUse = event.target.closest("section")), true);
		document.addEventListener("keydown", event => {
			if (event.key === "Escape" && isNarrowed(this.selection))
				this.clear();
		});
		for (const link of document.querySelectorAll("#lead a[data-row]"))
			link.addEventListener("click", event => {
				const key = link.hash.slice(1);

				event.preventDefault();
				this.goTo(key, this.model.tables[key][link.dataset.row], key, this.start.event);
			});
	}

	// The browser's Back button undoes it, together with any amendments to it.
	select(selection, isAmendment) {
		this.selection = selection;
		this.draw();
		this.remember(isAmendment ? "replaceState" : "pushState");
	}

	clear() {
		this.select({ ...this.start, event: this.selection.event });
	}

	toggle(key, pick) {
		const { selection } = this, old = selection.picks[key];

		this.select(old && old.values.join() === pick.values.join() ? without(selection, key) :
			{ ...selection, picks: { ...selection.picks, [key]: pick } });
	}

	// Start again from one row, and scroll to a table.
	goTo(key, row, destination, event = row.event) {
		const view = this.views.get(key), { node } = this.views.get(destination);

		view.table.clearFilter();
		view.open = row.index;
		this.select({ event, picks: view.pickOf ? { [key]: view.pickOf(row) } : {}, range: null });
		node.scrollIntoView();
		(node.querySelector(".picked button") || node.querySelector("button")).focus({ preventScroll: true });
	}

	taskMenu(key) {
		const view = this.views.get(key), { selection } = this, pick = selection.picks[key];
		const { processes } = selection.picks;
		const rows = processes ? this.model.narrow({ event: selection.event, picks: { processes } }, key).rows :
			this.model.rowsOf(key, selection.event);
		const picks = new Map([...rows.map(row => view.pickOf(row)), ...pick ? [pick] : []]
			.map(choice => [choice.values[0], choice]));
		const others = without(key === "processes" ? without(selection, "threads") : selection, key);

		return select(`pick-${key}`, view.noun, [[0, "all"], ...[...picks].map(([value, { label }]) => [value, label])],
			pick ? pick.values[0] : 0,
			value => this.select(value ? { ...others, picks: { ...others.picks, [key]: picks.get(value) } } : others));
	}

	chip(key, noun, label) {
		return button(`chip-${key}`, {
			class: "chip",
			title: `${label}\nClick to remove`,
			click: () => this.select(without(this.selection, key)),
		}, element("span", {}, noun), element("b", {}, shorten(label)));
	}

	drawControls() {
		const { model, selection } = this;
		const events = [...model.totals.keys()].map(event => [event, model.names[event] || "(no name)"]);
		const menus = Object.keys(model.descriptions).filter(key => model.descriptions[key].isTask &&
			this.views.has(key));

		fill(this.controls,
			select("pick-event", "Event", events, selection.event, event => this.select({ ...selection, event })),
			menus.map(this.taskMenu, this),
			Object.entries(selection.picks).filter(([key]) => !menus.includes(key))
				.map(([key, pick]) => this.chip(key, pick.noun, pick.label)),
			selection.range && this.chip("range", "Range", this.views.get("heat").describe(selection.range)),
			isNarrowed(selection) && button("clear", { class: "link", click: () => this.clear() }, "Clear all"));
	}

	// Those with which "pebsdump report" counts the selection, or null if it cannot.
	options() {
		const { picks, range } = this.selection;
		const parts = Object.values(picks).map(pick => pick.options);
		const given = [...document.querySelectorAll("#filters code")].map(node => node.textContent);

		if (range)
			parts.push(this.views.get("heat").options(range));
		return parts.every(Boolean) ? joinOptions(parts.flat(), given) : null;
	}

	drawStatus() {
		const { model, selection } = this, whole = Tally.ofRow(model.totals.get(selection.event));

		if (!isNarrowed(selection)) {
			fill(this.status, `${plural(whole.samples, "sample")}. `,
				"Click any row to narrow the other tables to it. Escape clears, and Back undoes.");
			return;
		}

		const { total, isEstimate, basis } = model.tally(selection, "levels");
		const options = total.samples > 0 && this.options();

		fill(this.status,
			`${isEstimate ? "About " : ""}${count(total.samples)} of ${plural(whole.samples, "sample")}`,
			whole.cycles > 0 && `, with ${percent(total.cycles / whole.cycles)} of the cycles`, ". ",
			isEstimate && element("strong", {},
				`Approximate: estimated from ${plural(basis, "sample")} chosen at random. `),
			options && ["For an exact report of these samples, run it again with ", element("code", {}, options)]);
	}

	// The first table that reaches below the bar, unless the findings are still in view.
	firstInView() {
		const { top, bottom } = this.bar.getBoundingClientRect();

		return top <= 0 && [...this.views.values()].map(view => view.node)
			.find(node => node.getBoundingClientRect().bottom > Math.max(bottom, 0));
	}

	// Tables grow and shrink, but the one in use, or else in view, stays where it is on the screen.
	// A control that has gone leaves the focus with the first of the bar.
	draw() {
		const focused = document.activeElement.id, inUse = this.inUse || this.firstInView();
		const top = inUse && inUse.getBoundingClientRect().top;

		this.drawControls();
		if (this.model.cube)
			this.drawStatus();
		for (const view of this.views.values())
			view.draw(this.selection);
		if (inUse && !inUse.hidden)
			window.scrollBy(0, inUse.getBoundingClientRect().top - top);
		if (focused && document.activeElement.id !== focused)
			(document.getElementById(focused) || document.getElementById("pick-event")).focus({ preventScroll: true });
	}
}

// The still part is not drawn while the page loads, and comes back whatever happens.
document.documentElement.classList.add("loading");
document.addEventListener("DOMContentLoaded", () => {
	try {
		const model = new Model();

		if (model.tables.events.length)
			new Page(model);
	} finally {
		document.documentElement.classList.remove("loading");
	}
});
