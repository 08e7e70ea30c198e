/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every table, in the order in which they are finished and printed.  TABLE(x)
 * stands for x_table, which one file of this directory describes; see table.h.
 */
TABLE(totals),
TABLE(functions),
TABLE(lines),
TABLE(branches),
TABLE(mispredicted),
TABLE(types),
TABLE(members),
TABLE(allocations),
TABLE(objects),
TABLE(pages),
TABLE(cache_lines),
TABLE(shared_lines),
TABLE(processes),
TABLE(threads),
TABLE(latency),
TABLE(layout),
TABLE(stacks),
TABLE(spots),
TABLE(examples),
TABLE(homes),
TABLE(annotations),
