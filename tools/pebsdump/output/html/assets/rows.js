// SPDX-License-Identifier: GPL-2.0
// What a row is called, and the options of "pebsdump report" that count its samples. Both
// follow from its table's description; tables/table.h explains the patterns.
/* global basename, bytes */
/* exported describeRow, rowOptions, joinOptions */

const PLACE = /\{([/#]?)(\w+)\}/g;

function applies(pattern, row) {
	return [...pattern.matchAll(PLACE)].every(([, , key]) => row[key] === 0 || `${row[key] || ""}`);
}

function spell(pattern, row, isWhole) {
	return pattern.replace(PLACE, (_, mark, key) => {
		if (Array.isArray(row[key]))
			return row[key].map(frame => frame.symbol || "?").join(" < ");
		return mark === "#" ? bytes(row[key]) : mark === "/" && !isWhole ? basename(row[key]) : row[key];
	});
}

// "whole" is the detail with its paths in full.
function describeRow({ label, detail }, row) {
	const chosen = label.find(pattern => applies(pattern, row)) || "(unknown)", name = spell(chosen, row);
	const details = detail.filter(pattern => applies(pattern, row) && !chosen.includes(pattern));
	const paths = [...chosen.matchAll(PLACE)].filter(([, mark]) => mark === "/").map(([, , key]) => row[key]);

	return {
		name,
		detail: details.map(pattern => spell(pattern, row)).join(" · "),
		whole: [...details.map(pattern => spell(pattern, row, true)), ...paths].join(" · "),
	};
}

// Null if there are none, or if the page does not have a name exactly: it cuts some, and escapes others.
function rowOptions({ filter }, row) {
	const chosen = filter.find(pattern => applies(pattern, row));
	const options = chosen?.startsWith("--") && chosen.split(" ").map(pattern => spell(pattern, row));

	return !options || /[…\\]/.test(options) ? null : options.map(option => option.replace(/[*?[]/g, "\\$&"));
}

function kindOf(option) {
	return option.match(/^(--where=)?[^=]*/)[0];
}

// Report takes any of several addresses, but the picks mean all of them at once.
function commonAddresses(options) {
	const ranges = options.map(option => {
		const [, first, sign, other] = option.match(/=(\w+)([-+])(\w+)/);

		return [BigInt(first), sign === "+" ? BigInt(first) + BigInt(other) - 1n : BigInt(other)];
	});
	const [first, last] = ranges.reduce((a, b) => [a[0] > b[0] ? a[0] : b[0], a[1] < b[1] ? a[1] : b[1]]);

	return `--addr=0x${first.toString(16)}-0x${last.toString(16)}`;
}

// As words for the shell. A pick narrows any of the page's own filters that is of its kind, and so replaces it.
function joinOptions(picked, given) {
	const isAddress = option => kindOf(option) === "--addr", addresses = picked.filter(isAddress);
	const kinds = new Set(picked.map(kindOf));
	const options = new Set([
		...given.filter(option => !kinds.has(kindOf(option))),
		...picked.filter(option => !isAddress(option)),
		...addresses.length ? [commonAddresses(addresses)] : [],
	]);

	return [...options].map(word => /^[\w=.,:/+-]*$/.test(word) ? word : `'${word.replace(/'/g, "'\\''")}'`).join(" ");
}
