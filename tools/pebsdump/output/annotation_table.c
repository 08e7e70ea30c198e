// SPDX-License-Identifier: GPL-2.0
/* Annotations as tables.  JSON has all of these, and people see some of their cells. */
#include <errno.h>

#include "output/annotation.h"
#include "util/prose.h"

/* People are told of so many members of one row. */
#define MEMBERS_NAMED	4

static const struct column row_columns[] = {
	{ "address", NULL, KIND_HEX },
	{ "instruction", NULL, KIND_NAME },
	{ "file", NULL, KIND_NAME },
	{ "line", NULL, KIND_DEC },
	{ "source", NULL, KIND_NAME },
	{ "inlined", NULL, KIND_NAME },
	{ "depth", NULL, KIND_DEC },
	LEVELS_COLUMN,
	TLB_COLUMN,
	{ "members", NULL, KIND_NAME },
	{}
};

static const struct column member_columns[] = {
	{ "type", NULL, KIND_NAME },
	{ "member", NULL, KIND_NAME },
	{ "member_offset", NULL, KIND_DEC },
	{ "samples", NULL, KIND_DEC },
	{ "period", NULL, KIND_DEC },
	{ "total_latency", NULL, KIND_DEC },
	{}
};

static const struct column file_columns[] = {
	{ "file", NULL, KIND_NAME },
	{ "status", NULL, KIND_NAME },
	{ "path", NULL, KIND_NAME },
	{}
};

static const struct column note_columns[] = {
	{ "text", NULL, KIND_NAME },
	{}
};

static const struct column function_columns[] = {
	{ "symbol", NULL, KIND_NAME },
	{ "dso", NULL, KIND_NAME },
	{ "file", NULL, KIND_NAME },
	{ "line", NULL, KIND_DEC },
	LEVELS_COLUMN,
	TLB_COLUMN,
	{ "members", NULL, KIND_NAME },
	{ "notes", NULL, KIND_NAME },
	{ "files", NULL, KIND_NAME },
	{ "lines", NULL, KIND_NAME },
	{ "instructions", NULL, KIND_NAME },
	{}
};

/* With its share of the row, unless it is the whole. */
static void name_touch(struct prose *text, const struct profile *profile,
		       const struct annotated *row, const struct touch *touch)
{
	prose_add(text, "%s%s%s%s", text->len ? ", " : "", touch->type->str,
		  touch->member ? "." : "", touch->member ? touch->member->str : "");
	if (!touch->tally.samples || touch->tally.samples == row->row.tally.samples)
		return;
	prose_add(text, " ");
	if (row->row.tally.cycles && !profile->by_events)
		prose_percent(text, touch->tally.cycles, row->row.tally.cycles);
	else
		prose_percent(text, touch->tally.period, row->row.tally.period);
}

static void set_members(struct table *table, const struct profile *profile,
			const struct annotated *row)
{
	struct table members = { .columns = member_columns };
	struct prose text = {};

	for (size_t i = 0; i < row->nr_touches; i++) {
		const struct touch *touch = &row->touches[i];

		table_add_row(&members);
		table_set_name(&members, "type", touch->type);
		table_set_name(&members, "member", touch->member);
		table_set_if(&members, "member_offset", touch->member, touch->offset);
		table_set(&members, "samples", touch->tally.samples);
		table_set_nonzero(&members, "period", touch->tally.period);
		table_set_nonzero(&members, "total_latency", touch->tally.cycles);
		if (i < MEMBERS_NAMED)
			name_touch(&text, profile, row, touch);
	}
	if (row->nr_touches > MEMBERS_NAMED)
		prose_add(&text, " and %zu more", row->nr_touches - MEMBERS_NAMED);
	table_set_parts(table, "members", &members, text.text);
	free(text.text);
}

static void add_row(struct table *table, const struct profile *profile, const struct annotated *row)
{
	const struct tally *tally = &row->row.tally;

	table_add_row(table);
	table_set(table, "samples", 0);
	if (tally->samples) {
		table_set_tally(table, profile, &row->row);
		table_set_if(table, "tlb_miss_percent", profile->events[row->row.event].tlb_misses,
			     tally_share(row->tlb_misses, tally->period));
	}
	table_set_name(table, "file", row->place.file);
	table_set_nonzero(table, "line", row->place.line);
	set_members(table, profile, row);
}

/* For annotated_table(), and for free() after that table. */
struct column *annotated_columns(void)
{
	return columns_with_tally(row_columns);
}

