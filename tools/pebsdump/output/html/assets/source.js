// SPDX-License-Identifier: GPL-2.0
// The source and instructions of the costliest functions. ../source.c has written the listings,
// so this only chooses one: that of the function that leads the selection.
/* global element, fill, select, shorten, groupBy, isNarrowed, describeRow, ranked */
/* exported Source */

class Source {
	constructor(page) {
		const { functions } = page.model.tables;
		const listings = [...document.querySelectorAll("#source .listing")].filter(node => functions[node.dataset.row]);

		Object.assign(this, { page, kind: "Source" });
		this.functions = [...groupBy(listings, node => node.dataset.number).values()]
			.map(nodes => ({ nodes, row: functions[nodes[0].dataset.row] }));
		this.menus = element("div", { class: "controls" });
		this.body = element("div");
		this.node = element("section", { id: "live-source", class: "whole" },
			element("header", {}, element("h2", {}, "Source"), this.menus), this.body);
	}

	name(row) {
		return describeRow(this.page.model.descriptions.functions, row).name;
	}

	// The function that is picked, or else the first in its table.
	leader(selection) {
		const { model } = this.page, { rows } = model.narrow(selection, "functions");
		const pick = selection.picks.functions;

		return pick ? rows.find(row => pick.values.includes(row.value)) :
			ranked(rows, model.measure(selection.event))[0];
	}

	draw(selection) {
		this.selection = selection;
		this.own = this.functions.filter(({ row }) => row.event === selection.event);
		this.wanted = this.leader(selection);
		this.show(this.own.find(({ row }) => row.value === this.wanted?.value));
	}

	drawMenus(chosen, listing) {
		const names = this.own.map(each => [each, shorten(this.name(each.row))]);
		const kinds = chosen ? chosen.nodes.map(node => [node.dataset.kind, node.dataset.kind]) : [];
		const focused = document.activeElement.id;

		fill(this.menus,
			select("source-function", "Function", chosen ? names : [[undefined, ""], ...names], chosen,
				each => this.show(each)),
			chosen && select("source-kind", "Show", kinds, listing.dataset.kind, kind => {
				this.kind = kind;
				this.show(chosen);
			}));
		if (this.menus.contains(document.getElementById(focused)))
			document.getElementById(focused).focus({ preventScroll: true });
	}

	show(chosen) {
		const listing = chosen && (chosen.nodes.find(node => node.dataset.kind === this.kind) || chosen.nodes[0]);

		this.drawMenus(chosen, listing);
		if (!listing) {
			fill(this.body, element("p", { class: "footer" }, !this.wanted ? "Nothing here is selected." :
				`This page has no listing of ${shorten(this.name(this.wanted))}. pebsdump annotate prints one.`));
			return;
		}
		listing.open = true;
		fill(this.body, listing, isNarrowed(this.selection) &&
			element("p", { class: "footer" }, "The selection does not narrow these figures."));
		this.focusOn(listing);
	}

	// Mark the picked line, and scroll to it or else to the costliest.
	focusOn(listing) {
		const rows = [...listing.querySelectorAll(".sampled")], box = listing.querySelector(".scroll");
		const heat = row => parseFloat(row.style.getPropertyValue("--share"));
		const picked = rows.filter(row => row.classList.toggle("picked",
			"line" in row.dataset && row.dataset.line === this.selection.picks.lines?.label));
		const best = (picked.length ? picked : rows).reduce((a, b) => heat(b) > heat(a) ? b : a);

		box.scrollTop = best.offsetTop - box.clientHeight / 2;
	}
}
