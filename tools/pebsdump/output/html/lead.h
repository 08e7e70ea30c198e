/* SPDX-License-Identifier: GPL-2.0 */
/* The pieces of a finding: one of the few that lead a page. */
#ifndef PEBSDUMP_LEAD_H
#define PEBSDUMP_LEAD_H

#include "output/html/html.h"

/* @tone is a class in page.css.  The headline follows, and then lead_detail(). */
void lead_begin(struct out *out, const char *tone, const char *topic);
void lead_detail(struct out *out);
void lead_end(struct out *out);

void lead_losses(struct out *out, const char *tone, const char *headline, const char *text);
void lead_link(struct out *out, const char *table, size_t row);
void lead_member(struct out *out, const struct name *type, const struct name *member);
void lead_percent(struct out *out, double part, double whole);

/* lead_advice.c */
void lead_advice(struct out *out, const struct profile *profile, const struct advice_list *list);

#endif /* PEBSDUMP_LEAD_H */
