// SPDX-License-Identifier: GPL-2.0
/*
 * Text: one line for each record.  The fields that nearly all records have
 * are aligned columns; the others say what they are, as key=value.  Large
 * fields follow on indented lines.
 */
#include <stdio.h>

#include "output/printer.h"

#define PAD_ROOM	24

#define COLOR_NAME	"\033[36m"
#define COLOR_REPAIRED	"\033[33m"
#define COLOR_REJECTED	"\033[1;31m"
#define COLOR_OFF	"\033[0m"

static const struct style {
	const char *lead;	/* NULL for "key=" */
	signed char width;
	fields_t joins;
	char joint;
} styles[FIELD_NR] = {
	[FIELD_TIME]		= { "", 15 },
	[FIELD_TIME_APPROXIMATE] = { .joins = F(TIME), .joint = '~' },
	[FIELD_CPU]		= { "", 3 },
	[FIELD_COMM]		= { "", -15 },
	[FIELD_PID]		= { "", 7 },
	[FIELD_TID]		= { "", 7 },
	[FIELD_EVENT]		= { "" },
	[FIELD_VERDICT]		= { "", -8 },
	[FIELD_IP]		= { "", 18 },
	[FIELD_SYMBOL]		= { "" },
	[FIELD_SYMBOL_OFFSET]	= { .joins = F(SYMBOL), .joint = '+' },
	[FIELD_FILE]		= { "" },
	[FIELD_LINE]		= { .joins = F(FILE), .joint = ':' },
	[FIELD_DATA_SYMBOL]	= { "data=" },
	[FIELD_DATA_OFFSET]	= { .joins = F(DATA_SYMBOL), .joint = '+' },
};

static void text_begin(struct printer *printer)
{
	for (unsigned int i = 0; i < printer->fields.nr; i++) {
		struct printer_column *column = &printer->columns[i];
		const struct style *style = &styles[column->field];
		char *text = column->lead.text;

		column->width = style->width;
		if (i && style->joins == FIELD_BIT(column[-1].field)) {
			column->joins = true;
			*text = style->joint;
		} else if (style->lead) {
			snprintf(text, LEAD_ROOM, "%s", style->lead);
		} else if (FIELD_BIT(column->field) & FIELDS_LARGE) {
			snprintf(text, LEAD_ROOM,
				 "\n    %s:", field_info[column->field].key);
		} else {
			snprintf(text, LEAD_ROOM, "%s%c",
				 field_info[column->field].key,
				 column->kind == KIND_TREE ? ':' : '=');
		}
		column->lead.len = strlen(text);
	}
}

/* Fixed-size copies become a few vector moves, and their excess is harmless. */
static inline char *pad(char *start, char *end, int width)
{
	int missing = (width < 0 ? -width : width) - (end - start);
	char text[PAD_ROOM];

	if (missing <= 0)
		return end;
	if (width < 0) {
		memset(end, ' ', PAD_ROOM);
	} else {
		memcpy(text, start, PAD_ROOM);
		memset(start, ' ', PAD_ROOM);
		memcpy(start + missing, text, PAD_ROOM);
	}
	return end + missing;
}

static const char *color_of(const struct record *record, enum field field)
{
	if (field == FIELD_SYMBOL || field == FIELD_DATA_SYMBOL)
		return COLOR_NAME;
	if (field != FIELD_VERDICT ||
	    !strcmp(record->value[field].name->str, "ok"))
		return NULL;
	return record_has(record, FIELD_REASON) ? COLOR_REJECTED :
						  COLOR_REPAIRED;
}

static inline char *put_value(char *p, const struct printer_column *column,
			      const struct record *record)
{
	union value value = record->value[column->field];
	char *end;

	/* A terminal has no room for the directories. */
	if (column->field == FIELD_DSO)
		value.name = &record->code->dso->basename;
	else if (column->field == FIELD_MAPPING)
		value.name = &record->data.dso->basename;
	end = put_text_value(p, column->kind, value);
	return column->width ? pad(p, end, column->width) : end;
}

static char *put_column(struct printer *printer, char *p, const struct printer_column *column,
			const struct record *record)
{
	const char *color = printer->out->color ? color_of(record, column->field) : NULL;

	if (column->kind == KIND_TREE)
		return put_tree(printer, p, record, column->field, TREE_INLINE);
	if (column->field == FIELD_TIME_APPROXIMATE && column->joins)
		return p;	/* the joint says it all */
	p = put_value(color ? stpcpy(p, color) : p, column, record);
	return color ? stpcpy(p, COLOR_OFF) : p;
}

static char *put_large(struct printer *printer, char *p, const struct record *record)
{
	for (unsigned int i = 0; i < printer->fields.nr; i++) {
		const struct printer_column *column = &printer->columns[i];

		if (record->has & FIELDS_LARGE & FIELD_BIT(column->field))
			p = put_tree(printer, put_lead(p, &column->lead), record, column->field,
				     TREE_LINES);
	}
	return p;
}

static void text_print(struct printer *printer, const struct record *record)
{
	const struct printer_column *const *first, *const *next;
	char *p = out_begin(printer->out);

	first = printer_present(printer, record->has & ~FIELDS_LARGE);
	for (next = first; *next; next++) {
		p = put_lead(p - (*next)->joins, &(*next)->lead);
		p = put_column(printer, p, *next, record);
		*p++ = ' ';
	}
	p -= !!*first;	/* the last space */
	if (record->has & printer->fields.mask & FIELDS_LARGE)
		p = put_large(printer, p, record);
	*p = '\n';
	out_end(printer->out, p + 1);
}

const struct printer_ops text_printer = {
	.capture_fields = (FIELDS(TIME, DSO) & ~F(PID) & ~F(OFFSET)) |
			  FIELDS(ADDR, MAPPING) | F(LEVEL) | F(LATENCY) |
			  F(WARNINGS) | F(TSX) | F(TRACE),
	.buffer_fields = FIELDS_IN_BUFFER &
			 ~(F(EXACT) | F(DATA_SRC) | F(FORMAT) | F(TRANSACTION)),
	.begin = text_begin,
	.print = text_print,
};
