// SPDX-License-Identifier: GPL-2.0
// A struct drawn as its cache lines, with each member coloured by what it costs.
/* global element, fill, select, count, percent, bytes, shorten, shadeOf, legend, groupBy, sumOf,
   Tally, without, Table, nameCell, tallyColumns, captionOf, rowOptions */
/* exported Layout */

const LINE_SIZE = 64;

// In bytes. A narrower box would cut its figures short, and so show wrong ones.
const ROOM_FOR_FIGURES = 4;

// A layout starts wherever the offsets start again.
function splitLayouts(slots) {
	const layouts = [];

	slots.forEach((slot, i) => {
		const last = slots[i - 1];

		if (!last || slot.type !== last.type || slot.member_offset < last.member_offset + last.size)
			layouts.push([]);
		layouts[layouts.length - 1].push(slot);
	});
	return layouts;
}

// The parts of a slot in its first line, in all its middle lines together, and in its last.
function piecesOf(slot) {
	const end = slot.member_offset + slot.size;
	const first = slot.cache_line, last = slot.last_cache_line || first;
	const piece = (line, through) => ({
		slot, line, through,
		from: Math.max(slot.member_offset - line * LINE_SIZE, 0),
		to: Math.min(end - line * LINE_SIZE, LINE_SIZE),
	});

	return [piece(first, first), last > first + 1 && piece(first + 1, last - 1), last > first && piece(last, last)]
		.filter(part => part && part.to > part.from);
}

function describeSlot(slot) {
	return { name: slot.hole ? "(hole)" : slot.member, detail: slot.member_type };
}

// A row for each cache line, with the box that is made of each piece.
function drawLines(slots, box) {
	return [...groupBy(slots.flatMap(piecesOf), piece => piece.line).values()].map(pieces => {
		const [{ line, through }] = pieces;

		return element("div", { class: "line" },
			element("span", {}, through > line ? `${line}–${through}` : `line ${line}`), pieces.map(box));
	});
}

// One side of a proposal, whose keys have that prefix. Bit-fields that share a byte share a slot.
function slotsOfSide(rows, prefix) {
	const slots = [];

	for (const row of rows) {
		const [member, offset, size, hot] = ["member", "member_offset", "size", "hot"].map(key => row[prefix + key]);
		const last = slots[slots.length - 1];

		if (last && offset < last.member_offset + last.size)
			Object.assign(last, {
				member: `${last.member}|${member}`, size: offset + size - last.member_offset, hot: last.hot || hot,
			});
		else
			slots.push({ member, member_offset: offset, size, hot, cache_line: row[`${prefix}cache_line`] });
	}
	return slots.map(slot =>
		({ ...slot, last_cache_line: Math.floor((slot.member_offset + Math.max(slot.size, 1) - 1) / LINE_SIZE) }));
}

function drawSide(rows, prefix, title) {
	const box = ({ slot, from, to }) => element("div", {
		class: slot.hot ? shadeOf(0.7) : "cold",
		style: `grid-column:${from + 2}/${to + 2}`,
		title: `${slot.member}: ${bytes(slot.size)} at offset ${slot.member_offset}`,
	}, element("b", {}, slot.member));

	return element("div", {}, element("h3", {}, `${title}: ${bytes(rows[0][`${prefix}type_size`])}`),
		element("div", { class: "struct" }, drawLines(slotsOfSide(rows, prefix), box)));
}

class Layout {
	constructor(page) {
		const { cube, tables } = page.model;

		Object.assign(this, { page, chosen: null, followed: null });
		this.contents = groupBy(cube ? cube.contents : [], ([, slot]) => slot);
		this.table = new Table("layout", "Layout", cube ? page.model.top : tables.layout.length);
		this.chooser = element("div", { class: "chooser" });
		this.picture = element("div", { class: "struct" });
		this.node = this.table.node;
		this.node.classList.add("whole");
		this.halves = element("div", { class: "halves" },
			element("div", {}, this.chooser, this.picture), this.table.body);
		this.proposals = groupBy(tables.proposal || [], row => row.type);
		this.proposal = element("div", { class: "halves proposal" });
		this.node.append(this.halves, this.proposal);
	}

	// With a cube, a slot has the tallies of the members that are in it.
	tallied(selection) {
		const { model } = this.page, rows = model.rowsOf("layout", selection.event);

		if (!model.cube)
			return {
				slots: rows.map(row => ({ ...row, values: [], tally: Tally.ofRow(row) })),
				total: Tally.ofRow(model.totals.get(selection.event)),
			};

		const result = model.narrow(selection, "members");
		const tallies = new Map(result.rows.map(row => [row.value, row.tally]));

		result.slots = rows.map(row => {
			const values = (this.contents.get(row.index) || []).map(([i]) => model.tables.members[i].value);
			const tally = values.reduce((sum, value) => sum.add(tallies.get(value) || new Tally()), new Tally());

			return { ...row, values, tally };
		});
		return result;
	}

