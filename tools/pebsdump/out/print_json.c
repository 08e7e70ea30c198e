// SPDX-License-Identifier: GPL-2.0
/* JSON Lines: one object for each record, without the keys that it lacks. */
#include <stdio.h>

#include "out/memo.h"

static void json_begin(struct printer *printer)
{
	for (unsigned int i = 0; i < printer->fields.nr; i++) {
		struct printer_column *column = &printer->columns[i];

		column->lead.len =
			snprintf(column->lead.text, LEAD_ROOM,
				 "\"%s\":", field_info[column->field].key);
	}
}

static char *json_put_span(struct printer *printer, char *p,
			   const struct printer_span *span,
			   const struct record *record)
{
	const struct printer_column *column = span->first;

	for (u64 left = record->has & span->fields; left; column++) {
		if (!(left & column->bit))
			continue;
		left ^= column->bit;
		p = put_lead(p, &column->lead);
		if (column->kind == KIND_TREE)
			p = put_tree(printer, p, record, column->field,
				     TREE_JSON);
		else
			p = put_json_value(p, column->kind,
					   record->value[column->field]);
		*p++ = ',';
	}
	return p;
}

static void json_print(struct printer *printer, const struct record *record)
{
	char *p = out_begin(printer->out);

	*p = '{';
	p = put_spans(printer, p + 1, record, json_put_span);
	p -= !!(record->has & printer->fields.mask);	/* the last comma */
	out_end(printer->out, stpcpy(p, "}\n"));
}

const struct printer_ops json_printer = {
	.capture_fields = FIELDS_FOR_PROGRAMS,
	.buffer_fields = FIELDS_IN_BUFFER,
	.begin = json_begin,
	.print = json_print,
};
