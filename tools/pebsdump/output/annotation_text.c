// SPDX-License-Identifier: GPL-2.0
/* Annotations as aligned text. */
#include "output/annotation.h"
#include "output/fit.h"

/* Wider code pushes its own remarks out of line, not those of the whole listing. */
#define ALIGN_LIMIT	88

/* A row with this part of its function is red. */
#define HOT		0.1

/* A listing of more rows than this says where its costliest is. */
#define SCREENFUL	40

#define BOLD		"\033[1m"
#define FAINT		"\033[2m"
#define RED		"\033[1;31m"
#define PLAIN		"\033[0m"

/**
 * struct listing - a sheet, laid out
 * @out:	where it goes
 * @widths:	0 hides a column
 * @is_stacked:	the terminal has no room for remarks beside the code, so they go under it
 * @pending:	spaces that are owed if anything else comes on this line
 */
struct listing {
	struct out *out;
	size_t widths[SHEET_COLUMNS];
	bool is_stacked;
	size_t pending;
};

static size_t width_of(const char *s)
{
	return s ? count_characters(s, strlen(s)) : 0;
}

static bool has_remarks(const char *const *cells)
{
	return cells[SHEET_LEVELS] || cells[SHEET_TLB] || cells[SHEET_MEMBERS];
}

static void lay_out(struct listing *listing, const struct sheet *sheet, unsigned int room)
{
	size_t sum = 0;

	for (size_t column = 0; column < SHEET_COLUMNS; column++) {
		size_t width = width_of(sheet->headings[column]);

		for (size_t i = 0; i < sheet->nr; i++) {
			const char *const *cells = (const char *const *)sheet->rows[i].cells;

			if (column != SHEET_CODE || has_remarks(cells))
				width = max_u64(width, width_of(cells[column]));
		}
		listing->widths[column] = min_u64(width, ALIGN_LIMIT);
		sum += width ? COLUMN_GAP + width : 0;
	}
	listing->is_stacked = room && sum > room;
}

static void put_text(struct listing *listing, const char *text)
{
	if (!text || !*text)
		return;
	out_printf(listing->out, "%*s", (int)listing->pending, "");
	out_puts(listing->out, text);
	listing->pending = 0;
}

static void put_cells(struct listing *listing, const char *const *cells, size_t end)
{
	for (size_t column = 0; column < end; column++) {
		size_t room = listing->widths[column];
		size_t spare = room - min_u64(room, width_of(cells[column]));

		if (!room)
			continue;
		listing->pending += COLUMN_GAP + (column < SHEET_CODE ? spare : 0);
		put_text(listing, cells[column]);
		listing->pending += column < SHEET_CODE ? 0 : spare;
	}
}

static void put_line(struct listing *listing, const char *const *cells, const char *color)
{
	struct out *out = listing->out;

	color = out->color ? color : NULL;
	out_puts(out, color ?: "");
	listing->pending = 0;
	put_cells(listing, cells, listing->is_stacked ? SHEET_CODE + 1 : SHEET_COLUMNS);
	out_puts(out, color ? PLAIN "\n" : "\n");
}

static void put_remarks_below(struct listing *listing, const char *const *cells)
{
	const char *none[SHEET_COLUMNS] = {}, *separator = "^ ";

	listing->pending = COLUMN_GAP;
	put_cells(listing, none, SHEET_CODE);
	for (size_t column = SHEET_CODE + 1; column < SHEET_COLUMNS; column++) {
		if (!cells[column])
			continue;
		put_text(listing, separator);
		put_text(listing, cells[column]);
		separator = "; ";
	}
	out_puts(listing->out, "\n");
}

static const char *color_of(const struct sheet_row *row)
{
	if (!row->row)
		return FAINT;
	return row->heat >= HOT ? RED : row->cells[SHEET_SAMPLES] ? BOLD : NULL;
}

static void print_sheet(struct page *page, const struct sheet *sheet)
{
	struct listing listing = { page->out };

	lay_out(&listing, sheet, page->width);
	put_line(&listing, sheet->headings, NULL);
	for (size_t i = 0; i < sheet->nr; i++) {
		const char *const *cells = (const char *const *)sheet->rows[i].cells;

		put_line(&listing, cells, color_of(&sheet->rows[i]));
		if (listing.is_stacked && has_remarks(cells))
			put_remarks_below(&listing, cells);
	}
}

static void put_escaped(struct out *out, const char *before, const char *text, const char *after)
{
	struct name name = name_of(text);

	out_puts(out, before);
	out_end(out, put_visible(out_begin(out), &name));
	out_puts(out, after);
}

static void point_to_costliest(struct out *out, const struct sheet *sheet, bool is_asm)
{
	const struct sheet_row *best = sheet->rows;

	for (size_t i = 1; i < sheet->nr; i++)
		best = sheet->rows[i].heat > best->heat ? &sheet->rows[i] : best;
	if (sheet->nr <= SCREENFUL || !best->heat || !best->cells[SHEET_PLACE])
		return;
	out_printf(out, "  The costliest %s %s", is_asm ? "instruction is at" : "line is",
		   best->cells[SHEET_PLACE]);
	if (!is_asm)
		put_escaped(out, " of ", basename(best->row->place.file->str), "");
	out_printf(out, ", with %s.\n", best->cells[SHEET_SHARE]);
}

static void print_annotation(struct page *page, const struct profile *profile,
			     const struct annotation *annotation)
{
	const struct name *event = profile->events[annotation->sum.row.event].name;
	char *title = annotation_title(annotation);
	char *summary = annotation_summary(profile, annotation);
	struct words notes = annotation_notes(annotation);
	bool is_asm = annotation->instructions.nr;
	struct sheet sheet = sheet_make(profile, annotation, is_asm);
	struct out *out = page->out;

	out_puts(out, page->is_started ? "\n" : "");
	page->is_started = true;
	put_escaped(out, out->color ? BOLD : "", title, out->color ? PLAIN : "");
	put_escaped(out, event ? ": " : "", event ? event->str : "", "\n");
	put_escaped(out, "  ", summary, "\n");
	for (size_t i = 0; i < notes.nr; i++)
		put_escaped(out, "  ", notes.list[i], "\n");
	point_to_costliest(out, &sheet, is_asm);
	out_puts(out, "\n");
	print_sheet(page, &sheet);

	sheet_free(&sheet);
	words_free(&notes);
	free(summary);
	free(title);
}

void text_annotations(struct page *page, const struct profile *profile)
{
	for (size_t i = 0; i < profile->nr_annotations; i++)
		print_annotation(page, profile, &profile->annotations[i]);
	for (size_t i = 0; i < profile->nr_notes; i++)
		page->ops->conclude(page, profile->notes[i].key, profile->notes[i].text);
}