struct table annotated_table(const struct column *columns, const struct profile *profile,
			     const struct annotated_rows *rows, bool is_asm)
{
	struct table table = { .columns = columns };

	for (size_t i = 0; i < rows->nr; i++) {
		const struct annotated *row = &rows->list[i];

		add_row(&table, profile, row);
		/* The function has said which event it is. */
		table_set_name(&table, "event", NULL);
		table_set_if(&table, "address", is_asm, row->address);
		table_set_name(&table, "instruction", row->instruction);
		table_set_name(&table, "source", row->source);
		table_set_name(&table, "inlined", row->place.function);
		table_set_nonzero(&table, "depth", row->depth);
	}
	return table;
}

static char *file_note(const struct annotated_file *file)
{
	switch (file->status) {
	case FILE_NEWER:
		return easprintf("%s is newer than the program, so its lines may have moved.",
				 file->path->str);
	case FILE_MISSING:
		return easprintf("%s is missing.", file->file->str);
	case FILE_UNREADABLE:
		return easprintf("%s cannot be read: %s.", file->file->str,
				 file->error == ENOEXEC ? "not a regular file" :
							  strerror(file->error));
	case FILE_DIFFERENT:
		return easprintf("%s is not shown: it is too short to be what was compiled.",
				 file->path->str);
	default:
		return file->path == file->file ? NULL :
		       easprintf("%s is read from %s.", basename(file->file->str), file->path->str);
	}
}

static void note_if(struct words *notes, bool applies, const char *text)
{
	if (applies)
		words_add(notes, estrdup(text));
}

/* What the reader should know before believing the listing, in sentences. */
struct words annotation_notes(const struct annotation *annotation)
{
	struct words notes = {};
	bool lacks_source = false;

	for (size_t i = 0; i < annotation->nr_files; i++) {
		enum file_status status = annotation->files[i].status;
		char *note = file_note(&annotation->files[i]);

		if (note)
			words_add(&notes, note);
		lacks_source |= status != FILE_FOUND && status != FILE_NEWER;
	}
	note_if(&notes, lacks_source,
		"If the source is elsewhere, pass --source=DIR or set DEBUGINFOD_URLS.");
	note_if(&notes, !annotation->lines.nr && !annotation->lacks_code,
		"It has no source lines: build with -g, or install its debug package.");
	note_if(&notes, annotation->lacks_code,
		"Its code is not here or is not x86-64, so only the sampled addresses are known.");
	note_if(&notes, annotation->has_skid,
		"The samples are not marked as exact, so a cost may show some instructions late.");
	return notes;
}

static void set_notes(struct table *table, const struct annotation *annotation)
{
	struct words words = annotation_notes(annotation);
	struct table notes = { .columns = note_columns };

	for (size_t i = 0; i < words.nr; i++) {
		table_add_row(&notes);
		table_set_string(&notes, "text", words.list[i]);
	}
	table_set_parts(table, "notes", &notes, NULL);
	words_free(&words);
}

static void set_files(struct table *table, const struct annotation *annotation)
{
	static const struct name statuses[] = {
		[FILE_FOUND] = NAME("found"),
		[FILE_NEWER] = NAME("newer"),
		[FILE_MISSING] = NAME("missing"),
		[FILE_UNREADABLE] = NAME("unreadable"),
		[FILE_DIFFERENT] = NAME("different"),
	};
	struct table files = { .columns = file_columns };

	for (size_t i = 0; i < annotation->nr_files; i++) {
		table_add_row(&files);
		table_set_name(&files, "file", annotation->files[i].file);
		table_set_name(&files, "status", &statuses[annotation->files[i].status]);
		table_set_name(&files, "path", annotation->files[i].path);
	}
	table_set_parts(table, "files", &files, NULL);
}

void json_annotations(struct page *page, const struct profile *profile)
{
	struct column *columns = columns_with_tally(function_columns), *inner = annotated_columns();
	struct table table = { "functions", .columns = columns };

	for (size_t i = 0; i < profile->nr_annotations; i++) {
		const struct annotation *annotation = &profile->annotations[i];
		struct table lines = annotated_table(inner, profile, &annotation->lines, false);
		struct table code = annotated_table(inner, profile, &annotation->instructions,
						    true);

		add_row(&table, profile, &annotation->sum);
		table_set_name(&table, "symbol", annotation->symbol);
		table_set_name(&table, "dso", annotation->dso);
		set_notes(&table, annotation);
		set_files(&table, annotation);
		table_set_parts(&table, "lines", &lines, NULL);
		table_set_parts(&table, "instructions", &code, NULL);
	}
	page_table(page, &table);
	free(inner);
	free(columns);
}
