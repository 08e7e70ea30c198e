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

/* Most columns need no decision but this one, which is made once. */
enum way { WAY_ANY, WAY_HEX, WAY_NAME, WAY_BASENAME, WAY_TIME, WAY_NUMBER };

static enum way way_of(const struct printer_column *column, bool color)
{
	if (color)
		return WAY_ANY;
	if (column->field == FIELD_DSO || column->field == FIELD_MAPPING)
		return WAY_BASENAME;
	if (column->kind == KIND_TIME)
		return WAY_TIME;
	if (column->kind == KIND_DEC || column->kind == KIND_SIGNED)
		return WAY_NUMBER;
	return column->kind == KIND_HEX ? WAY_HEX : column->kind == KIND_NAME ? WAY_NAME : WAY_ANY;
}

static void text_begin(struct printer *printer)
{
	for (unsigned int i = 0; i < printer->fields.nr; i++) {
		struct printer_column *column = &printer->columns[i];
		const struct style *style = &styles[column->field];
		char *text = column->lead.text;

		column->width = style->width;
		column->way = way_of(column, printer->out->color);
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

/* Only numbers are aligned right. */
static inline unsigned int length_of(enum kind kind, u64 n)
{
	if (kind == KIND_HEX)
		return hex_length(n);
	if (kind == KIND_TIME)
		return dec_length(n / NSEC_PER_SEC) + strlen(".123456789");
	return kind == KIND_SIGNED && (s64)n < 0 ? 1 + dec_length(-n) : dec_length(n);
}

/* A fill of fixed size becomes a few vector moves, and its excess is harmless. */
static inline char *put_spaces(char *p, int nr)
{
	memset(p, ' ', PAD_ROOM);
	return p + (nr > 0 ? nr : 0);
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

/* A terminal has no room for the directories. */
static inline const struct name *basename_of(const struct name *path)
{
	return &container_of(path, struct dso, path)->basename;
}

static __always_inline char *put_aligned(char *p, int width, enum kind kind, union value value)
{
	char *end;

	if (kind != KIND_NAME && width)
		p = put_spaces(p, width - (int)length_of(kind, value.n));
	end = put_text_value(p, kind, value);
	return kind == KIND_NAME && width ? put_spaces(end, -width - (end - p)) : end;
}

static noinline char *put_any(struct printer *printer, char *p,
			      const struct printer_column *column, const struct record *record)
{
	const char *color = printer->out->color ? color_of(record, column->field) : NULL;
	union value value = record->value[column->field];

	if (column->kind == KIND_TREE)
		return put_tree(printer, p, record, column->field, TREE_INLINE);
	if (column->field == FIELD_TIME_APPROXIMATE && column->joins)
		return p;	/* the joint says it all */
	if (way_of(column, false) == WAY_BASENAME)
		value.name = basename_of(value.name);
	p = put_aligned(color ? stpcpy(p, color) : p, column->width, column->kind, value);
	return color ? stpcpy(p, COLOR_OFF) : p;
}

/* All but the last eight digits of the time change only ten times a second. */
static inline char *put_time(struct printer *printer, char *p, int width, union value time)
{
	const u64 tenth = NSEC_PER_SEC / 10;
	struct lead *lead = &printer->time_lead;
	char *end;

	if (likely(lead->len && time.n >= printer->tenth && time.n - printer->tenth < tenth))
		return put_dec8(put_lead(p, lead), time.n - printer->tenth);
	end = put_aligned(p, width, KIND_TIME, time);
	printer->tenth = time.n - time.n % tenth;
	lead->len = end - p - 8;
	memcpy(lead->text, p, LEAD_ROOM);
	return end;
}

static inline char *put_column(struct printer *printer, char *p,
			       const struct printer_column *column, const struct record *record)
{
	union value value = record->value[column->field];

	switch (column->way) {
	case WAY_HEX:
		return put_aligned(p, column->width, KIND_HEX, value);
	case WAY_NAME:
		return put_aligned(p, column->width, KIND_NAME, value);
	case WAY_BASENAME:
		return put_text_name(p, basename_of(value.name));
	case WAY_TIME:
		return put_time(printer, p, column->width, value);
	case WAY_NUMBER:
		if ((s64)value.n >= 0)
			return put_aligned(p, column->width, KIND_DEC, value);
		break;
	}
	return put_any(printer, p, column, record);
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
