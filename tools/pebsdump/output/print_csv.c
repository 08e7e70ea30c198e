// SPDX-License-Identifier: GPL-2.0
/* CSV as in RFC 4180, with a header.  What a record lacks is an empty cell. */
#include "output/printer.h"

static void csv_begin(struct printer *printer)
{
	for (unsigned int i = 0; i < printer->fields.nr; i++)
		out_printf(printer->out, "%s%s", i ? "," : "",
			   field_info[printer->columns[i].field].key);
	out_puts(printer->out, "\n");
}

/* A spreadsheet would run a cell that starts so, even in quotes. */
static bool is_formula(const struct name *name)
{
	u32 i = 0;

	while (i < name->len && name->str[i] == ' ')
		i++;
	return i < name->len && strchr("=+-@", name->str[i]);
}

/* Always quoted: some spreadsheets split at semicolons, some at commas. */
static char *put_cell(char *p, const struct name *name)
{
	char *start;

	*p++ = '"';
	if (is_formula(name))
		*p++ = '\'';
	start = p;
	p = put_visible(p, name);
	if (!name->plain)
		p = double_quotes(start, p);
	*p++ = '"';
	return p;
}

static char *put_column(struct printer *printer, char *p,
			const struct printer_column *column,
			const struct record *record)
{
	union value value = record->value[column->field];

	switch (column->kind) {
	case KIND_NAME:
		return put_cell(p, value.name);
	case KIND_TIME:
		return put_dec(p, value.n);
	case KIND_TREE:
		*p++ = '"';
		p = put_tree(printer, p, record, column->field, TREE_CSV);
		*p++ = '"';
		return p;
	default:
		return put_text_value(p, column->kind, value);
	}
}

static void csv_print(struct printer *printer, const struct record *record)
{
	const struct printer_column *const *next = printer_present(printer, record->has);
	/* Readers skip a blank line, which would lose the row. */
	bool blank = printer->fields.nr == 1 && !*next;
	char *p = out_begin(printer->out);

	for (unsigned int i = 0; i < printer->fields.nr; i++) {
		if (*next == &printer->columns[i])
			p = put_column(printer, p, *next++, record);
		*p++ = ',';
	}
	out_end(printer->out, stpcpy(p - 1, blank ? "\"\"\n" : "\n"));
}

const struct printer_ops csv_printer = {
	.capture_fields = FIELDS_FOR_PROGRAMS & ~F(CGROUP),	/* later columns would move */
	.buffer_fields = FIELDS_IN_BUFFER,
	.begin = csv_begin,
	.print = csv_print,
};
