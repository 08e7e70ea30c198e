/* SPDX-License-Identifier: GPL-2.0 */
/* Finding what nearly all of an entry's samples agree on, by Boyer and Moore's vote. */
#ifndef PEBSDUMP_VOTE_H
#define PEBSDUMP_VOTE_H

#include "util/base.h"

/* @choice has had at least @lead of the votes, and is the only one that can have most. */
struct majority {
	const void *choice;
	u64 id, lead;
};

static inline void vote(struct majority *majority, const void *choice, u64 id, u64 votes)
{
	if (majority->id == id && majority->lead)
		majority->lead += votes;
	else if (majority->lead >= votes)
		majority->lead -= votes;
	else
		*majority = (struct majority){ choice, id, votes - majority->lead };
}

/* The choice of nine samples in ten, or NULL. */
static inline const void *vote_winner(const struct majority *majority, u64 samples)
{
	return 10 * majority->lead >= 9 * samples ? majority->choice : NULL;
}

#endif /* PEBSDUMP_VOTE_H */
