/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Accounting for every record: what the input holds, and what the driver saw.
 */
#ifndef LIBPEBS_BOOKS_H
#define LIBPEBS_BOOKS_H

#include "event.h"
#include "hardware.h"

/* What the input holds of one event, or of a bare buffer. */
struct account {
	const struct event *event;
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
	u64 held;		/* records in the input, each counted once */
	u64 duplicates;
	u64 duplicate_at;	/* the offset of the first */
	u64 covered_from, covered_to;	/* every record between these has been seen */
	u64 offset;		/* of the latest sample */
	bool was_duplicate;	/* the sample that was entered last */
	bool unbalanced;
	struct pebs_source source;	/* kept here, as it does not change */
};

struct books {
	struct account *accounts;	/* by event; a bare buffer has one */
	size_t nr_accounts;
	struct hash ledgers;
	struct problems *problems;
};

void books_init(struct books *books, struct problems *problems);
void books_free(struct books *books);
int books_open_accounts(struct books *books, const struct events *events);
struct ledger *books_enter(struct books *books, const struct event *event,
			   const struct pebs_raw_header *header, u64 offset);
void books_close(struct books *books, bool is_audit);

/* The driver's totals over several ledgers. */
struct ledger_sum {
	struct pebs_raw_totals totals;
	u64 before, held, duplicates;
};

void ledger_sum_add(struct ledger_sum *sum, const struct ledger *ledger);

struct summary {
	u64 samples, records, repaired, rejected;
	u64 lost, throttled, gaps;
};

struct summary books_summary(const struct books *books);

static inline u64 account_records(const struct account *account)
{
	return account->verdicts[PEBS_OK] + account->verdicts[PEBS_REPAIRED] +
	       account->verdicts[PEBS_REJECTED];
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

#endif /* LIBPEBS_BOOKS_H */
