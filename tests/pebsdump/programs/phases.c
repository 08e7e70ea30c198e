// SPDX-License-Identifier: GPL-2.0
/*
 * usage: phases [faults]
 *
 * Two threads sweep arrays for ever.  The first reads a member that SIGUSR1
 * changes, and the second always another.  With "faults", each access is a page
 * fault, which a machine without PEBS can sample.
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#define NR	4096

struct order {
	long price;
	char note[2040];
	long quantity;
	char rest[2040];
} orders[NR] __attribute__((aligned(4096)));

struct ticket {
	long serial;
	char rest[4088];
} tickets[NR / 64] __attribute__((aligned(4096)));

static volatile sig_atomic_t is_late;
static volatile long sink;
static int faults;

static void turn(int sig)
{
	is_late = !is_late;
}

static void rest(void *pages, size_t size)
{
	if (faults)
		madvise(pages, size, MADV_DONTNEED);
	usleep(20000);
}

__attribute__((noipa)) void read_prices(const struct order *all, int nr)
{
	for (int i = 0; i < nr; i++)
		sink = all[i].price;
}

__attribute__((noipa)) void read_quantities(const struct order *all, int nr)
{
	for (int i = 0; i < nr; i++)
		sink = all[i].quantity;
}

__attribute__((noipa)) void read_serials(const struct ticket *all, int nr)
{
	for (int i = 0; i < nr; i++)
		sink = all[i].serial;
}

static void *clerk(void *arg)
{
	pthread_setname_np(pthread_self(), "clerk");
	for (;;) {
		for (int i = 0; i < (faults ? 1 : 16); i++)
			read_serials(tickets, NR / 64);
		rest(tickets, sizeof(tickets));
	}
	return arg;
}

int main(int argc, char **argv)
{
	int nr = argc > 1 ? NR / 16 : NR;
	pthread_t thread;

	faults = argc > 1;
	madvise(orders, sizeof(orders), MADV_NOHUGEPAGE);
	/* Untouched pages would all be the one page of zeros. */
	for (int i = 0; !faults && i < NR; i++)
		orders[i].price = i;
	signal(SIGUSR1, turn);
	pthread_create(&thread, NULL, clerk, NULL);
	for (;;) {
		(is_late ? read_quantities : read_prices)(orders, nr);
		rest(orders, sizeof(orders));
	}
}
