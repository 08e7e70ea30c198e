// SPDX-License-Identifier: GPL-2.0
/* Dividing a line into columns and spans. */
#include <stdlib.h>

#include "out/memo.h"

/* The group of fields with which @field is remembered, or 0. */
static u64 group_of(enum field field)
{
	if (BIT_ULL(field) & FIELDS_OF_TASK)
		return FIELDS_OF_TASK;
	return BIT_ULL(field) & FIELDS_OF_CODE ? FIELDS_OF_CODE : 0;
}

/* @printer has its ops, output and fields. */
void printer_begin(struct printer *printer)
{
	struct printer_span *span = NULL;

	for (unsigned int i = 0; i < printer->fields.nr; i++) {
		struct printer_column *column = &printer->columns[i];
		enum field field = printer->fields.fields[i];

		column->field = field;
		column->bit = BIT_ULL(field);
		column->kind = field_info[field].kind;
		printer->column_of[field] = column;
		if (!span || span->group != group_of(field) || span->fields > column->bit) {
			span = &printer->spans[printer->nr_spans++];
			*span = (struct printer_span){ .first = column, .group = group_of(field), };
			if (span->group)
				span->memos = ezalloc_lines(sizeof(struct memo) << MEMO_BITS);
		}
		span->end = column + 1;
		span->fields |= column->bit;
	}
	printer->ops->begin(printer);
}

void printer_end(struct printer *printer)
{
	for (unsigned int i = 0; i < printer->nr_spans; i++)
		free(printer->spans[i].memos);
}
