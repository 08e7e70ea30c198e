// SPDX-License-Identifier: GPL-2.0
/* Fitting events onto counters, against a search of every arrangement. */
#include "unit.h"
#include "assign.h"

/* Few enough for the search, and at both ends of both banks. */
#define SOME_COUNTERS	0x80030000831fULL
#define ALL_COUNTERS	0xffff0000ffffULL

/*
 * Return: the fewest events that must move for events @i and up to fit,
 * or 100 or more if they cannot. A home of -1 is the new event's.
 */
static int fewest_moves(const u64 *allowed, const int *home, int i, int n, u64 taken)
{
	int best = 100;

	if (i == n)
		return 0;
	for (u64 free = allowed[i] & ~taken; free && best; free &= free - 1) {
		int slot = __builtin_ctzll(free);
		int moves = (home[i] >= 0 && home[i] != slot) +
			    fewest_moves(allowed, home, i + 1, n, taken | BIT_ULL(slot));

		if (moves < best)
			best = moves;
	}
	return best;
}

/* Return: the longest chain of this round. */
static int assign_random_events(u64 seed)
{
	struct pebs_schedule schedule = {};
	u64 allowed[12], dice = seed;
	int home[12], n = 0, longest = 0;

	for (int tries = 0; tries < 12; tries++) {
		u8 chain[PEBS_MAX_EVENTS];
		u64 taken = 0;
		int length, moves;

		allowed[n] = roll(&dice) & SOME_COUNTERS;
		allowed[n] &= roll(&dice);
		home[n] = -1;
		moves = fewest_moves(allowed, home, 0, n + 1, 0);
		length = pebs_schedule_find(&schedule, allowed[n], chain);
		check_row(seed, length, moves >= 100 ? 0 : moves + 1);
		if (!length)
			continue;

		for (int step = 1; step < length; step++)
			for (int i = 0; i < n; i++)
				if (home[i] == chain[step])
					home[i] = chain[step - 1];
		home[n] = chain[length - 1];
		pebs_schedule_commit(&schedule, allowed[n++], chain, length);

		for (int i = 0; i < n; i++) {
			check_row(seed, !!(allowed[i] & ~taken & BIT_ULL(home[i])), true);
			check_row(seed, schedule.allowed[home[i]], allowed[i]);
			taken |= BIT_ULL(home[i]);
		}
		check_row(seed, schedule.taken, taken);
		if (length > longest)
			longest = length;
	}
	return longest;
}

static void agrees_with_brute_force(void **state)
{
	int deep = 0;

	for (u64 round = 0; round < 2000; round++)
		deep += assign_random_events(first_seed() + round) >= 4;
	assert_true(deep > 10);
}

static void prefers_a_fixed_counter_then_the_lowest(void **state)
{
	struct pebs_schedule schedule = {};
	u8 chain[PEBS_MAX_EVENTS];

	assert_int_equal(pebs_schedule_find(&schedule, 0x2000000ff, chain), 1);
	assert_int_equal(chain[0], 33);
	assert_int_equal(pebs_schedule_find(&schedule, 0xfc, chain), 1);
	assert_int_equal(chain[0], 2);
}

/* Every event moves up by one, which fills the arrays to their ends. */
static void longest_chain_then_a_full_house(void **state)
{
	struct pebs_schedule schedule = { .taken = 0x7fff0000ffff };
	u8 chain[PEBS_MAX_EVENTS], slots[32];

	for (int i = 0; i < 32; i++)
		slots[i] = i < 16 ? i : i + 16;
	for (int i = 0; i < 31; i++)
		schedule.allowed[slots[i]] = BIT_ULL(slots[i]) | BIT_ULL(slots[i + 1]);
	assert_int_equal(pebs_schedule_find(&schedule, 0x1, chain), 32);
	for (int i = 0; i < 32; i++)
		check_row(i, chain[i], slots[31 - i]);
	pebs_schedule_commit(&schedule, 0x1, chain, 32);
	assert_int_equal(pebs_schedule_find(&schedule, ALL_COUNTERS, chain), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(agrees_with_brute_force),
		cmocka_unit_test(prefers_a_fixed_counter_then_the_lowest),
		cmocka_unit_test(longest_chain_then_a_full_house),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
