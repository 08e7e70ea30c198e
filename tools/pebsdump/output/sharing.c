// SPDX-License-Identifier: GPL-2.0
/* The table of shared cache lines, with the accesses to each. */
#include <stdio.h>

#include "output/page.h"

static const struct name load = NAME("load"), store = NAME("store");
static const struct name kinds[] = { NAME("false"), NAME("true") };

/* Text gives the innermost first, as in "add (count.h:4) < main (app.c:31)". */
static void add_frames(struct table *table, const struct shared_access *access)
{
	static const struct column columns[] = {
		{ "symbol", NULL, KIND_NAME },
		{ "file", NULL, KIND_NAME },
		{ "line", NULL, KIND_DEC },
		{}
	};
	struct table frames = { .columns = columns };
	size_t length;
	char *summary;
	FILE *text = must(open_memstream(&summary, &length));

	for (size_t i = 0; i < access->nr_frames; i++) {
		const struct source_frame *frame = &access->frames[i];

		table_add_name(&frames, frame->function);
		table_add_name(&frames, frame->file);
		table_add_if(&frames, frame->file, frame->line);
		fprintf(text, "%s%s", i ? " < " : "", frame->function ? frame->function->str : "?");
		if (frame->file)
			fprintf(text, " (%s:%u)", basename(frame->file->str), frame->line);
	}
	fclose(text);
	table_add_parts(table, &frames, must(summary));
	free(summary);
}

static void add_accesses(struct table *table, const struct shared_line *line)
{
	static const struct column columns[] = {
		{ "samples", "Samples", KIND_DEC },
		{ "pid", NULL, KIND_DEC },
		{ "tid", "Thread", KIND_SIGNED },
		{ "byte", "Byte", KIND_DEC },
		{ "op", "Op", KIND_NAME },
		{ "hitm", "HITM", KIND_BOOL },
		{ "type", "Type", KIND_NAME },
		{ "member", "Member", KIND_NAME },
		{ "symbol", NULL, KIND_NAME },
		{ "file", NULL, KIND_NAME },
		{ "line", NULL, KIND_DEC },
		{ "address", "Code at", KIND_HEX },
		{ "frames", "Source", KIND_NAME },
		{}
	};
	struct table accesses = { .title = "Accesses", .columns = columns };

	for (size_t i = 0; i < line->nr_accesses; i++) {
		const struct shared_access *access = &line->accesses[i];
		const struct row *row = &access->row;

		table_add(&accesses, row->tally.samples);
		table_add_if(&accesses, row->pid, row->pid);
		table_add(&accesses, row->tid);
		table_add(&accesses, row->offset);
		table_add_name(&accesses, access->is_store ? &store : &load);
		table_add_if(&accesses, access->hitm, true);
		table_add_name(&accesses, row->type);
		table_add_name(&accesses, row->member);
		table_add_name(&accesses, access->frames[access->nr_frames - 1].function);
		table_add_name(&accesses, access->frames->file);
		table_add_if(&accesses, access->frames->file, access->frames->line);
		table_add_if(&accesses, row->address, row->address);
		add_frames(&accesses, access);
	}
	table_add_parts(table, &accesses, NULL);
}

void page_shared_lines(struct page *page, const struct profile *profile)
{
	static const struct column columns[] = {
		{ "samples", "Samples", KIND_DEC },
		{ "kind", "Sharing", KIND_NAME },
		{ "writer", "Writer", KIND_DEC },
		{ "writer_byte", "at byte", KIND_DEC },
		{ "other", "Other", KIND_DEC },
		{ "other_byte", "at byte", KIND_DEC },
		{ "hitm", "HITM", KIND_BOOL },
		{ "phys_addr", NULL, KIND_HEX },
		{ "alloc_symbol", "Allocated in", KIND_NAME },
		{ "pid", "PID", KIND_DEC },
		{ "address", "Address", KIND_HEX },
		{ "data_symbol", "Variable", KIND_NAME },
		{ "data_offset", "Offset", KIND_HEX },
		{ "mapping", "In", KIND_NAME },
		{ "folded_accesses", "Accesses not shown", KIND_DEC },
		{ "accesses", NULL, KIND_NAME },
		{}
	};
	struct table table = {
		"shared_lines", "Cache lines written by one thread and used by another", columns,
		.ranked = true,
	};

	for (size_t i = 0; i < profile->nr_shared_lines; i++) {
		const struct shared_line *line = &profile->shared_lines[i];

		table_add(&table, line->row.tally.samples);
		table_add_name(&table, &kinds[line->is_true]);
		table_add(&table, line->writer);
		table_add(&table, line->writer_byte);
		table_add(&table, line->other);
		table_add(&table, line->other_byte);
		table_add_if(&table, line->hitm, true);
		table_add_if(&table, line->phys_addr, line->phys_addr);
		table_add_name(&table, line->site);
		table_add_block(&table, &line->row);
		table_add_if(&table, line->nr_folded, line->nr_folded);
		add_accesses(&table, line);
	}
	page_table(page, &table);
}
