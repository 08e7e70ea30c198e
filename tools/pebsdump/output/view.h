/* SPDX-License-Identifier: GPL-2.0 */
/* One interval of top, as text or JSON. */
#ifndef PEBSDUMP_VIEW_H
#define PEBSDUMP_VIEW_H

#include "output/out.h"
#include "tables/monitor.h"

/* As a table: the members if there are any, and else the functions.  JSON has all. */
#define TABLE_ANY	NR_TABLES

/**
 * struct view - how the user wants to see it
 * @table:	one of the monitor's, or TABLE_ANY
 * @top:	rows of each event
 * @by_events:	rank by events even where there are latencies
 * @pid:	ANY_PID, or the only process to show
 * @width:	for text to fit, or 0
 */
struct view {
	enum table_id table;
	size_t top;
	bool by_events;
	u32 pid;
	unsigned int width;
};

/* The first line gives the rate and the losses.  Returns the table that was printed. */
enum table_id view_print_text(struct out *out, const struct monitor *m, const struct view *view);
void view_print_json(struct out *out, const struct monitor *m, const struct view *view);

#endif /* PEBSDUMP_VIEW_H */
