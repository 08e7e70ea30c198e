// SPDX-License-Identifier: GPL-2.0
/*
 * One step of bipartite matching. Taking the first free counter is not enough:
 * an event that could go anywhere may sit on the only one that another can use.
 */
#include "assign.h"

#define NEWCOMER	0xff

/* A fixed counter first, as nothing else can use it; then the lowest. */
static unsigned int best_of(u64 counters)
{
	if (counters >> PEBS_FIXED_BASE)
		return PEBS_FIXED_BASE + __builtin_ctzll(counters >> PEBS_FIXED_BASE);
	return __builtin_ctzll(counters);
}

/**
 * pebs_find_seat() - find room for one more event, moving as few as possible
 * @seating:	the present occupants
 * @allowed:	the counters that the newcomer can use
 * @chain:	the result. chain[0] is free. The occupant of chain[1] moves
 *		there, that of chain[2] to chain[1], and so on; the newcomer
 *		gets the last one.
 *
 * All masks must lie within PEBS_MAX_GP and PEBS_MAX_FIXED counters.
 *
 * Return: the length of @chain, or 0 if no arrangement fits.
 */
int pebs_find_seat(const struct pebs_seating *seating, u64 allowed,
		   u8 chain[PEBS_MAX_EVENTS])
{
	u8 wanted_by[PEBS_NR_SLOTS], queue[PEBS_MAX_EVENTS];
	unsigned int head = 0, tail = 0, mover = NEWCOMER, slot;
	u64 seen = 0;
	int length = 0;

	while (!(allowed & ~seating->taken)) {
		for (allowed &= ~seen; allowed; allowed &= allowed - 1) {
			slot = __builtin_ctzll(allowed);
			seen |= BIT_ULL(slot);
			wanted_by[slot] = mover;
			queue[tail++] = slot;
		}
		if (head == tail)
			return 0;
		mover = queue[head++];
		allowed = seating->allowed[mover];
	}

	chain[length++] = best_of(allowed & ~seating->taken);
	for (slot = mover; slot != NEWCOMER; slot = wanted_by[slot])
		chain[length++] = slot;
	return length;
}

/* Carry out what pebs_find_seat() has found. */
void pebs_take_seat(struct pebs_seating *seating, u64 allowed, const u8 *chain,
		    int length)
{
	int i;

	seating->taken |= BIT_ULL(chain[0]);
	for (i = 1; i < length; i++)
		seating->allowed[chain[i - 1]] = seating->allowed[chain[i]];
	seating->allowed[chain[length - 1]] = allowed;
}
