// SPDX-License-Identifier: GPL-2.0
#include "output/printer.h"

/* @printer has its ops, output and fields. */
void printer_begin(struct printer *printer)
{
	for (unsigned int i = 0; i < printer->fields.nr; i++) {
		printer->columns[i].field = printer->fields.fields[i];
		printer->columns[i].kind = field_info[printer->fields.fields[i]].kind;
		printer->columns[i].is_fleeting = FIELD_BIT(printer->fields.fields[i]) &
						  FIELDS_FLEETING;
	}
	printer->ops->begin(printer);
}

/* The columns that are among @has, ended by NULL. */
const struct printer_column *const *printer_present(struct printer *printer, fields_t has)
{
	struct present *present;

	has &= printer->fields.mask;
	present = &printer->present[hash_small(has ^ has >> 64, PRESENT_BITS)];
	if (unlikely(has != present->has)) {
		const struct printer_column **next = present->columns;

		for (unsigned int i = 0; i < printer->fields.nr; i++)
			if (has & FIELD_BIT(printer->columns[i].field))
				*next++ = &printer->columns[i];
		*next = NULL;
		present->has = has;
	}
	return present->columns;
}
