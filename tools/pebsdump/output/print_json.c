// SPDX-License-Identifier: GPL-2.0
/* JSON Lines: one object for each record, without the keys that it lacks. */
#include <stdio.h>

#include "output/printer.h"

static void json_begin(struct printer *printer)
{
	for (unsigned int i = 0; i < printer->fields.nr; i++) {
		struct printer_column *column = &printer->columns[i];

		column->lead.len =
			snprintf(column->lead.text, LEAD_ROOM,
				 "\"%s\":", field_info[column->field].key);
	}
}

static void json_print(struct printer *printer, const struct record *record)
{
	const struct printer_column *const *first = printer_present(printer, record->has);
	char *p = out_begin(printer->out);

	*p++ = '{';
	for (const struct printer_column *const *next = first; *next; next++) {
		const struct printer_column *column = *next;

		p = put_lead(p, &column->lead);
		if (column->kind == KIND_TREE)
			p = put_tree(printer, p, record, column->field, TREE_JSON);
		else
			p = put_json_value(p, column->kind, record->value[column->field]);
		*p++ = ',';
	}
	p -= !!*first;	/* the last comma */
	out_end(printer->out, stpcpy(p, "}\n"));
}

const struct printer_ops json_printer = {
	.capture_fields = FIELDS_FOR_PROGRAMS,
	.buffer_fields = FIELDS_IN_BUFFER,
	.begin = json_begin,
	.print = json_print,
};
