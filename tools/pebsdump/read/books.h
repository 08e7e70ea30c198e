/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Accounting for every record: what the input holds, and what the driver saw.
 */
#ifndef PEBSDUMP_BOOKS_H
#define PEBSDUMP_BOOKS_H

#include "out/page.h"
#include "read/hardware.h"

/* What the input holds of one event, or of a bare buffer. */
struct account {
	const struct name *event;
	u64 samples;
	u64 verdicts[PEBS_REJECTED + 1];
	u64 reasons[PEBS_NR_REASONS];
	u64 unread_bytes;	/* behind a record with no usable size */
	u64 ring_lost, samples_lost, throttled;
	bool has_records;
	bool has_totals;
};

/* The driver's running totals for one root event on one CPU. */
struct ledger {
	struct hash_key key;
	u32 event, cpu;
	struct pebs_raw_totals totals;	/* the latest */
	u64 before; /* records delivered before the first in the input */
	u64 held;		/* records in the input */
	u64 offset;		/* of the latest sample */
	bool unbalanced;
	struct pebs_source source;	/* kept here, as it does not change */
};

struct books {
	struct account *accounts;	/* by event */
	size_t nr_accounts;
	struct hash ledgers;
	struct problems *problems;
};

void books_init(struct books *books, struct problems *problems);
void books_free(struct books *books);
struct account *books_new_account(struct books *books,
				  const struct event *event);
struct ledger *books_enter(struct books *books, const struct event *event,
			   const struct pebs_raw_header *header, u64 offset);
void books_close(struct books *books);
void books_print(const struct books *books, struct page *page);

struct summary {
	u64 samples, records, repaired, rejected;
	u64 lost, gaps;
};

struct summary books_summary(const struct books *books);

/*
 * @event is NULL for a bare buffer.  The result is valid until the next call.
 */
static inline struct account *books_account(struct books *books,
					    const struct event *event)
{
	if (likely(event && event->index < books->nr_accounts &&
		   books->accounts[event->index].event))
		return &books->accounts[event->index];
	return books_new_account(books, event);
}

static inline void account_add(struct account *account,
			       const struct pebs_record *record)
{
	account->verdicts[record->verdict]++;
	if (likely(record->verdict != PEBS_REJECTED))
		return;
	if (record->reason < PEBS_NR_REASONS)
		account->reasons[record->reason]++;
	if (pebs_reason_is_gap(record->reason))
		account->unread_bytes += record->size;
}

#endif /* PEBSDUMP_BOOKS_H */
