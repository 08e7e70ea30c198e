// SPDX-License-Identifier: GPL-2.0
/* A summary as aligned text. */
#include "output/advice.h"
#include "output/fit.h"
#include "output/page.h"

/* A longer name pushes its own row out of line, not the whole table. */
#define ALIGN_LIMIT	56
#define COLUMN_LIMIT	48

/* Advice is wrapped at this column, even in a file or on a wider terminal. */
#define PROSE_WIDTH	100

/* Some rows of a table, and how they are laid out.  A width of 0 hides a column. */
struct grid {
	struct page *page;
	const struct table *table;
	const char *indent;
	int widths[COLUMN_LIMIT];
	bool has_short_paths;
};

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

static char *put_grid_cell(char *p, const struct grid *grid, size_t row, size_t column)
{
	const struct column *info = &grid->table->columns[column];
	char *end = put_cell(p, table_cell(grid->table, row, column), info);

	return grid->has_short_paths ? fit_path(info, p, end) : end;
}

/* Cells are measured by spelling them past the end of the output.  Returns a row's width. */
static size_t measure(struct grid *grid, size_t first, size_t end)
{
	const struct table *table = grid->table;
	char *p = out_begin(grid->page->out);
	size_t sum = strlen(grid->indent);

	for (size_t i = 0; table->columns[i].key; i++) {
		u64 width;

		if (!table_column_used(table, i, first, end))
			continue;
		width = strlen(table->columns[i].heading);
		for (size_t row = first; row < end; row++)
			width = max_u64(width, put_grid_cell(p, grid, row, i) - p);
		grid->widths[i] = min_u64(width, grid->page->width ?: ALIGN_LIMIT);
		sum += COLUMN_GAP + width;
	}
	return sum;
}

static void lay_out(struct grid *grid, size_t first, size_t end)
{
	struct page *page = grid->page;

	if (measure(grid, first, end) <= page->width || !page->width)
		return;
	grid->has_short_paths = true;
	measure(grid, first, end);
	page->is_cut |= fit_columns(grid->table->columns, grid->widths,
				    page->width - strlen(grid->indent));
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

#define HEADINGS	SIZE_MAX

static void print_row(const struct grid *grid, size_t row)
{
	struct out *out = grid->page->out;
	char *start = out_begin(out), *p = stpcpy(start, grid->indent), *end;

	for (size_t i = 0; grid->table->columns[i].key; i++) {
		const struct column *column = &grid->table->columns[i];

		if (!grid->widths[i])
			continue;
		p = (char *)memset(p, ' ', COLUMN_GAP) + COLUMN_GAP;
		end = row == HEADINGS ? stpcpy(p, column->heading) : put_grid_cell(p, grid, row, i);
		if (grid->page->width)
			end = fit_cell(column, p, end, grid->widths[i]);
		p = put_aligned(p, end, grid->widths[i], column->kind == KIND_NAME || column->word);
	}
	while (p > start && p[-1] == ' ')
		p--;
	out_end(out, stpcpy(p, "\n"));
}

static void print_rows(struct page *page, const struct table *table, size_t row, size_t end,
		       const char *indent)
{
	struct grid grid = { page, table, indent };

	lay_out(&grid, row, end);
	print_row(&grid, HEADINGS);
	for (; row < end; row++) {
		const struct table *below = table_below(table, row);

		print_row(&grid, row);
		if (below)
			print_rows(page, below, 0, table_height(below), "      ");
		if (below && row + 1 < end)
			print_row(&grid, HEADINGS);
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

/* The first line starts with @label, and the others under the text.  A @width of 0 is no limit. */
static void print_wrapped(struct out *out, const char *label, const char *text, size_t width)
{
	char visible[NAME_LIMIT * NAME_EXPANSION + 1], *p = visible;
	size_t indent = strlen(label), room = width ? width - indent : sizeof(visible);
	struct name name = name_of(text);

	*put_visible(visible, &name) = '\0';
	do {
		size_t len = strnlen(p, room);
		char *space = p[len] ? memrchr(p + 1, ' ', len) : NULL;

		len = space ? (size_t)(space - p) : len;
		while (continues_character(p[len]))
			len--;
		out_printf(out, "%*s%.*s\n", (int)indent, p == visible ? label : "", (int)len, p);
		p += len + !!space;
	} while (*p);
}

/* @rest may be NULL.  It follows @title on its line, if it fits there. */
static void print_heading(struct page *page, const char *title, const char *rest)
{
	struct out *out = page->out;
	bool fits = !page->width || (rest && strlen(title) + 2 + strlen(rest) <= page->width);

	new_paragraph(page);
	out_printf(out, out->color ? "\033[1m%s\033[0m" : "%s", title);
	out_puts(out, !rest ? "\n" : fits ? ": " : ":\n");
	if (rest)
		print_wrapped(out, "", rest, page->width);
}

static void text_table(struct page *page, const struct table *table)
{
	for (size_t row = 0, end; row < table_height(table); row = end) {
		const struct cell *first = table_cell(table, row, 0);

		end = table_group_end(table, row);
		print_heading(page, table->title,
			      table->grouped && first->present ? first->value.name->str : NULL);
		if (table->upright)
			print_upright(page->out, table, row);
		else
			print_rows(page, table, row, end, "");
	}
}

static void print_listing(struct out *out, const char *rest)
{
	struct name line;

	while (listing_next(&rest, &line)) {
		out_printf(out, "%*s", line.len ? 4 + 8 * (int)listing_take_tabs(&line) : 0, "");
		put_name(out, &line);
		out_puts(out, "\n");
	}
}

static void print_advice(struct page *page, const struct profile *profile,
			 const struct advice *advice, size_t number)
{
	size_t width = min_u64(page->width ?: PROSE_WIDTH, PROSE_WIDTH);
	char *data = advice_data_words(advice), *code = advice_code_words(advice);
	char *share = advice_share_words(profile, advice);
	char *title = easprintf("Advice %zu (%s)", number, advice->kind);
	struct out *out = page->out;

	print_heading(page, title, share);
	print_wrapped(out, "  Change  ", advice->change, width);
	if (data)
		print_wrapped(out, "  Data    ", data, width);
	if (code)
		print_wrapped(out, "  Code    ", code, width);
	print_wrapped(out, "  Why     ", advice->evidence, width);
	out_puts(out, advice->listing ? "\n" : "");
	print_listing(out, advice->listing);
	free(title);
	free(share);
	free(code);
	free(data);
}

static void text_advice(struct page *page, const struct profile *profile,
			const struct advice_list *list)
{
	for (size_t i = 0; i < list->nr; i++)
		print_advice(page, profile, &list->list[i], i + 1);
}

static void text_conclude(struct page *page, const char *key __maybe_unused,
			  const char *text)
{
	new_paragraph(page);
	print_wrapped(page->out, "", text, page->width);
}

static void text_end(struct page *page)
{
	if (page->is_cut)
		text_conclude(page, NULL,
			      "Tables were cut to fit the terminal. A pipe or a file gets them whole.");
}

const struct page_ops text_page = {
	.begin = text_begin,
	.begin_findings = nothing,
	.finding = text_finding,
	.end_findings = nothing,
	.advice = text_advice,
	.table = text_table,
	.conclude = text_conclude,
	.end = text_end,
};
