/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of "pebsdump top". */
#ifndef PEBSDUMP_CMD_TOP_H
#define PEBSDUMP_CMD_TOP_H

#include "output/view.h"

/**
 * struct top - one run
 * @monitor:	has the samples
 * @view:	says how to show them
 * @target:	what is sampled, in words
 * @drawn:	the table that is on the screen
 * @comm:	the name of @view's process, if it has one
 * @has_ended:	there will be no more intervals
 * @shows_help:	in place of the table
 */
struct top {
	struct monitor monitor;
	struct view view;
	char *target;
	enum table_id drawn;
	char *comm;
	bool has_ended, shows_help;
};

/* top_screen.c */
void top_draw(struct top *top);
/* Act on the keys that are waiting.  Returns false if one was to quit. */
bool top_take_keys(struct top *top);

#endif /* PEBSDUMP_CMD_TOP_H */
