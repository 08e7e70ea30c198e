// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "out/table.h"

static void add_cell(struct table *table, struct cell cell)
{
	table->cells = egrow(table->cells, table->nr_cells, &table->room,
			     sizeof(cell));
	table->cells[table->nr_cells++] = cell;
}

void table_add_if(struct table *table, bool present, u64 n)
{
	add_cell(table, (struct cell){ .present = present, .n = n });
}

void table_add(struct table *table, u64 n)
{
	table_add_if(table, true, n);
}

/* These two leave the cell empty if they are given NULL. */
void table_add_name(struct table *table, const struct name *name)
{
	struct cell cell = { .present = name };

	if (name)
		cell.name = name_of(estrndup(name->str, name->len));
	add_cell(table, cell);
}

void table_add_string(struct table *table, const char *s)
{
	struct name name = name_of(s ?: "");

	table_add_name(table, s ? &name : NULL);
}

void table_free(struct table *table)
{
	for (size_t i = 0; i < table->nr_cells; i++)
		free((char *)table->cells[i].name.str);
	free(table->cells);
}

size_t table_width(const struct table *table)
{
	size_t width = 1;

	while (table->columns[width].key)
		width++;
	return width;
}

/* The first row after @row that goes under another heading. */
size_t table_group_end(const struct table *table, size_t row)
{
	const char *heading = table_cell(table, row, 0)->name.str ?: "";
	size_t height = table_height(table);

	if (table->upright)
		return row + 1;
	while (row < height &&
	       (!table->grouped ||
		!strcmp(table_cell(table, row, 0)->name.str ?: "", heading)))
		row++;
	return row;
}

/* People are not shown a column that is empty, or that is in the heading. */
bool table_column_used(const struct table *table, size_t column, size_t row,
		       size_t end)
{
	if (table->grouped && !column)
		return false;
	for (; row < end; row++)
		if (table_cell(table, row, column)->present)
			return true;
	return false;
}
