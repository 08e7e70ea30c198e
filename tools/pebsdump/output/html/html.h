/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A page has everything twice.  The still part is plain HTML: the first rows of
 * each table, for a browser that runs no scripts.  The data is JSON with all the
 * rows, from which the scripts in assets/ build the live part in its place.
 */
#ifndef PEBSDUMP_HTML_H
#define PEBSDUMP_HTML_H

#include "output/page.h"

/* The most that html_spell() writes. */
#define SPELLING_SIZE	(NAME_LIMIT * NAME_EXPANSION)

/* The data refers to names by number, and lists them once, at its end. */
struct html_names {
	struct names pool;
	struct hash numbers;
	const struct name **list;
	size_t nr, room;
};

struct html {
	const char *rest;	/* of the template */
	bool has_lead_ended;
	struct name *subject;
	struct html_names names;
};

/* text.c */
char *html_spell(char *p, const struct name *name, size_t limit);
void html_text(struct out *out, const struct name *name);
void html_long_text(struct out *out, const struct name *name);
void html_element(struct out *out, const char *open, const struct name *name, const char *close);
void html_count(struct out *out, u64 n);

/* still.c */
void still_table(struct out *out, const struct table *table, size_t top);

/* still_pictures.c */
void still_pictures(struct out *out, const struct profile *profile);

/* data.c */
void data_names_init(struct html_names *names);
void data_names_free(struct html_names *names);
void data_name(struct page *page, const struct name *name);
void data_table(struct page *page, const struct table *table);
void data_end(struct page *page);

/* data_cube.c */
void data_cube(struct page *page, const struct profile *profile);

#endif /* PEBSDUMP_HTML_H */
