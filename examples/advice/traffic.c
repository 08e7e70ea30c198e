// SPDX-License-Identifier: GPL-2.0
/* pad: two threads each count in members of their own, all in one line. */
#include "example.h"

#define PACKETS		10000

struct traffic {
	long	packets_in;
	long	packets_out;
	long	bytes_in;
	long	bytes_out;
};

static struct traffic traffic __attribute__((aligned(64)));

static void *receive(void *rounds)
{
	for (long i = *(long *)rounds * PACKETS; i; i--) {
		__atomic_fetch_add(&traffic.packets_in, 1, __ATOMIC_RELAXED);
		__atomic_fetch_add(&traffic.bytes_in, i % 1500, __ATOMIC_RELAXED);
	}
	return NULL;
}

static void *transmit(void *rounds)
{
	for (long i = *(long *)rounds * PACKETS; i; i--) {
		__atomic_fetch_add(&traffic.packets_out, 1, __ATOMIC_RELAXED);
		__atomic_fetch_add(&traffic.bytes_out, i % 576, __ATOMIC_RELAXED);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	long rounds = rounds_of(argc, argv);

	run_apart(receive, &rounds, transmit, &rounds);
	printf("%ld %ld %ld %ld\n", traffic.packets_in, traffic.bytes_in, traffic.packets_out,
	       traffic.bytes_out);
	return 0;
}
