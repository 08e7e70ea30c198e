// SPDX-License-Identifier: GPL-2.0
/* Fitting events onto counters, against a search of every arrangement. */
#include "unit.h"
#include "assign.h"

#define ALL_COUNTERS	0x7000000ffULL

/*
 * Return: the fewest occupants that must move for events @i and up to fit,
 * or 100 or more if they cannot. A home of -1 is the newcomer's.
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
static int seat_random_events(u64 seed)
{
	struct pebs_seating seating = {};
	u64 allowed[12], dice = seed;
	int home[12], n = 0, longest = 0;

	for (int tries = 0; tries < 12; tries++) {
		u8 chain[PEBS_MAX_EVENTS];
		u64 taken = 0;
		int length, moves;

		allowed[n] = roll(&dice) & ALL_COUNTERS;
		allowed[n] &= roll(&dice);
		home[n] = -1;
		moves = fewest_moves(allowed, home, 0, n + 1, 0);
		length = pebs_find_seat(&seating, allowed[n], chain);
		check_row(seed, length, moves >= 100 ? 0 : moves + 1);
		if (!length)
			continue;

		for (int step = 1; step < length; step++)
			for (int i = 0; i < n; i++)
				if (home[i] == chain[step])
					home[i] = chain[step - 1];
		home[n] = chain[length - 1];
		pebs_take_seat(&seating, allowed[n++], chain, length);

		for (int i = 0; i < n; i++) {
			check_row(seed, !!(allowed[i] & ~taken & BIT_ULL(home[i])), true);
			check_row(seed, seating.allowed[home[i]], allowed[i]);
			taken |= BIT_ULL(home[i]);
		}
		check_row(seed, seating.taken, taken);
		if (length > longest)
			longest = length;
	}
	return longest;
}

static void agrees_with_brute_force(void **state)
{
	int deep = 0;

	for (u64 round = 0; round < 2000; round++)
		deep += seat_random_events(first_seed() + round) >= 4;
	assert_true(deep > 10);
}

static void prefers_a_fixed_counter_then_the_lowest(void **state)
{
	struct pebs_seating seating = {};
	u8 chain[PEBS_MAX_EVENTS];

	assert_int_equal(pebs_find_seat(&seating, 0x2000000ff, chain), 1);
	assert_int_equal(chain[0], 33);
	assert_int_equal(pebs_find_seat(&seating, 0xfc, chain), 1);
	assert_int_equal(chain[0], 2);
}

/* Every occupant moves up by one, which fills the arrays to their ends. */
static void longest_chain_then_a_full_house(void **state)
{
	static const u8 slots[] = { 0, 1, 2, 3, 4, 5, 6, 7, 32, 33, 34 };
	struct pebs_seating seating = { .taken = 0x3000000ff };
	u8 chain[PEBS_MAX_EVENTS];

	for (int i = 0; i < 10; i++)
		seating.allowed[slots[i]] = BIT_ULL(slots[i]) | BIT_ULL(slots[i + 1]);
	assert_int_equal(pebs_find_seat(&seating, 0x1, chain), 11);
	for (int i = 0; i < 11; i++)
		check_row(i, chain[i], slots[10 - i]);
	pebs_take_seat(&seating, 0x1, chain, 11);
	assert_int_equal(pebs_find_seat(&seating, ALL_COUNTERS, chain), 0);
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
