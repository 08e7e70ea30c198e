// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdio.h>

#include "tables/profile.h"

/*
 * The kernel throttles until its next tick, which is up to 10 ms of sampling at
 * 100 kHz.  A hardware buffer holds about as many records.
 */
#define SAMPLES_PER_GAP	1000

static struct event_losses losses_of(const struct account *account, const struct ledger_sum *sum)
{
	const struct pebs_raw_totals *driver = &sum->totals;
	u64 rejected = account->verdicts[PEBS_REJECTED];
	u64 booked = driver->rejected + driver->dropped + driver->skipped;

	/* perf's count and the driver's are of the same things, and either may miss some. */
	return (struct event_losses){
		.held = account->has_records ? account_records(account) - rejected :
					       account->samples,
		.lost = max_u64(account->samples_lost, account->event ? booked : rejected),
		.unsized = (double)(account->throttled + driver->gaps) * SAMPLES_PER_GAP,
	};
}

/* The profile has its events and its timeline already. */
void losses_count(struct profile *profile, const struct reader *reader)
{
	const struct books *books = &reader->books;
	struct ledger_sum *sums = ezalloc(books->nr_accounts * sizeof(*sums));
	struct losses *losses = &profile->losses;
	struct event_losses *all = &losses->all;
	const struct ledger *ledger;
	double unowned;

	losses->summary = books_summary(books);
	losses->nr_damaged = reader->problems.nr_damaged;
	losses->is_cut = timeline_is_cut(&profile->timeline);
	hash_for_each(&books->ledgers, ledger)
		ledger_sum_add(&sums[ledger->event], ledger);
	for (size_t i = 0; i < books->nr_accounts; i++) {
		struct event_losses own = losses_of(&books->accounts[i], &sums[i]);

		all->held += own.held;
		all->lost += own.lost;
		all->unsized += own.unsized;
		if (i < profile->nr_events)
			profile->events[i].losses = own;
	}
	free(sums);

	/* A full ring does not say whose samples it lost, so each event bears its share. */
	unowned = fmax(max_u64(losses->summary.lost, losses->summary.rejected) - all->lost, 0);
	all->lost += unowned;
	for (size_t i = 0; i < profile->nr_events; i++) {
		struct event_losses *own = &profile->events[i].losses;

		/* The members of a sampled group are counted in their leader's samples. */
		if (!own->held && profile->events[i].total.samples)
			*own = *all;
		else if (own->held)
			own->lost += unowned * own->held / all->held;
	}
}

/* Whether the reader must hear of them before anything else. */
bool losses_lead(const struct profile *profile)
{
	const struct losses *losses = &profile->losses;

	for (size_t i = 0; i < profile->nr_events; i++)
		if (losses_matter(&profile->events[i].losses))
			return true;
	return losses_matter(&losses->all) || losses->nr_damaged || losses->is_cut;
}

static void put_share(FILE *text, double share)
{
	if (share < 0.001)
		fputs("under 0.1%", text);
	else
		fprintf(text, "%.*f%%", share < 0.0995 || share > 0.995, 100 * share);
}

static void put_lost(FILE *text, const struct profile *profile)
{
	const struct event_losses *all = &profile->losses.all;
	const struct profile_event *worst = NULL;
	double least = losses_share(all) + LOSS_THAT_MATTERS;

	fputs("; ", text);
	put_share(text, losses_share(all));
	fprintf(text, " of the samples were lost (%.0f of %.0f)", all->lost, all->lost + all->held);
	for (size_t i = 0; i < profile->nr_events; i++) {
		if (profile->events[i].name && losses_share(&profile->events[i].losses) > least) {
			worst = &profile->events[i];
			least = losses_share(&worst->losses);
		}
	}
	if (!worst)
		return;
	fputs(", and ", text);
	put_share(text, least);
	fprintf(text, " of those of %s", worst->name->str);
}

static void put_count(FILE *text, const char *before, u64 nr, const char *noun)
{
	if (nr)
		fprintf(text, "; %s %llu %s%s", before, nr, noun, nr == 1 ? "" : "s");
}

/* As clauses, for free().  NULL if nothing is known to be missing. */
char *losses_describe(const struct profile *profile)
{
	const struct losses *losses = &profile->losses;
	char *clauses, *result;
	size_t length;
	FILE *text = must(open_memstream(&clauses, &length));

	if (losses->all.lost)
		put_lost(text, profile);
	put_count(text, "sampling was throttled", losses->summary.throttled, "time");
	put_count(text, "an unknown number of samples went missing", losses->summary.gaps, "time");
	put_count(text, "the file is cut short or damaged in", losses->nr_damaged, "place");
	if (losses->is_cut)
		fputs("; the recording ended before the program did", text);
	fclose(text);
	result = length ? estrdup(clauses + strlen("; ")) : NULL;
	free(clauses);
	return result;
}
