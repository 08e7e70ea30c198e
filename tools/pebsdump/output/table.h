/* SPDX-License-Identifier: GPL-2.0 */
/* Rows and columns, which each kind of page lays out in its own way. */
#ifndef PEBSDUMP_TABLE_H
#define PEBSDUMP_TABLE_H

#include "output/value.h"

struct column {
	const char *key;	/* in JSON; promised for ever */
	const char *heading;	/* NULL if only programs are shown the column */
	enum kind kind;
	const char *word;	/* what people are shown for "true", or NULL */
};

/* It comes last in its table, as most rows have nothing there. */
#define FEW_SAMPLES_COLUMN	{ "few_samples", "Note", KIND_BOOL, "few samples" }

struct cell {
	bool present;
	bool is_copy;		/* the table owns the name */
	union value value;
	struct table *parts;	/* see table_add_parts() */
};

struct table {
	const char *key;
	const char *title;
	const struct column *columns;	/* ended by one without a key */
	bool grouped;		/* the first column is shown as a heading */
	bool ranked;		/* the first rows of a group matter most */
	bool upright; /* few rows, many columns: list each row's cells */
	struct cell *cells;
	size_t nr_cells, room;
};

/* Cells are added from left to right, row after row.  A name must outlive the table. */
void table_add(struct table *table, u64 n);
void table_add_if(struct table *table, bool present, u64 n);
void table_add_name(struct table *table, const struct name *name);
void table_add_string(struct table *table, const char *s);
void table_add_parts(struct table *table, const struct table *parts, const char *summary);
void table_free(struct table *table);

size_t table_width(const struct table *table);
size_t table_group_end(const struct table *table, size_t row);
bool table_column_used(const struct table *table, size_t column, size_t row,
		       size_t end);
const struct table *table_below(const struct table *table, size_t row);

static inline size_t table_height(const struct table *table)
{
	return table->nr_cells / table_width(table);
}

static inline const struct cell *table_cell(const struct table *table,
					    size_t row, size_t column)
{
	return &table->cells[row * table_width(table) + column];
}

#endif /* PEBSDUMP_TABLE_H */
