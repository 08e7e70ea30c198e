// SPDX-License-Identifier: GPL-2.0
/*
 * Just enough of caches and a TLB for data sources and latencies to follow
 * from what a program does.  Sets are chosen by virtual address, so the result
 * does not depend on which pages the guest's kernel happened to hand out.
 */

#include "pmu.h"
#include "qemu/units.h"
#include "exec/exec-all.h"

#define LINE		64
#define WAYS		4
#define SETS(bytes)	((bytes) / LINE / WAYS)

/* Under page-table isolation this bit of CR3 changes within one address space. */
#define CR3_PTI_BIT	BIT_ULL(12)

#define STLB_MISS_LATENCY	26

static const unsigned int level_latency[NR_LEVELS] = { 5, 14, 44, 75, 220 };

struct set {
	u64 tag[WAYS];		/* most recently used first */
};

struct caches {
	struct set l1[SETS(32 * KiB)];
	struct set l2[SETS(256 * KiB)];
	struct set stlb[1024 / WAYS];
};

static struct set l3[SETS(4 * MiB)];

/* Recently written lines that no other CPU has asked for since. */
static struct modified_line {
	u64 tag;
	const struct pmu *writer;
} modified[4096];

struct caches *memory_new_caches(void)
{
	return g_new0(struct caches, 1);
}

/* Return whether @tag was in its set; afterwards it is. */
static bool touch(struct set *sets, size_t nr_sets, u64 index, u64 tag)
{
	u64 *tags = sets[index % nr_sets].tag;
	u64 displaced = tag;

	for (int way = 0; way < WAYS; way++) {
		u64 found = tags[way];

		tags[way] = displaced;
		if (found == tag)
			return true;
		displaced = found;
	}
	return false;
}

/* Physical, so that processes which share a line are seen to. */
static u64 line_tag(CPUX86State *env, u64 address)
{
	CPUTLBEntryFull *entry;
	void *host;

	if (probe_access_full(env, address, MMU_DATA_LOAD, cpu_mmu_index(env, false), true,
			      &host, &entry, 0) & TLB_INVALID_MASK)
		return address / LINE;
	return (entry->phys_addr | (address & ~TARGET_PAGE_MASK)) / LINE;
}

/* Return whether another CPU held the line modified. */
static bool snoop(const struct pmu *pmu, u64 tag, bool store)
{
	struct modified_line *line = &modified[tag % ARRAY_SIZE(modified)];
	bool hitm = line->tag == tag && line->writer && line->writer != pmu;

	if (store)
		*line = (struct modified_line){ tag, pmu };
	else if (hitm)
		line->writer = NULL;
	return hitm;
}

/* Fill in the outcome of an access to @access->address. */
void memory_access(struct pmu *pmu, struct access *access, bool store)
{
	struct caches *caches = pmu->caches;
	u64 space = pmu->env->cr[3] & ~CR3_PTI_BIT;
	u64 page = access->address >> TARGET_PAGE_BITS;
	u64 line = access->address / LINE;
	u64 tag = line_tag(pmu->env, access->address);

	if (touch(caches->l1, ARRAY_SIZE(caches->l1), line, tag))
		access->level = LEVEL_L1;
	else if (touch(caches->l2, ARRAY_SIZE(caches->l2), line, tag))
		access->level = LEVEL_L2;
	else if (touch(l3, ARRAY_SIZE(l3), line, tag))
		access->level = LEVEL_L3;
	else
		access->level = LEVEL_RAM;
	if (snoop(pmu, tag, store))
		access->level = LEVEL_HITM;

	access->stlb_miss = !touch(caches->stlb, ARRAY_SIZE(caches->stlb), page,
				   page ^ space << 24);
	access->latency = level_latency[access->level] +
			  (access->stlb_miss ? STLB_MISS_LATENCY : 0);
}
