/* SPDX-License-Identifier: GPL-2.0 */
/* Making a table of text narrow enough for a terminal.  Numbers are never cut. */
#ifndef PEBSDUMP_FIT_H
#define PEBSDUMP_FIT_H

#include "tables/cells.h"

/* Before each column. */
#define COLUMN_GAP	2

/* @widths has what each column would like, or 0 if it is hidden.  True if any got less. */
bool fit_columns(const struct column *columns, int *widths, int room);

/* These shorten some text where it is, and return its new end. */
char *fit_templates(char *start, char *end);
char *fit_path(const struct column *column, char *start, char *end);
char *fit_cell(const struct column *column, char *start, char *end, int width);

#endif /* PEBSDUMP_FIT_H */
