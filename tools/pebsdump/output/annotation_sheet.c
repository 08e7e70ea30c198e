// SPDX-License-Identifier: GPL-2.0
/* A listing, spelled out for people.  Text and the page differ only in how they lay it out. */
#include "output/annotation.h"
#include "util/prose.h"

#define TAB_STOP	8

/* Before an inlined line, once for each call. */
#define INLINED_MARK	"| "

/* Tabs become spaces, and whatever else a terminal might act on is escaped. */
static void add_visible(struct prose *p, const struct name *name)
{
	char visible[NAME_LIMIT * NAME_EXPANSION];
	const char *rest = name->str, *end = rest + name->len;
	size_t column = 0;

	for (;; rest++) {
		const char *tab = memchr(rest, '\t', end - rest) ?: end;
		struct name piece = name_bounded(rest, tab - rest);
		int len = put_visible(visible, &piece) - visible, spaces;

		column += count_characters(visible, len);
		spaces = tab < end ? TAB_STOP - column % TAB_STOP : 0;
		prose_add(p, "%.*s%*s", len, visible, spaces, "");
		column += spaces;
		rest = tab;
		if (rest == end)
			break;
	}
	if (name->len == NAME_LIMIT)
		prose_add(p, " [cut]");
}

static void add_string(struct prose *p, const char *s)
{
	struct name name = name_of(s);

	add_visible(p, &name);
}

static struct prose indented(u32 depth)
{
	struct prose p = {};

	while (depth--)
		prose_add(&p, INLINED_MARK);
	return p;
}

static struct sheet_row *add_row(struct sheet *sheet, char *code)
{
	sheet->rows = egrow(sheet->rows, sheet->nr, &sheet->room, sizeof(*sheet->rows));
	sheet->rows[sheet->nr] = (struct sheet_row){ .cells[SHEET_CODE] = code };
	return &sheet->rows[sheet->nr++];
}

static void mark_gap(struct sheet *sheet, const struct annotated *row)
{
	struct prose p = indented(row->depth);

	prose_add(&p, "...");
	add_row(sheet, p.text);
}

static void introduce_part(struct sheet *sheet, const struct annotated *row)
{
	struct prose p = indented(row->depth);

	if (row->place.function) {
		add_visible(&p, row->place.function);
		prose_add(&p, ", inlined from ");
	} else {
		prose_add(&p, "Other code of this function, from ");
	}
	add_string(&p, basename(row->place.file->str));
	prose_add(&p, ":");
	add_row(sheet, p.text);
}

static char *line_code(const struct annotated *row)
{
	struct prose p = indented(row->depth);

	if (row->source)
		add_visible(&p, row->source);
	else if (!row->place.file)
		prose_add(&p, "(instructions that have no line)");
	return p.text;
}

/* Instructions are in the order of their addresses, so a line may come many times. */
static void introduce_instruction(struct sheet *sheet, const struct annotated *row,
				  const struct annotated *last)
{
	const struct source_frame *place = &row->place;
	struct prose p = {};

	if (last ? last->place.file == place->file && last->place.line == place->line :
		   !place->file)
		return;
	if (place->file) {
		add_string(&p, basename(place->file->str));
		prose_add(&p, ":%u", place->line);
	} else {
		prose_add(&p, "(no line)");
	}
	if (row->source) {
		prose_add(&p, "  ");
		add_string(&p, row->source->str + strspn(row->source->str, " \t"));
	}
	add_row(sheet, p.text);
}

static char *instruction_code(const struct annotation *annotation, const struct annotated *row)
{
	struct prose p = {};

	if (row->instruction) {
		prose_add(&p, "%s", annotation->lines.nr ? "    " : "");
		add_visible(&p, row->instruction);
	}
	return p.text;
}

static char *spell(const struct table *table, size_t row, const char *key)
{
	enum kind kind = columns_find(table->columns, key)->kind;
	const struct cell *cell = table_get(table, row, key);
	struct prose p = {};
	char number[32];

	if (!cell->present || (!cell->value.n && kind == KIND_DEC))
		return NULL;
	if (kind == KIND_NAME)
		add_visible(&p, cell->value.name);
	else
		prose_add(&p, "%.*s%s", (int)(put_text_value(number, kind, cell->value) - number),
			  number, kind == KIND_PERCENT ? "%" : "");
	return p.text;
}

static bool is_by_cycles(const struct profile *profile, const struct annotation *annotation)
{
	return profile->events[annotation->sum.row.event].total.cycles && !profile->by_events;
}

