// SPDX-License-Identifier: GPL-2.0
/* numa: one thread fills both shards, so the other's lies on the wrong node. */
#include "example.h"

#define NR_LINKS	(4 * 1024 * 1024)
#define STEPS		200000

struct shard {
	unsigned int	*links;
	long		rounds;
	unsigned int	end;
};

static struct shard shards[2];

/* Linux puts a page on the node of the thread that touches it first. */
static KEPT void *fill(void *data)
{
	unsigned int *links = ((struct shard *)data)->links;

	for (unsigned int i = 0; i < NR_LINKS; i++)
		links[i] = (i * 1664525 + 1013904223) % NR_LINKS;
	return NULL;
}

static void *fill_both(void *unused)
{
	fill(&shards[0]);
	fill(&shards[1]);
	return unused;
}

static void *rest(void *unused)
{
	return unused;
}

static void *follow(void *data)
{
	struct shard *shard = data;
	unsigned int at = 0;

	for (long i = shard->rounds * STEPS; i; i--)
		at = shard->links[at];
	shard->end = at;
	return NULL;
}

int main(int argc, char **argv)
{
	size_t size = NR_LINKS * sizeof(unsigned int);

	for (int i = 0; i < 2; i++) {
		shards[i].links = on_huge_pages(aligned_alloc(HUGE_PAGE, size), size);
		shards[i].rounds = rounds_of(argc, argv);
	}
	run_apart(fill_both, NULL, rest, NULL);
	run_apart(follow, &shards[0], follow, &shards[1]);
	printf("%u %u\n", shards[0].end, shards[1].end);
	return 0;
}
