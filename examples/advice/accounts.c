// SPDX-License-Identifier: GPL-2.0
/* reorder: a payment needs four members of an account, and each is in a line of its own. */
#include "example.h"

#define NR_ACCOUNTS	100000

struct account {
	long	balance;
	char	name[88];
	long	limit;
	char	street[88];
	long	fee;
	char	town[88];
	long	payments;
	char	notes[88];
};

static KEPT long pay(struct account *accounts, unsigned long seed)
{
	long refused = 0;

	for (int i = 0; i < NR_ACCOUNTS; i++) {
		struct account *account = &accounts[random_below(&seed, NR_ACCOUNTS)];

		if (account->balance - account->fee < account->limit) {
			refused++;
			continue;
		}
		account->balance -= account->fee;
		account->payments++;
	}
	return refused;
}

int main(int argc, char **argv)
{
	size_t size = NR_ACCOUNTS * sizeof(struct account);
	struct account *accounts = on_huge_pages(aligned_alloc(HUGE_PAGE, size), size);
	long rounds = rounds_of(argc, argv), result = 0;

	for (int i = 0; i < NR_ACCOUNTS; i++)
		accounts[i] = (struct account){ .balance = 1000L * i, .limit = 500, .fee = i % 7 };
	while (rounds--)
		result += pay(accounts, rounds);
	printf("%ld\n", result + accounts[NR_ACCOUNTS / 2].payments);
	return 0;
}
