// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "books.h"

/* A sound capture has one for each event ID. */
#define LEDGER_LIMIT	131072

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

/* Give each event that has none an account.  @events is NULL for a bare buffer. */
int books_open_accounts(struct books *books, const struct events *events)
{
	size_t nr = events ? events->nr : 1;
	struct account *accounts;

	if (nr <= books->nr_accounts)
		return 0;
	accounts = reallocarray(books->accounts, nr, sizeof(*accounts));
	if (!accounts)
		return fail_memory(books->problems);
	for (size_t i = books->nr_accounts; i < nr; i++)
		accounts[i] = (struct account){ .event = events ? events->list[i] : NULL };
	books->accounts = accounts;
	books->nr_accounts = nr;
	return 0;
}

static bool balances(const struct pebs_raw_totals *t)
{
	return t->found ==
		       t->delivered + t->rejected + t->filtered + t->dropped &&
	       t->rejected ==
		       t->collision + t->stale + t->no_owner + t->malformed;
}

/* The driver numbers what it delivers, so a sample that is there twice shows. */
static void count_records(struct ledger *ledger, const struct pebs_raw_header *header, u64 offset)
{
	u64 to = header->totals.delivered, from = to - header->nr_records;

	ledger->was_duplicate = from >= ledger->covered_from && to <= ledger->covered_to;
	if (ledger->was_duplicate) {
		ledger->duplicate_at = ledger->duplicates ? ledger->duplicate_at : offset;
		ledger->duplicates += header->nr_records;
		return;
	}
	ledger->held += header->nr_records;
	if (from > ledger->covered_to)
		ledger->covered_from = from;
	if (from >= ledger->covered_to)
		ledger->covered_to = to;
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
		ledger = hash_try_insert(&books->ledgers, header->id, key);
		if (!ledger) {
			fail_memory(books->problems);
			return NULL;
		}
		ledger->event = event->index;
		ledger->cpu = header->cpu;
		ledger->before = U64_MAX;
		pebs_source_init(&ledger->source, header->cpu_family,
				 header->cpu_model, header->core_type,
				 header->config);
	}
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
		ledger->was_duplicate = false;
		ledger->held += header->nr_records;
		return ledger;
	}
	count_records(ledger, header, offset);
	ledger->before =
		min_u64(ledger->before, totals->delivered - header->nr_records);
	if (totals->delivered > ledger->totals.delivered) {
		ledger->totals = *totals;
		ledger->offset = offset;
	}
	return ledger;
}

/* Records before the first are no damage: perf can start a new file at will. */
static void close_ledger(struct books *books, struct ledger *ledger, bool is_audit)
{
	u64 delivered;

	if (ledger->before == U64_MAX)
		ledger->before = 0;
	if (ledger->unbalanced)
		return;
	delivered = ledger->totals.delivered - ledger->before;
	/* Copies that came out of order were not seen for what they are. */
	if (ledger->held > delivered) {
		ledger->duplicate_at = ledger->duplicates ? ledger->duplicate_at : ledger->offset;
		ledger->duplicates += ledger->held - delivered;
		ledger->held = delivered;
		is_audit = true;
	}
	if (ledger->duplicates && is_audit)
		damaged(books->problems, ledger->duplicate_at, NULL, 0,
			"%llu records of CPU %u are duplicates: the driver delivered each once, and the input has it again",
			ledger->duplicates, ledger->cpu);
	if (ledger->held < delivered)
		damaged(books->problems, ledger->offset, NULL, 0,
			"up to this sample the driver delivered %llu records on CPU %u, but the input has %llu",
			delivered, ledger->cpu, ledger->held);
}

/* Duplicates that were passed over did no harm, so only an audit calls them damage. */
void books_close(struct books *books, bool is_audit)
{
	struct ledger *ledger;

	hash_for_each(&books->ledgers, ledger)
		close_ledger(books, ledger, is_audit);
}

void ledger_sum_add(struct ledger_sum *sum, const struct ledger *ledger)
{
	const u64 *from = (const u64 *)&ledger->totals;
	u64 *to = (u64 *)&sum->totals;

	for (size_t i = 0; i < sizeof(sum->totals) / sizeof(u64); i++)
		to[i] += from[i];
	sum->before += ledger->before;
	sum->held += ledger->held;
	sum->duplicates += ledger->duplicates;
}

struct summary books_summary(const struct books *books)
{
	struct summary summary = {};
	u64 ring_lost = 0, samples_lost = 0;
	const struct ledger *ledger;
	struct ledger_sum sum = {};

	for (size_t i = 0; i < books->nr_accounts; i++) {
		const struct account *account = &books->accounts[i];

		summary.samples += account->samples;
		summary.records += account_records(account);
		summary.repaired += account->verdicts[PEBS_REPAIRED];
		summary.rejected += account->verdicts[PEBS_REJECTED];
		summary.throttled += account->throttled;
		ring_lost += account->ring_lost;
		samples_lost += account->samples_lost;
	}
	hash_for_each(&books->ledgers, ledger)
		ledger_sum_add(&sum, ledger);

	/*
	 * Each pair counts the same things, and either of a pair may miss some.
	 */
	summary.rejected = max_u64(summary.rejected, sum.totals.rejected);
	summary.lost = max_u64(ring_lost, samples_lost);
	summary.gaps = sum.totals.gaps;
	return summary;
}
