/* SPDX-License-Identifier: GPL-2.0 */
/* The formats in which summaries are printed. */
#ifndef PEBSDUMP_PAGE_H
#define PEBSDUMP_PAGE_H

#include "advice/advice.h"
#include "libpebs/books.h"
#include "output/tree.h"
#include "records/filter.h"
#include "tables/table.h"

/* Something that is wrong at one place in the input. */
struct finding {
	u64 offset;
	const char *kind;	/* "damage", "rejected" or "warning" */
	const char *reason;
	const struct name *event;
	const u8 *bytes;
	size_t nr_bytes;
};

struct page {
	const struct page_ops *ops;
	struct out *out;
	struct tree tree;
	bool is_started;

	/* Text is made to fit this many columns, unless it is 0. */
	unsigned int width;
	bool is_cut;

	/* An HTML page holds more rows of a ranked table than it shows at first. */
	size_t top;
	bool by_events;
	const struct filter *filter;
	struct html *html;
};

/*
 * Findings, if there is a list of them, come first.  Only JSON has @flag, and only
 * HTML @data and @cube.  HTML has its advice in its lead.
 */
struct page_ops {
	void (*begin)(struct page *page, const char *subject);
	void (*begin_findings)(struct page *page);
	void (*finding)(struct page *page, const struct finding *finding);
	void (*end_findings)(struct page *page);
	void (*advice)(struct page *page, const struct profile *profile,
		       const struct advice_list *list);
	void (*table)(struct page *page, const struct table *table);
	void (*data)(struct page *page, const struct table *table);	/* that is not shown */
	void (*cube)(struct page *page, const struct profile *profile);
	void (*flag)(struct page *page, const char *key, bool value);
	void (*conclude)(struct page *page, const char *key, const char *text);
	void (*end)(struct page *page);
};

extern const struct page_ops text_page, json_page, html_page;

/* books.c */
void page_books(struct page *page, const struct books *books);

/* profile.c */
struct column *columns_with_tally(const struct column *own);
void table_set_tally(struct table *table, const struct profile *profile, const struct row *row);
void page_losses(struct page *page, const struct profile *profile);
void page_lead_profile(struct page *page, const struct profile *profile,
		       const struct advice_list *advice);
void page_profile(struct page *page, const struct profile *profile);
void page_profile_table(struct page *page, const struct profile *profile, enum table_id table);

/* It comes last in its table, as most rows have nothing there. */
#define FEW_SAMPLES_COLUMN	{ "few_samples", "Note", KIND_BOOL, "few samples" }

/* diff.c */
struct diff;
void page_lead_diff(struct page *page, const struct diff *diff);
void page_diff(struct page *page, const struct diff *diff);

/* html/lead*.c: what matters most, in words.  It comes before the tables. */
void html_lead_profile(struct page *page, const struct profile *profile,
		       const struct advice_list *advice, bool is_layout);
void html_lead_diff(struct page *page, const struct diff *diff);

/* Print a table, and free it. */
static inline void page_table(struct page *page, struct table *table)
{
	page->ops->table(page, table);
	table_free(table);
}

#endif /* PEBSDUMP_PAGE_H */
