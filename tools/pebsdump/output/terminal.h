/* SPDX-License-Identifier: GPL-2.0 */
/* What changes when a person reads the output as it comes. */
#ifndef PEBSDUMP_TERMINAL_H
#define PEBSDUMP_TERMINAL_H

#include "output/out.h"

#define MIN_WIDTH	56	/* the longest title */

/* In columns; 0 if @out is no terminal.  Ask before starting the pager. */
unsigned int terminal_width(const struct out *out);

/*
 * If @out is standard output and a terminal, send it through the user's pager.
 * Messages go there too, if they would have gone to a terminal.
 */
void pager_start(const struct out *out);

#endif /* PEBSDUMP_TERMINAL_H */