static u64 weight_of(const struct tally *tally, bool by_cycles)
{
	return by_cycles ? tally->cycles : tally->period;
}

/* As with levels, people are not shown under 1%. */
static char *spell_tlb(const struct table *table, size_t row)
{
	u64 hundredths = table_number(table, row, "tlb_miss_percent");

	if (hundredths < 100)
		return NULL;
	return easprintf("TLB miss %llu%%", rounded_mean(hundredths, 100));
}

static void drop_empty_columns(struct sheet *sheet)
{
	for (size_t column = 0; column < SHEET_COLUMNS; column++) {
		size_t i = 0;

		while (i < sheet->nr && !sheet->rows[i].cells[column])
			i++;
		if (i == sheet->nr)
			sheet->headings[column] = NULL;
	}
}

struct sheet sheet_make(const struct profile *profile, const struct annotation *annotation,
			bool is_asm)
{
	const struct annotated_rows *rows = is_asm ? &annotation->instructions : &annotation->lines;
	struct column *columns = annotated_columns();
	struct table table = annotated_table(columns, profile, rows, is_asm);
	bool by_cycles = is_by_cycles(profile, annotation);
	double whole = weight_of(&annotation->sum.row.tally, by_cycles) ?: 1;
	const char *share = by_cycles ? "latency_percent" : "percent";
	struct sheet sheet = { {
		by_cycles ? "Cycles" : "Share", "Samples", "Latency", is_asm ? "Address" : "Line",
		is_asm ? "Instruction" : "Source", "Served by", "TLB", "Members",
	} };

	for (size_t i = 0; i < rows->nr; i++) {
		const struct annotated *row = &rows->list[i];
		char *code = is_asm ? instruction_code(annotation, row) : line_code(row);
		struct sheet_row *shown;

		if (row->follows_gap)
			mark_gap(&sheet, row);
		if (row->begins_part)
			introduce_part(&sheet, row);
		if (is_asm)
			introduce_instruction(&sheet, row, i && !row->follows_gap ? row - 1 : NULL);
		shown = add_row(&sheet, code);
		shown->row = row;
		shown->heat = weight_of(&row->row.tally, by_cycles) / whole;
		shown->cells[SHEET_SHARE] = spell(&table, i, share);
		shown->cells[SHEET_SAMPLES] = spell(&table, i, "samples");
		shown->cells[SHEET_LATENCY] = spell(&table, i, "mean_latency");
		shown->cells[SHEET_PLACE] = spell(&table, i, is_asm ? "address" : "line");
		shown->cells[SHEET_LEVELS] = spell(&table, i, "levels");
		shown->cells[SHEET_TLB] = spell_tlb(&table, i);
		shown->cells[SHEET_MEMBERS] = spell(&table, i, "members");
	}
	drop_empty_columns(&sheet);
	table_free(&table);
	free(columns);
	return sheet;
}

void sheet_free(struct sheet *sheet)
{
	for (size_t i = 0; i < sheet->nr; i++)
		for (size_t column = 0; column < SHEET_COLUMNS; column++)
			free(sheet->rows[i].cells[column]);
	free(sheet->rows);
}

/* These two are for free(), and not yet escaped. */
char *annotation_title(const struct annotation *annotation)
{
	if (annotation->symbol)
		return estrdup(annotation->symbol->str);
	return annotation->dso ? easprintf("(no name, in %s)", basename(annotation->dso->str)) :
				 estrdup("(no name)");
}

char *annotation_summary(const struct profile *profile, const struct annotation *annotation)
{
	const struct annotated *sum = &annotation->sum;
	const struct tally *tally = &sum->row.tally;
	bool by_cycles = is_by_cycles(profile, annotation);
	struct prose p = {};

	prose_percent(&p, weight_of(tally, by_cycles),
		      weight_of(&profile->events[sum->row.event].total, by_cycles));
	prose_add(&p, " of the sampled %s, in %llu sample%s%s", by_cycles ? "cycles" : "events",
		  tally->samples, tally->samples == 1 ? "" : "s",
		  tally_is_thin(tally, profile->by_events) ? " (too few to go by)" : "");
	if (sum->place.file)
		prose_add(&p, "; from %s:%u", sum->place.file->str, sum->place.line);
	if (annotation->dso)
		prose_add(&p, "; in %s", annotation->dso->str);
	return p.text;
}
