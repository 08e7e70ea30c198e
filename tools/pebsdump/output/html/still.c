// SPDX-License-Identifier: GPL-2.0
/* Tables as plain HTML. */
#include "output/html/html.h"

/* A longer name wraps in a box of its own, and so leaves the other columns their room. */
#define SHORT_NAME	24

static void put_cell(struct out *out, const struct cell *cell, const struct column *column)
{
	enum kind kind = column->kind;

	if (!cell->present) {
		out_puts(out, "<td></td>");
	} else if (column->word) {
		out_printf(out, "<td>%s</td>", column->word);
	} else if (kind == KIND_NAME && cell->value.name->len > SHORT_NAME) {
		html_element(out, "<td class=\"name\"><div>", cell->value.name, "</div></td>");
	} else if (kind == KIND_NAME) {
		html_element(out, "<td class=\"name\">", cell->value.name, "</td>");
	} else {
		if (kind == KIND_PERCENT && (s64)cell->value.n >= 0)
			out_printf(out, "<td class=\"share\" style=\"--share:%llu%%\">",
				   cell->value.n / 100);
		else
			out_puts(out, "<td>");
		out_end(out, put_text_value(out_begin(out), kind, cell->value));
		out_puts(out, kind == KIND_PERCENT ? "%</td>" : "</td>");
	}
}

static void put_rows(struct out *out, const struct table *table, size_t first, size_t end)
{
	u64 used = 0;

	out_puts(out, "<tr>");
	for (size_t i = 0; table->columns[i].key; i++) {
		const struct column *column = &table->columns[i];

		if (!table_column_used(table, i, first, end))
			continue;
		used |= BIT_ULL(i);
		out_printf(out, "<th%s>%s</th>", column->kind == KIND_NAME ? " class=\"name\"" : "",
			   column->heading);
	}
	for (size_t row = first; row < end; row++) {
		const struct table *below = table_below(table, row);

		out_puts(out, "</tr>\n<tr>");
		for (size_t i = 0; table->columns[i].key; i++)
			if (used & BIT_ULL(i))
				put_cell(out, table_cell(table, row, i), &table->columns[i]);
		if (!below)
			continue;
		out_printf(out, "</tr>\n<tr><td></td><td colspan=\"%d\"><table>\n",
			   __builtin_popcountll(used) - 1);
		put_rows(out, below, 0, table_height(below));
		out_puts(out, "</table></td>");
	}
	out_puts(out, "</tr>\n");
}

static void put_upright(struct out *out, const struct table *table, size_t row)
{
	for (size_t i = 0; table->columns[i].key; i++) {
		if (!table_column_used(table, i, row, row + 1))
			continue;
		out_printf(out, "<tr><th class=\"indented\" scope=\"row\">%s</th>",
			   table->columns[i].heading);
		put_cell(out, table_cell(table, row, i), &table->columns[i]);
		out_puts(out, "</tr>\n");
	}
}

/* A section for each group, with its first @top rows.  The lead links to the first one. */
void still_table(struct out *out, const struct table *table, size_t top)
{
	for (size_t row = 0, end; row < table_height(table); row = end) {
		const struct cell *first = table_cell(table, row, 0);

		end = table_group_end(table, row);
		out_printf(out, "<section data-key=\"%s\"", table->key);
		if (!row)
			out_printf(out, " id=\"%s\"", table->key);
		out_printf(out, ">\n<h2>%s", table->title);
		if (table->grouped && first->present)
			html_element(out, " <span>", first->value.name, "</span>");
		out_puts(out, "</h2>\n<table>\n");
		if (table->upright)
			put_upright(out, table, row);
		else
			put_rows(out, table, row, row + min_u64(end - row, top));
		out_puts(out, "</table>\n</section>\n");
	}
}
