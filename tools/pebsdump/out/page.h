/* SPDX-License-Identifier: GPL-2.0 */
/* The formats in which summaries are printed. */
#ifndef PEBSDUMP_PAGE_H
#define PEBSDUMP_PAGE_H

#include "out/table.h"
#include "out/tree.h"

/* Something that is wrong at one place in the input. */
struct finding {
	u64 offset;
	const char *kind;	/* "damage", "rejected" or "warning" */
	const char *reason;
	const struct name *event;
	const u8 *bytes;
	size_t nr_bytes;
};

#define HEAT_COLUMNS	160
#define HEAT_ROWS	96

/*
 * Rows are equal blocks of memory; those that were never touched are left out.
 */
struct heat_map {
	u64 start, end;		/* in time */
	bool timed;		/* or else those count records */
	unsigned int shift;	/* the size of a block */
	size_t nr_rows;
	struct heat_row {
		u64 address;
		const struct name *object;
		u32 counts[HEAT_COLUMNS];
	} rows[HEAT_ROWS];
};

#define HISTOGRAM_BARS	32

/* Bar N counts latencies from histogram_edge(N) up to the next edge. */
struct histogram {
	const struct name *event, *level;
	u64 counts[HISTOGRAM_BARS];
};

static inline u64 histogram_edge(unsigned int bar)
{
	return (2 + bar % 2ULL) << bar / 2;
}

struct page {
	const struct page_ops *ops;
	struct out *out;
	struct tree tree;
	bool is_started;
};

/* Findings, if there is a list of them, come first.  Pictures are optional. */
struct page_ops {
	void (*begin)(struct page *page, const char *subject);
	void (*begin_findings)(struct page *page);
	void (*finding)(struct page *page, const struct finding *finding);
	void (*end_findings)(struct page *page);
	void (*table)(struct page *page, const struct table *table);
	void (*heat_map)(struct page *page, const struct heat_map *map);
	void (*histograms)(struct page *page, const struct histogram *list,
			   size_t nr);
	void (*conclude)(struct page *page, const char *key, const char *text);
	void (*end)(struct page *page);
};

extern const struct page_ops text_page, json_page, html_page;

/* Print a table, and free it. */
static inline void page_table(struct page *page, struct table *table)
{
	page->ops->table(page, table);
	table_free(table);
}

#endif /* PEBSDUMP_PAGE_H */
