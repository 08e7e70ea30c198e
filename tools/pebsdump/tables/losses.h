/* SPDX-License-Identifier: GPL-2.0 */
/* What a capture lacks, and so how far its totals can be trusted. */
#ifndef PEBSDUMP_LOSSES_H
#define PEBSDUMP_LOSSES_H

#include "libpebs/reader.h"

/* A smaller share of the samples is in the books, but does not lead a report. */
#define LOSS_THAT_MATTERS	0.01

/**
 * struct event_losses - in samples, of the whole capture whatever the filters
 * @held:	those that are there
 * @lost:	those that were lost, rejected or skipped
 * @unsized:	what throttling and losses of unknown size may have cost as well
 */
struct event_losses {
	double held, lost, unsized;
};

/* Of the capture.  If it is damaged or cut, nothing bounds what it lacks. */
struct losses {
	struct summary summary;
	struct event_losses all;
	u64 nr_damaged;
	bool is_cut;
};

static inline double losses_share(const struct event_losses *losses)
{
	return losses->lost ? losses->lost / (losses->lost + losses->held) : 0;
}

static inline bool losses_matter(const struct event_losses *losses)
{
	double most = losses->lost + losses->unsized;

	return most && most >= LOSS_THAT_MATTERS * (most + losses->held);
}

struct profile;

void losses_count(struct profile *profile, const struct reader *reader);
bool losses_lead(const struct profile *profile);
char *losses_describe(const struct profile *profile);

#endif /* PEBSDUMP_LOSSES_H */
