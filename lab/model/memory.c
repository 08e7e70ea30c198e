// SPDX-License-Identifier: GPL-2.0
/* What the caches need to know of an access, from QEMU's page tables and memory. */

#include "pmu.h"
#include "qemu/units.h"
#include "exec/exec-all.h"
#include "hw/i386/x86.h"
#include "sysemu/numa.h"

/* Under page-table isolation this bit of CR3 changes within one address space. */
#define CR3_PTI_BIT	BIT_ULL(12)

struct caches *memory_new_caches(struct pmu *pmu)
{
	static struct uncore *uncore;

	if (!uncore)
		uncore = uncore_new(&cache_sizes);

	/* lab/run makes each node a socket. */
	return caches_new(uncore, env_archcpu(pmu->env)->socket_id % MAX_CACHE_NODES);
}

/* The nodes follow each other in RAM, which has a hole below 4 GiB. */
static unsigned int node_of(u64 physical)
{
	const NumaState *numa = current_machine->numa_state;

	if (numa->num_nodes < 2)
		return 0;
	if (physical >= 4 * GiB)
		physical -= 4 * GiB - X86_MACHINE(current_machine)->below_4g_mem_size;
	return physical >= numa->nodes[0].node_mem;
}

/* Fill in the outcome of the retiring instruction's access to @access->address. */
void memory_access(struct pmu *pmu, struct access *access, enum access_kind kind)
{
	CPUX86State *env = pmu->env;
	u64 offset = access->address & ~TARGET_PAGE_MASK;
	CPUTLBEntryFull *entry;
	void *host;

	if (!(probe_access_full(env, access->address, MMU_DATA_LOAD, cpu_mmu_index(env, false),
				true, &host, &entry, 0) & TLB_INVALID_MASK)) {
		access->physical = entry->phys_addr | offset;
		access->page_shift = entry->lg_page_size;
	} else if (kind == ACCESS_LOAD || kind == ACCESS_STORE) {
		/* The instruction has itself changed the page tables or the privilege level. */
		access->physical = access->address;
		access->page_shift = TARGET_PAGE_BITS;
	} else {
		return;		/* a prefetch does not fault */
	}

	if (host && kind == ACCESS_LOAD && offset % sizeof(u64) == 0)
		access->value = ldq_le_p(host);
	access->ip = env->pmulab_insn.ip;
	access->space = env->cr[3] & ~CR3_PTI_BIT;
	access->node = node_of(access->physical);
	caches_access(pmu->caches, access, kind, pmu->cycle - pmu->caches_cycle);
	pmu->caches_cycle = pmu->cycle;
}
