// SPDX-License-Identifier: GPL-2.0
#include <assert.h>
#include <stdlib.h>

#include "tables/cells.h"

const struct column *columns_find(const struct column *columns, const char *key)
{
	for (; columns->key; columns++)
		if (!strcmp(columns->key, key))
			return columns;
	return NULL;
}

static size_t count_columns(const struct column *columns, size_t most)
{
	size_t nr = 0;

	while (columns && nr < most && columns[nr].key)
		nr++;
	return nr;
}

/* Add at most @most of @more.  @columns is NULL at first, and the result is for free(). */
struct column *columns_append(struct column *columns, const struct column *more, size_t most)
{
	size_t nr = count_columns(columns, SIZE_MAX), nr_more = count_columns(more, most);

	columns = ereallocarray(columns, nr + nr_more + 1, sizeof(*columns));
	for (size_t i = 0; i < nr_more; i++)
		columns[nr++] = more[i];
	columns[nr] = (struct column){};
	return columns;
}

size_t table_width(const struct table *table)
{
	return count_columns(table->columns, SIZE_MAX) ?: 1;
}

void table_add_row(struct table *table)
{
	for (size_t left = table_width(table); left; left--) {
		table->cells = egrow(table->cells, table->nr_cells, &table->room,
				     sizeof(*table->cells));
		table->cells[table->nr_cells++] = (struct cell){};
	}
}

static struct cell *last_cell(struct table *table, const char *key)
{
	const struct column *column = columns_find(table->columns, key);

	assert(column && table->nr_cells);
	return &table->cells[table->nr_cells - table_width(table) + (column - table->columns)];
}

void table_set_if(struct table *table, const char *key, bool present, u64 n)
{
	*last_cell(table, key) = (struct cell){ .present = present, .value.n = present ? n : 0 };
}

void table_set_name(struct table *table, const char *key, const struct name *name)
{
	*last_cell(table, key) = (struct cell){ .present = name, .value.name = name };
}

void table_set_string(struct table *table, const char *key, const char *s)
{
	table_set_name(table, key, s ? name_copy(s, NAME_LIMIT) : NULL);
	last_cell(table, key)->is_owned = true;
}

/*
 * A cell that is a table itself, and takes that over.  JSON has it as a list.
 * People see @summary in the cell or, if it is the last of its row and @parts
 * has a title, @parts below the row.
 */
void table_set_parts(struct table *table, const char *key, const struct table *parts,
		     const char *summary)
{
	table_set_string(table, key, summary);
	if (parts->nr_cells)
		last_cell(table, key)->parts = ememdup(parts, sizeof(*parts));
}

/* Show a row of @from, which must outlive @table, in the columns that have its keys. */
void table_borrow_row(struct table *table, const struct table *from, size_t row)
{
	const struct cell *cell = table_cell(from, row, 0);

	for (const struct column *column = from->columns; column->key; column++, cell++)
		if (cell->present || cell->parts)
			*last_cell(table, column->key) =
				(struct cell){ cell->present, false, cell->value, cell->parts };
}

const struct cell *table_get(const struct table *table, size_t row, const char *key)
{
	const struct column *column = columns_find(table->columns, key);
	static const struct cell empty;

	return column ? table_cell(table, row, column - table->columns) : &empty;
}

void table_free(struct table *table)
{
	for (size_t i = 0; i < table->nr_cells; i++) {
		const struct cell *cell = &table->cells[i];

		if (!cell->is_owned)
			continue;
		free((void *)cell->value.name);
		if (cell->parts)
			table_free(cell->parts);
		free(cell->parts);
	}
	free(table->cells);
}

static const char *heading_of(const struct table *table, size_t row)
{
	const struct cell *cell = table_cell(table, row, 0);

	return table->grouped && cell->present ? cell->value.name->str : "";
}

/* The first row after @row that goes under another heading. */
size_t table_group_end(const struct table *table, size_t row)
{
	const char *heading = heading_of(table, row);
	size_t height = table_height(table);

	if (table->upright)
		return row + 1;
	while (row < height && !strcmp(heading_of(table, row), heading))
		row++;
	return row;
}

/* People are not shown a column that is empty, or that is in the heading. */
bool table_column_used(const struct table *table, size_t column, size_t row,
		       size_t end)
{
	if ((table->grouped && !column) || !table->columns[column].heading)
		return false;
	for (; row < end; row++)
		if (table_cell(table, row, column)->present)
			return true;
	return false;
}

/* The table that people are shown below a row, or NULL. */
const struct table *table_below(const struct table *table, size_t row)
{
	const struct table *parts = table_cell(table, row, table_width(table) - 1)->parts;

	return parts && parts->title ? parts : NULL;
}
