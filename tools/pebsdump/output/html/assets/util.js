// SPDX-License-Identifier: GPL-2.0
// Making elements, and spelling numbers and names.
//
// The scripts are joined into one, and share its top level. None of them ever
// parses a string as HTML, which is what keeps a capture's names text.
/* exported element, svgElement, fill, button, select, count, brief, percent, bytes, plural,
   basename, shorten, shadeOf, legend, groupBy, sumOf */
"use strict";

const SHADES = 7;

// Children may be nested in arrays. Those that are false, null or undefined are left out.
function fill(node, ...children) {
	node.textContent = "";
	for (const child of children.flat(Infinity))
		if (child || child === 0)
			node.append(child);
	return node;
}

// An attribute that is a function is a listener, and one that is false or undefined is left out.
function equip(node, attributes, children) {
	for (const [name, value] of Object.entries(attributes)) {
		if (typeof value === "function")
			node.addEventListener(name, value);
		else if (value !== false && value !== undefined)
			node.setAttribute(name, value);
	}
	return fill(node, children);
}

function element(tag, attributes = {}, ...children) {
	return equip(document.createElement(tag), attributes, children);
}

function svgElement(tag, attributes = {}, ...children) {
	return equip(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

// When the page is drawn again, the focus goes back to the control with the same id.
function button(id, attributes, ...children) {
	return element("button", { type: "button", id, ...attributes }, children);
}

// Each choice is a value and its text.
function select(id, label, choices, chosen, choose) {
	const menu = element("select", { id, change: () => choose(choices[menu.selectedIndex][0]) },
		choices.map(([value, text]) => element("option", { selected: value === chosen }, text)));

	return element("label", {}, label, menu);
}

const WHOLE = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const BRIEF = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });

function count(n) {
	return WHOLE.format(n);
}

function brief(n) {
	return BRIEF.format(n);
}

function percent(share) {
	return share > 0 && share < 0.0005 ? "<0.1%" : `${(100 * share).toFixed(1)}%`;
}

function bytes(n) {
	const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
	const step = n < 1024 ? 0 : Math.floor(Math.log2(n) / 10);

	return `${Number((n / 1024 ** step).toPrecision(4))} ${units[step]}`;
}

function plural(n, noun) {
	return `${count(n)} ${noun}${Math.round(n) === 1 ? "" : "s"}`;
}

function basename(path) {
	return path && path.slice(path.lastIndexOf("/") + 1);
}

function withoutTemplates(name) {
	let depth = 0, short = "";

	for (const token of name.match(/operator(?:<=>|<<=?|>>=?|<=?|>=?|->)|[^]/gu)) {
		if (token === ">" && depth)
			depth--;
		if (!depth)
			short += token === "<" ? "<…" : token;
		if (token === "<")
			depth++;
	}
	return depth ? name : short;
}

// A long name loses its template arguments, as in "std::map<…>::find", and then its middle.
function shorten(name) {
	const short = name.length > 40 && name.includes("<") ? withoutTemplates(name) : name;

	return short.length > 72 ? `${short.slice(0, 40)}…${short.slice(-30)}` : short;
}

// The class that colours something, for a heat from 0 to 1.
function shadeOf(heat) {
	return `s${Math.round((SHADES - 1) * heat)}`;
}

function legend(least, most) {
	const swatches = Array.from({ length: SHADES }, (_, i) => element("i", { class: `s${i}` }));

	return element("span", { class: "legend" }, least, element("span", {}, swatches), most);
}

function groupBy(items, keyOf) {
	const groups = new Map();

	for (const item of items) {
		const key = keyOf(item);

		if (!groups.has(key))
			groups.set(key, []);
		groups.get(key).push(item);
	}
	return groups;
}

function sumOf(items, valueOf) {
	return items.reduce((sum, item) => sum + valueOf(item), 0);
}
