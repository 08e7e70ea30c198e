// SPDX-License-Identifier: GPL-2.0
/* A summary as aligned text. */
#include "output/page.h"

/* A longer name pushes its own row out of line, not the whole table. */
#define ALIGN_LIMIT	56
#define COLUMN_LIMIT	48

static void nothing(struct page *page __maybe_unused)
{
}

static void text_begin(struct page *page __maybe_unused,
		       const char *subject __maybe_unused)
{
}

static void put_name(struct out *out, const struct name *name)
{
	out_end(out, put_visible(out_begin(out), name));
}

static void new_paragraph(struct page *page)
{
	if (page->is_started)
		out_puts(page->out, "\n");
	page->is_started = true;
}

static void text_finding(struct page *page, const struct finding *finding)
{
	struct tree tree = { .out = page->out, .style = TREE_LINES };

	page->is_started = true;
	out_printf(page->out, "offset 0x%llx: %s: %s", finding->offset,
		   finding->kind, finding->reason);
	if (finding->event) {
		out_puts(page->out, ", in ");
		put_name(page->out, finding->event);
	}
	tree_bytes(&tree, NULL, finding->bytes, finding->nr_bytes);
	out_puts(page->out, "\n");
}

static char *put_cell(char *p, const struct cell *cell, const struct column *column)
{
	if (column->word)
		return stpcpy(p, cell->present ? column->word : "");
	if (!cell->present)
		return stpcpy(p, "-");
	p = put_text_value(p, column->kind, cell->value);
	return column->kind == KIND_PERCENT ? stpcpy(p, "%") : p;
}

/* Cells are measured by spelling them past the end of the output. */
static int measure(struct out *out, const struct table *table, size_t column,
		   size_t row, size_t end)
{
	const struct column *info = &table->columns[column];
	u64 width = strlen(info->heading);
	char *p = out_begin(out);

	for (; row < end; row++)
		width = max_u64(width, put_cell(p, table_cell(table, row, column), info) - p);
	return min_u64(width, ALIGN_LIMIT);
}

static char *put_aligned(char *start, char *end, int width, bool left)
{
	size_t len = end - start,
	       missing = len < (size_t)width ? width - len : 0;

	if (!left)
		memmove(start + missing, start, len);
	memset(left ? end : start, ' ', missing);
	return end + missing;
}

/* @cells is NULL for the headings.  A width of 0 hides a column. */
static void print_row(struct out *out, const struct table *table,
		      const struct cell *cells, const int *widths, const char *indent)
{
	char *start = out_begin(out), *p = stpcpy(start, indent);

	for (size_t i = 0; table->columns[i].key; i++) {
		const struct column *column = &table->columns[i];

		if (!widths[i])
			continue;
		p = stpcpy(p, "  ");
		p = put_aligned(p,
				cells ? put_cell(p, &cells[i], column) :
					stpcpy(p, column->heading),
				widths[i], column->kind == KIND_NAME || column->word);
	}
	while (p > start && p[-1] == ' ')
		p--;
	out_end(out, stpcpy(p, "\n"));
}

static void print_rows(struct out *out, const struct table *table, size_t row,
		       size_t end, const char *indent)
{
	int widths[COLUMN_LIMIT] = {};

	for (size_t i = 0; table->columns[i].key; i++)
		if (table_column_used(table, i, row, end))
			widths[i] = measure(out, table, i, row, end);
	print_row(out, table, NULL, widths, indent);
	for (; row < end; row++) {
		const struct table *below = table_below(table, row);

		print_row(out, table, table_cell(table, row, 0), widths, indent);
		if (below)
			print_rows(out, below, 0, table_height(below), "      ");
		if (below && row + 1 < end)
			print_row(out, table, NULL, widths, indent);
	}
}

static void print_upright(struct out *out, const struct table *table,
			  size_t row)
{
	for (size_t i = 0; table->columns[i].key; i++) {
		const struct column *column = &table->columns[i];
		char *p;

		if (!table_column_used(table, i, row, row + 1))
			continue;
		out_printf(out, "  %-36s", column->heading);
		p = out_begin(out);
		p = put_aligned(p, put_cell(p, table_cell(table, row, i), column), 12, false);
		out_end(out, stpcpy(p, "\n"));
	}
}

static void text_table(struct page *page, const struct table *table)
{
	struct out *out = page->out;

	for (size_t row = 0, end; row < table_height(table); row = end) {
		const struct cell *first = table_cell(table, row, 0);

		end = table_group_end(table, row);
		new_paragraph(page);
		out_printf(out, out->color ? "\033[1m%s\033[0m" : "%s",
			   table->title);
		if (table->grouped && first->present) {
			out_puts(out, ": ");
			put_name(out, first->value.name);
		}
		out_puts(out, "\n");
		if (table->upright)
			print_upright(out, table, row);
		else
			print_rows(out, table, row, end, "");
	}
}

static void text_conclude(struct page *page, const char *key __maybe_unused,
			  const char *text)
{
	struct name name = name_of(text);

	new_paragraph(page);
	put_name(page->out, &name);
	out_puts(page->out, "\n");
}

const struct page_ops text_page = {
	.begin = text_begin,
	.begin_findings = nothing,
	.finding = text_finding,
	.end_findings = nothing,
	.table = text_table,
	.conclude = text_conclude,
	.end = nothing,
};
