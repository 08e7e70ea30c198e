// SPDX-License-Identifier: GPL-2.0
#include "output/printer.h"

/* @printer has its ops, output and fields. */
void printer_begin(struct printer *printer)
{
	for (unsigned int i = 0; i < printer->fields.nr; i++) {
		printer->columns[i].field = printer->fields.fields[i];
		printer->columns[i].kind = field_info[printer->fields.fields[i]].kind;
	}
	printer->ops->begin(printer);
}

/* The columns that are among @has, ended by NULL. */
const struct printer_column *const *printer_present(struct printer *printer, fields_t has)
{
	has &= printer->fields.mask;
	if (unlikely(has != printer->last_has)) {
		const struct printer_column **next = printer->present;

		for (unsigned int i = 0; i < printer->fields.nr; i++)
			if (has & FIELD_BIT(printer->columns[i].field))
				*next++ = &printer->columns[i];
		*next = NULL;
		printer->last_has = has;
	}
	return printer->present;
}