	// The type that was asked for, or that has the picked member, or else the costliest. There is
	// none if the selection touches no struct.
	choose(layouts, picked, measure) {
		const hasPick = layout => layout.some(slot => slot.values.some(value => picked.includes(value)));
		const cost = layout => sumOf(layout, slot => slot.tally[measure]);
		const chosen = layouts.find(([slot]) => slot.index === this.chosen);
		const isNewPick = this.followed !== picked.join();

		this.followed = picked.join();
		layouts.sort((a, b) => cost(b) - cost(a));
		if (chosen && cost(chosen) && !(isNewPick && picked.length && !hasPick(chosen)))
			return chosen;
		this.chosen = null;
		return picked.length ? layouts.find(hasPick) : layouts.find(cost);
	}

	pick(slot) {
		const { descriptions, tables } = this.page.model;
		const members = slot.values.map(value => tables.members.find(row => row.value === value));
		const options = members.map(row => rowOptions(descriptions.members, row));

		// Report would take each type with each member.
		if (members.length)
			this.page.toggle("members", {
				noun: "Member", label: `${slot.type}.${slot.member}`, values: slot.values,
				options: options.every(Boolean) && members.every(row => row.type === members[0].type) ?
					options.flat() : null,
			});
	}

	// The table beside the picture has the same members, for the keyboard.
	drawPicture(slots, isPicked, measure, total) {
		const most = slots.reduce((a, slot) => Math.max(a, slot.tally[measure]), 0);
		const box = ({ slot, from, to }) => {
			const { name } = describeSlot(slot), amount = slot.tally[measure];
			const cost = amount > 0 && percent(amount / total[measure]);
			const latency = slot.tally.latency > 0 && `${count(slot.tally.meanLatency)} cyc`;
			const shade = slot.hole ? "hole" : amount ? shadeOf(Math.sqrt(amount / most)) : "cold";

			return element("div", {
				class: `${shade}${isPicked(slot) ? " picked" : ""}`,
				style: `grid-column:${from + 2}/${to + 2}`,
				title: `${name}: ${bytes(slot.size)} at offset ${slot.member_offset}\n${
					[cost || "no samples", latency].filter(Boolean).join(", ")}`,
				click: () => this.pick(slot),
			}, !slot.hole && element("b", {}, name),
			to - from >= ROOM_FOR_FIGURES && [cost, latency].map(text => text && element("span", {}, text)));
		};

		fill(this.picture, drawLines(slots, box), element("p", { class: "footer" },
			"Each row is a 64-byte cache line, if the object starts one. ",
			measure === "cycles" ? "A member shows its share of the cycles, and its mean latency." :
				"A member shows its share of the events."));
	}

	draw(selection) {
		const { model } = this.page, measure = model.measure(selection.event);
		const picked = selection.picks.members ? selection.picks.members.values : [];
		const result = this.tallied(selection), layouts = splitLayouts(result.slots);
		const isPicked = slot => slot.values.some(value => picked.includes(value));
		const number = (heading, key) =>
			({ heading, class: "number", value: slot => slot[key], cell: slot => count(slot[key]) });
		const name = {
			heading: "Member",
			class: "name",
			value: slot => Object.values(describeSlot(slot)).join(" "),
			cell: (slot, isWhole) => nameCell(describeSlot(slot), isWhole),
		};

		this.node.hidden = !layouts.length;
		if (!layouts.length)
			return;

		const slots = this.choose(layouts, picked, measure);
		const choices = layouts.filter(layout => layout === slots || layout.some(slot => slot.tally.samples))
			.map(layout =>
				[layout[0].index, `${shorten(layout[0].type)} (${bytes(sumOf(layout, slot => slot.size))})`]);
		const proposed = slots && this.proposals.get(slots[0].type);

		fill(this.proposal, proposed && [drawSide(proposed, "", "Now"), drawSide(proposed, "new_", "Proposed")]);
		this.halves.hidden = this.table.filter.hidden = !slots;
		if (!slots) {
			fill(this.table.caption, "What is selected is in no struct that this page has. For one that it " +
				"has no room for, use report --type.");
			return;
		}
		fill(this.chooser, select("layout-type", "Type", choices, slots[0].index, index => {
			this.chosen = index;
			this.page.draw();
		}), legend("few", measure === "cycles" ? "most cycles" : "most events"));
		this.drawPicture(slots, isPicked, measure, result.total);
		this.table.show({
			columns: [name, number("Offset", "member_offset"), number("Size", "size"),
				...tallyColumns(result, model.totals.get(selection.event).total_latency)],
			rows: model.cube ? [...slots].sort((a, b) => b.tally[measure] - a.tally[measure]) : slots,
			isPicked,
			pick: model.cube && (slot => this.pick(slot)),
			caption: captionOf(without(selection, "members"), result.isEstimate),
		});
	}
}
