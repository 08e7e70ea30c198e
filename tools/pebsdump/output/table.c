// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "output/table.h"

static void add_cell(struct table *table, struct cell cell)
{
	table->cells = egrow(table->cells, table->nr_cells, &table->room,
			     sizeof(cell));
	table->cells[table->nr_cells++] = cell;
}

void table_add_if(struct table *table, bool present, u64 n)
{
	add_cell(table, (struct cell){ .present = present, .value.n = n });
}

void table_add(struct table *table, u64 n)
{
	table_add_if(table, true, n);
}

/* These two leave the cell empty if they are given NULL. */
void table_add_name(struct table *table, const struct name *name)
{
	add_cell(table, (struct cell){ .present = name, .value.name = name });
}

void table_add_string(struct table *table, const char *s)
{
	add_cell(table, (struct cell){
		.present = s,
		.is_copy = s,
		.value.name = s ? name_copy(s, NAME_LIMIT) : NULL,
	});
}

/*
 * A cell that is a table itself, and takes that over.  JSON has it as a list.
 * People see @summary in the cell or, if it is the last of its row and @parts
 * has a title, @parts below the row.
 */
void table_add_parts(struct table *table, const struct table *parts, const char *summary)
{
	table_add_string(table, summary);
	if (parts->nr_cells)
		table->cells[table->nr_cells - 1].parts = ememdup(parts, sizeof(*parts));
}

void table_free(struct table *table)
{
	for (size_t i = 0; i < table->nr_cells; i++) {
		if (table->cells[i].is_copy)
			free((void *)table->cells[i].value.name);
		if (table->cells[i].parts)
			table_free(table->cells[i].parts);
		free(table->cells[i].parts);
	}
	free(table->cells);
}

size_t table_width(const struct table *table)
{
	size_t width = 1;

	while (table->columns[width].key)
		width++;
	return width;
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
