/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The caches, the TLB and the prefetchers: enough of them for data sources and
 * latencies to follow from what a program does.  They know nothing of QEMU, so
 * tests/lab/caches.c can run them on the host.
 */
#ifndef PMULAB_CACHE_H
#define PMULAB_CACHE_H

#include <stdbool.h>

typedef unsigned long u64;	/* as in hooks.h, which needs QEMU */

#define CACHE_LINE	64
#define CACHE_WAYS	8
#define SMALL_PAGE	4096
#define MAX_CACHE_NODES	2

/* Where an access was served. */
enum level {
	LEVEL_L1,
	LEVEL_LFB,		/* the line was already on its way to L1 */
	LEVEL_L2,
	LEVEL_L3,
	LEVEL_HITM,
	LEVEL_RAM,
	LEVEL_REMOTE_HITM,
	LEVEL_REMOTE_RAM,
	NR_LEVELS
};

enum access_kind { ACCESS_LOAD, ACCESS_STORE, ACCESS_PREFETCH, ACCESS_PREFETCH_L2 };

struct access {
	u64 address;
	bool locked;

	/* What the caches need to know besides. */
	u64 ip;
	u64 physical;
	u64 space;		/* tells address spaces apart */
	u64 value;		/* what a load reads, in case that is a pointer */
	unsigned int page_shift;
	unsigned int node;	/* whose memory it is */

	/* The outcome. */
	enum level level;
	unsigned int latency;
	bool stlb_miss;
};

struct cache_sizes {
	unsigned int l1_kib, l2_kib, l3_kib, tlb_entries;
};

/* What all CPUs share, and what one has to itself.  Both last as long as the machine. */
struct uncore *uncore_new(const struct cache_sizes *sizes);
struct caches *caches_new(struct uncore *uncore, unsigned int node);

/* Fill in the outcome of @access, which comes @instructions after the last. */
void caches_access(struct caches *caches, struct access *access, enum access_kind kind,
		   u64 instructions);

#endif /* PMULAB_CACHE_H */
