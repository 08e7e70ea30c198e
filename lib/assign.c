// SPDX-License-Identifier: GPL-2.0
/*
 * One step of bipartite matching. Taking the first free counter is not enough:
 * an event that could go anywhere may hold the only one that another can use.
 */
#include "assign.h"

#define NEW_EVENT	0xff

/* A fixed counter first, as nothing else can use it; then the lowest. */
static unsigned int best_of(u64 counters)
{
	if (counters >> PEBS_FIXED_BASE)
		return PEBS_FIXED_BASE + __builtin_ctzll(counters >> PEBS_FIXED_BASE);
	return __builtin_ctzll(counters);
}

/**
 * pebs_schedule_find() - find room for one more event, moving as few as possible
 * @schedule:	the events that have counters now
 * @allowed:	the counters that the new event can use
 * @chain:	the result. chain[0] is free. The event on chain[1] moves there,
 *		that on chain[2] to chain[1], and so on; the new event gets the
 *		last one.
 *
 * All masks must lie within PEBS_COUNTERS_PER_BANK counters of each sort.
 *
 * Return: the length of @chain, or 0 if no assignment fits.
 */
int pebs_schedule_find(const struct pebs_schedule *schedule, u64 allowed,
		       u8 chain[PEBS_MAX_EVENTS])
{
	u8 wanted_by[PEBS_NR_SLOTS], queue[PEBS_MAX_EVENTS];
	unsigned int head = 0, tail = 0, mover = NEW_EVENT, slot;
	u64 seen = 0;
	int length = 0;

	while (!(allowed & ~schedule->taken)) {
		for (allowed &= ~seen; allowed; allowed &= allowed - 1) {
			slot = __builtin_ctzll(allowed);
			seen |= BIT_ULL(slot);
			wanted_by[slot] = mover;
			queue[tail++] = slot;
		}
		if (head == tail)
			return 0;
		mover = queue[head++];
		allowed = schedule->allowed[mover];
	}

	chain[length++] = best_of(allowed & ~schedule->taken);
	for (slot = mover; slot != NEW_EVENT; slot = wanted_by[slot])
		chain[length++] = slot;
	return length;
}

/* Carry out what pebs_schedule_find() has found. */
void pebs_schedule_commit(struct pebs_schedule *schedule, u64 allowed,
			  const u8 *chain, int length)
{
	int i;

	schedule->taken |= BIT_ULL(chain[0]);
	for (i = 1; i < length; i++)
		schedule->allowed[chain[i - 1]] = schedule->allowed[chain[i]];
	schedule->allowed[chain[length - 1]] = allowed;
}
