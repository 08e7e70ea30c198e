/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every kind of advice.  A line "KIND(x)," stands for x_advice, which x.c describes;
 * see kind.h.  They run in this order, which also breaks ties, so a kind that removes
 * misses comes before one that only hides them.
 */
KIND(pad),
KIND(stride),
KIND(split),
KIND(reorder),
KIND(pool),
KIND(numa),
KIND(huge_pages),
KIND(prefetch),
