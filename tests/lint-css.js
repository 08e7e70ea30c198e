// SPDX-License-Identifier: GPL-2.0
// Check style sheets against the CSS grammar, with css-tree. Debian has no stylelint.
/* eslint-env node */
"use strict";

const css = require("css-tree");
const fs = require("fs");

function check(path) {
	const declared = new Map(), declarations = [];
	const complain = (line, message) => {
		console.error(`${path}:${line}: ${message}`);
		process.exitCode = 1;
	};
	const sheet = css.parse(fs.readFileSync(path, "utf8"),
		{ positions: true, onParseError: error => complain(error.line, error.message) });

	css.walk(sheet, { visit: "Declaration", enter: node => declarations.push(node) });
	for (const { property, value } of declarations)
		if (property.startsWith("--"))
			declared.set(property, css.generate(value));

	// The grammar knows nothing of variables, so each is replaced by a value that it is given.
	const expand = (text, line) => text.replace(/var\((--[\w-]+)\)/g, (_, name) => {
		if (!declared.has(name))
			complain(line, `${name} is never declared`);
		return ` ${expand(declared.get(name) || "", line)} `;
	});

	for (const { property, value, loc } of declarations.filter(node => !declared.has(node.property))) {
		const { error } = css.lexer.matchProperty(property, expand(css.generate(value), loc.start.line));

		if (error)
			complain(loc.start.line, `${property}: ${error.message}`);
	}
}

process.argv.slice(2).forEach(check);
