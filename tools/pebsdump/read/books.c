// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "read/books.h"

/* A sound capture has one for each event ID. */
#define LEDGER_LIMIT	131072

/* The driver's totals over several ledgers. */
struct sum {
	struct pebs_raw_totals totals;
	u64 before, held;
};

void books_init(struct books *books, struct problems *problems)
{
	*books = (struct books){ .problems = problems };
	hash_init(&books->ledgers, sizeof(struct ledger));
}

void books_free(struct books *books)
{
	free(books->accounts);
	hash_free(&books->ledgers);
}

struct account *books_new_account(struct books *books,
				  const struct event *event)
{
	size_t index = event ? event->index : 0;

	if (index >= books->nr_accounts)
		books->accounts = ereallocarray(books->accounts, index + 1,
						sizeof(*books->accounts));
	while (books->nr_accounts <= index)
		books->accounts[books->nr_accounts++] = (struct account){};
	books->accounts[index].event = event ? &event->name : NULL;
	return &books->accounts[index];
}

static bool balances(const struct pebs_raw_totals *t)
{
	return t->found ==
		       t->delivered + t->rejected + t->filtered + t->dropped &&
	       t->rejected ==
		       t->collision + t->stale + t->no_owner + t->malformed;
}

/*
 * Samples may come in any order.  Returns NULL if there are too many ledgers.
 */
struct ledger *books_enter(struct books *books, const struct event *event,
			   const struct pebs_raw_header *header, u64 offset)
{
	const struct pebs_raw_totals *totals = &header->totals;
	u64 key = (u64)event->index << 32 | header->cpu;
	struct ledger *ledger = hash_find(&books->ledgers, header->id, key);

	if (unlikely(!ledger)) {
		if (books->ledgers.nr >= LEDGER_LIMIT)
			return NULL;
		ledger = hash_insert(&books->ledgers, header->id, key);
		ledger->event = event->index;
		ledger->cpu = header->cpu;
		ledger->before = U64_MAX;
		pebs_source_init(&ledger->source, header->cpu_family,
				 header->cpu_model, header->core_type,
				 header->config);
	}
	ledger->held += header->nr_records;

	if (unlikely(!balances(totals) ||
		     totals->delivered < header->nr_records)) {
		if (!ledger->unbalanced)
			damaged(books->problems,
				offset + offsetof(struct pebs_raw_header,
						  totals),
				totals, sizeof(*totals),
				"the driver's totals for CPU %u do not add up",
				header->cpu);
		ledger->unbalanced = true;
		return ledger;
	}
	ledger->before =
		min_u64(ledger->before, totals->delivered - header->nr_records);
	if (totals->delivered > ledger->totals.delivered) {
		ledger->totals = *totals;
		ledger->offset = offset;
	}
	return ledger;
}

/* Records before the first are no damage: perf can start a new file at will. */
void books_close(struct books *books)
{
	struct ledger *ledger;

	hash_for_each(&books->ledgers, ledger) {
		if (ledger->before == U64_MAX)
			ledger->before = 0;
		if (!ledger->unbalanced &&
		    ledger->totals.delivered - ledger->before != ledger->held)
			damaged(books->problems, ledger->offset, NULL, 0,
				"up to this sample the driver delivered %llu records on CPU %u, but the input has %llu",
				ledger->totals.delivered - ledger->before,
				ledger->cpu, ledger->held);
	}
}

static void sum_add(struct sum *sum, const struct ledger *ledger)
{
	const u64 *from = (const u64 *)&ledger->totals;
	u64 *to = (u64 *)&sum->totals;

	for (size_t i = 0; i < sizeof(sum->totals) / sizeof(u64); i++)
		to[i] += from[i];
	sum->before += ledger->before;
	sum->held += ledger->held;
}

static u64 nr_records(const struct account *account)
{
	return account->verdicts[PEBS_OK] + account->verdicts[PEBS_REPAIRED] +
	       account->verdicts[PEBS_REJECTED];
}

struct summary books_summary(const struct books *books)
{
	struct summary summary = {};
	u64 ring_lost = 0, samples_lost = 0;
	const struct ledger *ledger;
	struct sum sum = {};

	for (size_t i = 0; i < books->nr_accounts; i++) {
		const struct account *account = &books->accounts[i];

		summary.samples += account->samples;
		summary.records += nr_records(account);
		summary.repaired += account->verdicts[PEBS_REPAIRED];
		summary.rejected += account->verdicts[PEBS_REJECTED];
		ring_lost += account->ring_lost;
		samples_lost += account->samples_lost;
	}
	hash_for_each(&books->ledgers, ledger)
		sum_add(&sum, ledger);

	/*
	 * Each pair counts the same things, and either of a pair may miss some.
	 */
	summary.rejected = max_u64(summary.rejected, sum.totals.rejected);
	summary.lost = max_u64(ring_lost, samples_lost);
	summary.gaps = sum.totals.gaps;
	return summary;
}

static void add_account(struct table *table, const struct account *account)
{
	bool records = account->has_records;

	table_add_name(table, account->event);
	table_add_if(table, account->event, account->samples);
	table_add_if(table, records, nr_records(account));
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
		if (books->accounts[i].event || books->accounts[i].has_records)
			add_account(&table, &books->accounts[i]);
	page_table(page, &table);
}

static void add_totals(struct table *table, const struct sum *sum)
{
	const struct pebs_raw_totals *t = &sum->totals;
	u64 accounted = min_u64(sum->before + sum->held, t->delivered);

	table_add(table, t->found);
	table_add(table, t->delivered);
	table_add(table, t->repaired);
	table_add_if(table, sum->before, sum->before);
	table_add(table, t->delivered - accounted);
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
	struct sum *sums = ezalloc(books->nr_accounts * sizeof(*sums));
	const struct ledger *ledger;

	hash_for_each(&books->ledgers, ledger)
		sum_add(&sums[ledger->event], ledger);
	for (size_t i = 0; i < books->nr_accounts; i++) {
		if (!books->accounts[i].has_totals)
			continue;
		table_add_name(&table, books->accounts[i].event);
		add_totals(&table, &sums[i]);
	}
	free(sums);
	page_table(page, &table);
}

void books_print(const struct books *books, struct page *page)
{
	print_accounts(books, page);
	print_totals(books, page);
}
