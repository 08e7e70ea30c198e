/* SPDX-License-Identifier: GPL-2.0 */
/* The formats in which records are printed. */
#ifndef PEBSDUMP_PRINTER_H
#define PEBSDUMP_PRINTER_H

#include "output/detail.h"

#define LEAD_ROOM	32
#define PRESENT_BITS	6

/* Text that goes before a value.  It is copied whole, which is quickest. */
struct lead {
	char text[LEAD_ROOM];
	u32 len;
};

/* One field, with all that does not depend on the record worked out. */
struct printer_column {
	u8 field;
	u8 kind;
	u8 way;			/* of writing it; the format's own business */
	signed char width;	/* negative to align left */
	bool joins;		/* its lead replaces the separator before it */
	bool is_fleeting;	/* see FIELDS_FLEETING */
	struct lead lead;
};

struct printer {
	const struct printer_ops *ops;
	struct out *out;
	struct field_list fields;
	struct printer_column columns[FIELD_NR];

	/* The columns of each set of fields that records have had lately, ended by NULL. */
	struct present {
		fields_t has;
		const struct printer_column *columns[FIELD_NR + 1];
	} present[1 << PRESENT_BITS];

	u64 tenth;		/* of a second, for text: the last time, rounded down */
	struct lead time_lead;	/* and how it starts */
};

/**
 * struct printer_ops - a format
 * @capture_fields: the default fields for perf.data
 * @buffer_fields: those for a bare buffer
 * @begin:	completes the columns, and writes any header
 * @print:	writes a record
 */
struct printer_ops {
	fields_t capture_fields;
	fields_t buffer_fields;
	void (*begin)(struct printer *printer);
	void (*print)(struct printer *printer, const struct record *record);
};

void printer_begin(struct printer *printer);
const struct printer_column *const *printer_present(struct printer *printer, fields_t has);

extern const struct printer_ops text_printer, json_printer, csv_printer;

#define FIELDS_FOR_PROGRAMS	(FIELDS_ALL & ~FIELDS_LARGE & ~FIELDS_SOURCE_LINE & ~FIELDS_OBJECT)

/* A bare buffer says nothing of tasks, events or mappings. */
#define FIELDS_IN_BUFFER \
	(FIELDS_ALL & ~(FIELDS(TIME, EVENT) | FIELDS_CODE | F(PERIOD) | \
			FIELDS(DATA_SYMBOL, CODE_PAGE_SIZE) | F(WEIGHT) | F(TRACE) | F(COUNTS) | \
			F(USER_REGS) | F(INLINED) | F(CALLCHAIN) | F(BYTES)))

static inline char *put_lead(char *p, const struct lead *lead)
{
	char *end = p + lead->len;

	memcpy(p, lead->text, LEAD_ROOM);
	return end;
}

/* Write a field of KIND_TREE at @p, and return the new position. */
static inline char *put_tree(struct printer *printer, char *p,
			     const struct record *record, enum field field,
			     enum tree_style style)
{
	struct tree tree = { .out = printer->out, .style = style };

	out_end(printer->out, p);
	record_describe(record, field, &tree);
	return out_begin(printer->out);
}

#endif /* PEBSDUMP_PRINTER_H */
