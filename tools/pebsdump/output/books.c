// SPDX-License-Identifier: GPL-2.0
/* The books, as tables. */
#include "output/page.h"

static void add_account(struct table *table, const struct account *account)
{
	bool records = account->has_records;

	table_add_string(table, account->event ? account->event->name : NULL);
	table_add_if(table, account->event, account->samples);
	table_add_if(table, records, account_records(account));
	for (int verdict = PEBS_OK; verdict <= PEBS_REJECTED; verdict++)
		table_add_if(table, records, account->verdicts[verdict]);
	for (int reason = PEBS_REASON_COLLISION; reason <= PEBS_REASON_BAD_SIZE;
	     reason++)
		table_add_if(table, account->reasons[reason],
			     account->reasons[reason]);
	table_add_if(table, account->unread_bytes, account->unread_bytes);
	table_add_if(table, account->event, account->samples_lost);
	table_add_if(table, account->ring_lost, account->ring_lost);
	table_add_if(table, account->throttled, account->throttled);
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

static void add_totals(struct table *table, const struct ledger_sum *sum)
{
	const struct pebs_raw_totals *t = &sum->totals;
	u64 accounted = min_u64(sum->before + sum->held, t->delivered);

	table_add(table, t->found);
	table_add(table, t->delivered);
	table_add(table, t->repaired);
	table_add_if(table, sum->before, sum->before);
	table_add(table, t->delivered - accounted);
	table_add_if(table, sum->duplicates, sum->duplicates);
	table_add(table, t->rejected);
	table_add_if(table, t->collision, t->collision);
	table_add_if(table, t->stale, t->stale);
	table_add_if(table, t->no_owner, t->no_owner);
	table_add_if(table, t->malformed, t->malformed);
	table_add(table, t->filtered);
	table_add(table, t->dropped);
	table_add(table, t->gaps);
	table_add(table, t->skipped);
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
		table_add_string(&table, books->accounts[i].event->name);
		add_totals(&table, &sums[i]);
	}
	free(sums);
	page_table(page, &table);
}

void page_books(struct page *page, const struct books *books)
{
	print_accounts(books, page);
	print_totals(books, page);
}
