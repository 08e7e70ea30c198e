// SPDX-License-Identifier: GPL-2.0
/*
 * Text: one line for each record.  The fields that nearly all records have
 * are aligned columns; the others say what they are, as key=value.  Large
 * fields follow on indented lines.
 */
#include <stdio.h>

#include "out/memo.h"

#define PAD_ROOM	24

#define COLOR_NAME	"\033[36m"
#define COLOR_REPAIRED	"\033[33m"
#define COLOR_REJECTED	"\033[1;31m"
#define COLOR_OFF	"\033[0m"

static const struct style {
	const char *lead;	/* NULL for "key=" */
	signed char width;
	u64 joins;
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
		if (i && style->joins == BIT_ULL(column[-1].field)) {
			column->joins = true;
			*text = style->joint;
		} else if (style->lead) {
			snprintf(text, LEAD_ROOM, "%s", style->lead);
		} else if (BIT_ULL(column->field) & FIELDS_LARGE) {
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

static char *put_column(char *p, const struct printer_column *column, const struct record *record)
{
	union value value = record->value[column->field];
	char *end;

	/* A terminal has no room for the directories. */
	if (column->field == FIELD_DSO)
		value.name = &record->code->dso->basename;
	end = put_text_value(p, column->kind, value);
	return column->width ? pad(p, end, column->width) : end;
}

/* All but the last eight digits of the time change only ten times a second. */
static char *put_time(struct printer *printer, char *p,
		      const struct printer_column *column,
		      const struct record *record)
{
	const u64 tenth = NSEC_PER_SEC / 10;
	u64 time = record->value[FIELD_TIME].n, rest = time - printer->tenth;
	struct lead *lead = &printer->time_lead;
	char *end;

	if (likely(lead->len && time >= printer->tenth && rest < tenth))
		return put_dec8(put_lead(p, lead), rest);
	end = put_column(p, column, record);
	printer->tenth = time - time % tenth;
	lead->len = end - p - 8;
	memcpy(lead->text, p, LEAD_ROOM);
	return end;
}

static noinline char *put_any(struct printer *printer, char *p,
			      const struct printer_column *column, const struct record *record)
{
	const char *color = printer->out->color ? color_of(record, column->field) : NULL;

	if (column->kind == KIND_TREE)
		return put_tree(printer, p, record, column->field, TREE_INLINE);
	if (column->field == FIELD_TIME_APPROXIMATE && column->joins)
		return p;	/* the joint says it all */
	if (!color)
		return put_column(p, column, record);
	return stpcpy(put_column(stpcpy(p, color), column, record), COLOR_OFF);
}

/* The fields that are not remembered, yet are on most lines, have paths of their own. */
static __always_inline char *text_put_span(struct printer *printer, char *p,
					   const struct printer_span *span,
					   const struct record *record)
{
	for (u64 left = record->has & span->fields & ~FIELDS_LARGE; left; left &= left - 1) {
		enum field field = __builtin_ctzll(left);
		const struct printer_column *column = printer->column_of[field];

		p = put_lead(p - column->joins, &column->lead);
		if (field == FIELD_TIME)
			p = put_time(printer, p, column, record);
		else if (field == FIELD_ADDR)
			p = put_hex(p, record->value[FIELD_ADDR].n);
		else if (field == FIELD_MAPPING)
			p = put_text_name(p, &record->data.dso->basename);
		else
			p = put_any(printer, p, column, record);
		*p++ = ' ';
	}
	return p;
}

static void text_print(struct printer *printer, const struct record *record)
{
	char *p = put_spans(printer, out_begin(printer->out), record, text_put_span);
	const struct printer_column *column = printer->columns;
	u64 has = record->has & printer->fields.mask;

	p -= !!(has & ~FIELDS_LARGE);	/* the last space */
	for (u64 left = has & FIELDS_LARGE; unlikely(left);
	     left &= ~column++->bit)
		if (left & column->bit)
			p = put_tree(printer, put_lead(p, &column->lead),
				     record, column->field, TREE_LINES);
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
