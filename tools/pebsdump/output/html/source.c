// SPDX-License-Identifier: GPL-2.0
/*
 * Annotated functions.  These are in the page only once, as plain HTML, which
 * assets/source.js moves to the live part.
 */
#include "output/annotation.h"
#include "output/html/html.h"

/* The listings may take this much of a page.  All the source has first call on it. */
#define BUDGET		(2 * SZ_1M)
#define ROW_MARKUP	160

static void put_string(struct out *out, const char *open, const char *text, const char *close)
{
	struct name name = name_of(text ?: "");

	out_puts(out, open);
	html_long_text(out, &name);
	out_puts(out, close);
}

static size_t size_of(const struct sheet *sheet)
{
	size_t size = sheet->nr * ROW_MARKUP;

	for (size_t i = 0; i < sheet->nr; i++)
		for (size_t column = 0; column < SHEET_COLUMNS; column++)
			for (const char *c = sheet->rows[i].cells[column]; c && *c; c++)
				size += strchr("&<>\"'", *c) ? strlen("&#60;") : 1;
	return size;
}

/* A sampled row has the name that the table of source lines gives its line. */
static void open_row(struct out *out, const struct sheet_row *shown)
{
	const struct annotated *row = shown->row;

	if (!row || !row->row.tally.samples) {
		out_puts(out, row ? "<tr>" : "<tr class=\"aside\">");
		return;
	}
	out_printf(out, "<tr class=\"sampled\" style=\"--share:%.1f%%\"", 100 * shown->heat);
	if (row->place.file) {
		put_string(out, " data-line=\"", basename(row->place.file->str), "");
		out_printf(out, ":%u\"", row->place.line);
	}
	out_puts(out, ">");
}

static void put_sheet(struct out *out, const struct sheet *sheet)
{
	out_puts(out, "<div class=\"scroll\" tabindex=\"0\"><table>\n<thead><tr>");
	for (size_t column = 0; column < SHEET_COLUMNS; column++)
		if (sheet->headings[column])
			put_string(out, column < SHEET_CODE ? "<th>" : "<th class=\"name\">",
				   sheet->headings[column], "</th>");
	out_puts(out, "</tr></thead>\n<tbody>\n");
	for (const struct sheet_row *row = sheet->rows; row < sheet->rows + sheet->nr; row++) {
		open_row(out, row);
		for (size_t column = 0; column < SHEET_COLUMNS; column++) {
			const char *text = row->cells[column];

			if (sheet->headings[column])
				put_string(out, !text || column < SHEET_CODE ? "<td>" :
					   column == SHEET_CODE ? "<td class=\"code\">" :
								  "<td class=\"name\">",
					   text, "</td>");
		}
		out_puts(out, "</tr>\n");
	}
	out_puts(out, "</tbody></table></div>\n");
}

/* Its place in the table of functions, or past the end.  Equal names have equal pointers. */
static size_t row_of(const struct profile *profile, const struct annotation *annotation)
{
	const struct rows *rows = &profile->tables[TABLE_functions];
	size_t i = 0;

	while (i < rows->nr && (rows->list[i].event != annotation->sum.row.event ||
				table_name(&rows->cells, i, "symbol") != annotation->symbol ||
				table_name(&rows->cells, i, "dso") != annotation->dso))
		i++;
	return i;
}

static void put_listing(struct out *out, const struct profile *profile, size_t number,
			const struct sheet *sheet, bool is_asm)
{
	const struct annotation *annotation = &profile->annotations[number];
	char *title = annotation_title(annotation);
	char *summary = annotation_summary(profile, annotation);
	struct words notes = annotation_notes(annotation);
	const char *kind = is_asm ? "Instructions" : "Source";
	struct name name = name_of(title);

	out_printf(out,
		   "<details class=\"listing\" data-number=\"%zu\" data-row=\"%zu\" data-kind=\"%s\"%s>\n",
		   number, row_of(profile, annotation), kind, number || is_asm ? "" : " open");
	out_printf(out, "<summary>%s of ", kind);
	html_element(out, "<code>", &name, "</code> ");
	html_element(out, "", profile->events[annotation->sum.row.event].name, "</summary>\n");
	put_string(out, "<p class=\"caption\">", summary, "</p>\n");
	for (size_t i = 0; i < notes.nr; i++)
		put_string(out, "<p class=\"caveat\">", notes.list[i], "</p>\n");
	put_sheet(out, sheet);
	out_puts(out, "</details>\n");
	words_free(&notes);
	free(summary);
	free(title);
}

/* Returns how many did not fit before the output reached @limit. */
static size_t put_listings(struct out *out, const struct profile *profile, bool is_asm, u64 limit)
{
	size_t nr_left_out = 0;

	for (size_t i = 0; i < profile->nr_annotations; i++) {
		struct sheet sheet = sheet_make(profile, &profile->annotations[i], is_asm);

		if (sheet.nr && out_tell(out) + size_of(&sheet) > limit)
			nr_left_out++;
		else if (sheet.nr)
			put_listing(out, profile, i, &sheet, is_asm);
		sheet_free(&sheet);
	}
	return nr_left_out;
}

/* This comes after the tables. */
void html_annotations(struct page *page, const struct profile *profile)
{
	struct out *out = page->out;
	u64 limit = page->top == TOP_ALL ? U64_MAX : out_tell(out) + BUDGET;
	size_t nr_left_out;

	if (!profile->nr_annotations)
		return;
	out_puts(out, "<section data-key=\"source\" id=\"source\">\n<h2>Source</h2>\n");
	nr_left_out = put_listings(out, profile, false, limit);
	nr_left_out += put_listings(out, profile, true, limit);
	out_puts(out, "</section>\n");
	if (nr_left_out)
		out_printf(out,
			   "<p class=\"note\">To keep this page small, it lacks %zu of the listings of source or instructions. pebsdump annotate prints them.</p>\n",
			   nr_left_out);
}
