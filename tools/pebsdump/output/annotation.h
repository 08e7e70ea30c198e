/* SPDX-License-Identifier: GPL-2.0 */
/* Annotated functions, for programs and for people. */
#ifndef PEBSDUMP_OUTPUT_ANNOTATION_H
#define PEBSDUMP_OUTPUT_ANNOTATION_H

#include "output/page.h"
#include "tables/annotation.h"

/* annotation_table.c */
struct column *annotated_columns(void);
struct table annotated_table(const struct column *columns, const struct profile *profile,
			     const struct annotated_rows *rows, bool is_asm);
struct words annotation_notes(const struct annotation *annotation);
void json_annotations(struct page *page, const struct profile *profile);

/* The numbers come before the code, and the remarks after it. */
enum sheet_column {
	SHEET_SHARE, SHEET_SAMPLES, SHEET_LATENCY, SHEET_PLACE,
	SHEET_CODE,
	SHEET_LEVELS, SHEET_TLB, SHEET_MEMBERS,
	SHEET_COLUMNS
};

/**
 * struct sheet_row - one row as people see it
 * @cells:	safe for a terminal, and without tabs; NULL if empty
 * @row:	what it shows; NULL if it only introduces the next
 * @heat:	its part of the function, from 0 to 1
 */
struct sheet_row {
	char *cells[SHEET_COLUMNS];
	const struct annotated *row;
	double heat;
};

/* A listing that is spelled out.  A column that would be empty has no heading. */
struct sheet {
	const char *headings[SHEET_COLUMNS];
	struct sheet_row *rows;
	size_t nr, room;
};

/* annotation_sheet.c */
struct sheet sheet_make(const struct profile *profile, const struct annotation *annotation,
			bool is_asm);
void sheet_free(struct sheet *sheet);
char *annotation_title(const struct annotation *annotation);
char *annotation_summary(const struct profile *profile, const struct annotation *annotation);

/* annotation_text.c */
void text_annotations(struct page *page, const struct profile *profile);

/* html/source.c */
void html_annotations(struct page *page, const struct profile *profile);

#endif /* PEBSDUMP_OUTPUT_ANNOTATION_H */
