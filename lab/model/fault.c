// SPDX-License-Identifier: GPL-2.0
/* The dice that decide when a fault strikes, and how. */

#include "pmu.h"

unsigned int fault_percent[PMULAB_NR_FAULTS];
u64 fault_injected[PMULAB_NR_FAULTS];

static GRand *dice;

void fault_seed(u32 seed)
{
	if (!dice)
		dice = g_rand_new();
	g_rand_set_seed(dice, seed);
}

u64 fault_random(void)
{
	u64 high = g_rand_int(dice);

	return high << 32 | g_rand_int(dice);
}

/* Both ends are included. */
unsigned int fault_between(unsigned int low, unsigned int high)
{
	return g_rand_int_range(dice, low, high + 1);
}

/* For a fault that takes effect later, if at all, and is counted then. */
bool fault_due(enum pmulab_fault fault)
{
	return fault_percent[fault] && fault_between(1, 100) <= fault_percent[fault];
}

bool fault_strikes(enum pmulab_fault fault)
{
	if (!fault_due(fault))
		return false;
	fault_injected[fault]++;
	return true;
}
