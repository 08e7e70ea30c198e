/* SPDX-License-Identifier: GPL-2.0 */
/* Rows and columns, which each kind of page lays out in its own way. */
#ifndef PEBSDUMP_CELLS_H
#define PEBSDUMP_CELLS_H

#include <stdint.h>

#include "records/field.h"

struct column {
	const char *key;	/* in JSON; promised for ever */
	const char *heading;	/* NULL if only programs are shown the column */
	enum kind kind;
	const char *word;	/* what people are shown for "true", or NULL */
};

struct cell {
	bool present;
	bool is_owned;		/* the table frees the name and the parts */
	union value value;
	struct table *parts;	/* see table_set_parts() */
};

struct table {
	const char *key;
	const char *title;
	const struct column *columns;	/* ended by one without a key */
	const struct table_type *type;	/* which says how a page names the rows; may be NULL */
	bool grouped;		/* the first column is shown as a heading */
	bool ranked;		/* the first rows of a group matter most */
	bool upright;		/* few rows, many columns: list each row's cells */
	struct cell *cells;
	size_t nr_cells, room;
};

/*
 * A new row is empty, and the setters fill the last one.  @key must be that of
 * a column.  A name must outlive the table, a string is copied, and NULL for
 * either leaves the cell empty.
 */
void table_add_row(struct table *table);
void table_set_if(struct table *table, const char *key, bool present, u64 n);
void table_set_name(struct table *table, const char *key, const struct name *name);
void table_set_string(struct table *table, const char *key, const char *s);
void table_set_parts(struct table *table, const char *key, const struct table *parts,
		     const char *summary);
void table_borrow_row(struct table *table, const struct table *from, size_t row);
void table_free(struct table *table);

static inline void table_set(struct table *table, const char *key, u64 n)
{
	table_set_if(table, key, true, n);
}

static inline void table_set_nonzero(struct table *table, const char *key, u64 n)
{
	table_set_if(table, key, n, n);
}

/* An empty cell stands in for a column that the table does not have. */
const struct cell *table_get(const struct table *table, size_t row, const char *key);

static inline u64 table_number(const struct table *table, size_t row, const char *key)
{
	return table_get(table, row, key)->value.n;
}

static inline const struct name *table_name(const struct table *table, size_t row, const char *key)
{
	return table_get(table, row, key)->value.name;
}

const struct column *columns_find(const struct column *columns, const char *key);
struct column *columns_append(struct column *columns, const struct column *more, size_t most);

size_t table_width(const struct table *table);
size_t table_group_end(const struct table *table, size_t row);
bool table_column_used(const struct table *table, size_t column, size_t row, size_t end);
const struct table *table_below(const struct table *table, size_t row);

static inline size_t table_height(const struct table *table)
{
	return table->nr_cells / table_width(table);
}

static inline const struct cell *table_cell(const struct table *table, size_t row, size_t column)
{
	return &table->cells[row * table_width(table) + column];
}

#endif /* PEBSDUMP_CELLS_H */
