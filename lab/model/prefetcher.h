/* SPDX-License-Identifier: GPL-2.0 */
/* The hardware prefetchers.  They only guess addresses; cache.c fetches them. */
#ifndef PMULAB_PREFETCHER_H
#define PMULAB_PREFETCHER_H

#include "cache.h"

#define NR_STRIDES	256
#define NR_STREAMS	32

/* What one load instruction did last. */
struct stride {
	u64 ip;
	u64 address;
	long step;
};

/* The misses of L1 within one small page. */
struct stream {
	u64 page;
	int line;		/* of the last miss, counted from the start of the page */
	int direction;		/* 1 or -1, or 0 until there is a second miss */
	int front;		/* the furthest line that has been asked for */
};

struct prefetcher {
	struct stride strides[NR_STRIDES];
	struct stream streams[NR_STREAMS];	/* most recently used first */
};

/* The lines to fetch: @count of them, from @first on, in steps of @step bytes. */
struct guess {
	u64 first;
	int step;
	int count;
};

struct guess prefetcher_see_load(struct prefetcher *prefetcher, u64 ip, u64 address);
struct guess prefetcher_see_miss(struct prefetcher *prefetcher, u64 address);

#endif /* PMULAB_PREFETCHER_H */
