// SPDX-License-Identifier: GPL-2.0
/* The books, as tables. */
#include "output/page.h"

static void add_account(struct table *table, const struct account *account)
{
	table_add_row(table);
	table_set_string(table, "event", account->event ? account->event->name : NULL);
	table_set_if(table, "samples", account->event, account->samples);
	if (account->has_records) {
		table_set(table, "records", account_records(account));
		table_set(table, "ok", account->verdicts[PEBS_OK]);
		table_set(table, "repaired", account->verdicts[PEBS_REPAIRED]);
		table_set(table, "rejected", account->verdicts[PEBS_REJECTED]);
	}
	table_set_nonzero(table, "collision", account->reasons[PEBS_REASON_COLLISION]);
	table_set_nonzero(table, "stale", account->reasons[PEBS_REASON_STALE]);
	table_set_nonzero(table, "no_owner", account->reasons[PEBS_REASON_NO_OWNER]);
	table_set_nonzero(table, "truncated", account->reasons[PEBS_REASON_TRUNCATED]);
	table_set_nonzero(table, "bad_size", account->reasons[PEBS_REASON_BAD_SIZE]);
	table_set_nonzero(table, "unread_bytes", account->unread_bytes);
	table_set_if(table, "lost", account->event, account->samples_lost);
	table_set_nonzero(table, "ring_lost", account->ring_lost);
	table_set_nonzero(table, "throttled", account->throttled);
}

/* An event with no samples is news too, unless it is perf's own dummy. */
static bool is_worth_listing(const struct account *account)
{
	return !account->event || !event_is_dummy(account->event) || account->samples ||
	       account->ring_lost || account->samples_lost || account->throttled;
}

static void print_accounts(const struct books *books, struct page *page)
{
	static const struct column columns[] = {
		{ "event", "event", KIND_NAME },
		{ "samples", "samples", KIND_DEC },
		{ "records", "records", KIND_DEC },
		{ "ok", "  ok", KIND_DEC },
		{ "repaired", "  repaired", KIND_DEC },
		{ "rejected", "  rejected", KIND_DEC },
		{ "collision", "    collision", KIND_DEC },
		{ "stale", "    stale", KIND_DEC },
		{ "no_owner", "    no owner", KIND_DEC },
		{ "truncated", "    truncated", KIND_DEC },
		{ "bad_size", "    bad size", KIND_DEC },
		{ "unread_bytes", "bytes that could not be read", KIND_DEC },
		{ "lost", "samples lost, as perf counts", KIND_DEC },
		{ "ring_lost", "perf records lost to a full ring", KIND_DEC },
		{ "throttled", "times throttled", KIND_DEC },
		{}
	};
	struct table table = {
		.key = "held",
		.title = "In the input",
		.columns = columns,
		.grouped = true,
		.upright = true,
	};

	for (size_t i = 0; i < books->nr_accounts; i++)
		if (is_worth_listing(&books->accounts[i]))
			add_account(&table, &books->accounts[i]);
	page_table(page, &table);
}

static void set_totals(struct table *table, const struct ledger_sum *sum)
{
	const struct pebs_raw_totals *t = &sum->totals;
	u64 accounted = min_u64(sum->before + sum->held, t->delivered);

	table_set(table, "found", t->found);
	table_set(table, "delivered", t->delivered);
	table_set(table, "repaired", t->repaired);
	table_set_nonzero(table, "earlier", sum->before);
	table_set(table, "missing", t->delivered - accounted);
	table_set_nonzero(table, "duplicates", sum->duplicates);
	table_set(table, "rejected", t->rejected);
	table_set_nonzero(table, "collision", t->collision);
	table_set_nonzero(table, "stale", t->stale);
	table_set_nonzero(table, "no_owner", t->no_owner);
	table_set_nonzero(table, "malformed", t->malformed);
	table_set(table, "filtered", t->filtered);
	table_set(table, "dropped", t->dropped);
	table_set(table, "gaps", t->gaps);
	table_set(table, "skipped", t->skipped);
}

static void print_totals(const struct books *books, struct page *page)
{
	static const struct column columns[] = {
		{ "event", "event", KIND_NAME },
		{ "found", "found", KIND_DEC },
		{ "delivered", "  delivered", KIND_DEC },
		{ "repaired", "    repaired", KIND_DEC },
		{ "earlier", "    before this input began", KIND_DEC },
		{ "missing", "    missing from this input", KIND_DEC },
		{ "duplicates", "    duplicates in this input", KIND_DEC },
		{ "rejected", "  rejected", KIND_DEC },
		{ "collision", "    collision", KIND_DEC },
		{ "stale", "    stale", KIND_DEC },
		{ "no_owner", "    no owner", KIND_DEC },
		{ "malformed", "    malformed", KIND_DEC },
		{ "filtered", "  filtered", KIND_DEC },
		{ "dropped", "  dropped", KIND_DEC },
		{ "gaps", "losses of unknown size", KIND_DEC },
		{ "skipped", "periods skipped while throttled", KIND_DEC },
		{}
	};
	struct table table = {
		.key = "books",
		.title = "The driver's books, as of the last sample",
		.columns = columns,
		.grouped = true,
		.upright = true,
	};
	struct ledger_sum *sums = ezalloc(books->nr_accounts * sizeof(*sums));
	const struct ledger *ledger;

	hash_for_each(&books->ledgers, ledger)
		ledger_sum_add(&sums[ledger->event], ledger);
	for (size_t i = 0; i < books->nr_accounts; i++) {
		if (!books->accounts[i].has_totals)
			continue;
		table_add_row(&table);
		table_set_string(&table, "event", books->accounts[i].event->name);
		set_totals(&table, &sums[i]);
	}
	free(sums);
	page_table(page, &table);
}

void page_books(struct page *page, const struct books *books)
{
	print_accounts(books, page);
	print_totals(books, page);
}
