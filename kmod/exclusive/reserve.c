// SPDX-License-Identifier: GPL-2.0
/*
 * Taking the counters from the kernel's own driver with the first event, and
 * giving them back with the last. The two cannot both program the PMU: that
 * driver rewrites the global registers and drains the one DS area as it pleases.
 */
#include <linux/mutex.h>
#include <linux/smp.h>
#include <linux/vmalloc.h>
#include <asm/nmi.h>

#include "exclusive.h"
#include "../log.h"

static DEFINE_MUTEX(pebs_reserve_lock);
static unsigned int pebs_users;

static void pebs_release_selects(int nr)
{
	while (nr--)
		release_evntsel_nmi(MSR_ARCH_PERFMON_EVENTSEL0 + nr);
}

/*
 * The other driver reserves upwards from the first event select too, so one of
 * the two wins. Reserving counter MSRs would exclude nothing: it uses aliases
 * that the reservation code does not know.
 */
static int pebs_reserve_selects(void)
{
	int i;

	for (i = 0; i < PEBS_MAX_GP; i++) {
		if (!reserve_evntsel_nmi(MSR_ARCH_PERFMON_EVENTSEL0 + i)) {
			pebs_release_selects(i);
			return pebs_refuse(-EBUSY,
					   "the kernel's own driver has the counters; close other hardware events, and stop the NMI watchdog with sysctl kernel.nmi_watchdog=0");
		}
	}
	return 0;
}

/*
 * The other driver frees its reservation first, and only then clears DS_AREA
 * and unmaps the buffers, under a mutex of its own. Ask it for an event that it
 * can never grant: it takes that mutex to answer, and -EBUSY also proves that
 * the reservation does keep it out.
 */
static int pebs_wait_for_teardown(void)
{
	struct perf_event_attr attr = {
		.type		= PERF_TYPE_HARDWARE,
		.size		= sizeof(attr),
		.config		= PERF_COUNT_HW_CPU_CYCLES,
		.disabled	= 1,
		.precise_ip	= 1,
	};
	struct perf_event *event;
	int err;

	event = perf_event_create_kernel_counter(&attr, -1, current, NULL, NULL);
	err = PTR_ERR_OR_ZERO(event);
	if (err == -EBUSY || err == -ENOENT)
		return 0;
	if (err == -ENOMEM)
		return err;
	if (!err)
		perf_event_release_kernel(event);
	return pebs_refuse(-EOPNOTSUPP,
			   "reserving the counters does not keep the kernel's own driver off them");
}

static void pebs_return_this_cpu(void *unused)
{
	struct pebs_cpu *cpu = pebs_this_cpu();

	if (WARN_ON_ONCE(!pebs_cpu_enter(cpu)))
		return;
	pebs_cpu_return(cpu);
	pebs_cpu_leave(cpu);
}

/* Any CPU may have prefetched the translation of any other's buffer. */
static void pebs_flush_this_tlb(void *unused)
{
	unsigned int id;

	for_each_possible_cpu(id)
		pebs_map_flush(&per_cpu_ptr(pebs_cpus, id)->mapping);
}

/* The buffer is in every task's page tables, so its pages hold nothing else. */
static int pebs_create_buffer(struct pebs_cpu *cpu, unsigned int id)
{
	struct pebs_mapping *mapping = &cpu->mapping;
	int err;

	mapping->pages = vzalloc_node(PEBS_BUFFER_BYTES, cpu_to_node(id));
	if (!mapping->pages)
		return -ENOMEM;
	err = pebs_drain_alloc(&cpu->drain) ?: pebs_map(mapping, id);
	if (!err)
		pebs_ds_create(&cpu->drain.buffer, mapping->area, mapping->base, mapping->pages);
	return err;
}

/* Also undoes a creation that failed. The buffer must be unmapped. */
static void pebs_destroy_buffer(struct pebs_cpu *cpu)
{
	pebs_ds_destroy(&cpu->drain.buffer);
	pebs_drain_free(&cpu->drain);
	vfree(cpu->mapping.pages);
	memset(&cpu->mapping, 0, sizeof(cpu->mapping));
}

/* No CPU may still write to a buffer, or have it in its TLB, when it is freed. */
static void pebs_destroy_buffers(void)
{
	unsigned int id;

	for_each_possible_cpu(id)
		pebs_timer_cancel(&per_cpu_ptr(pebs_cpus, id)->drain);
	on_each_cpu(pebs_return_this_cpu, NULL, 1);
	for_each_possible_cpu(id)
		pebs_unmap(&per_cpu_ptr(pebs_cpus, id)->mapping);
	on_each_cpu(pebs_flush_this_tlb, NULL, 1);
	for_each_possible_cpu(id)
		pebs_destroy_buffer(per_cpu_ptr(pebs_cpus, id));
}

/* For every possible CPU, since a task's event can follow it to a new one. */
static int pebs_create_buffers(void)
{
	unsigned int id;
	int err;

	for_each_possible_cpu(id) {
		err = pebs_create_buffer(per_cpu_ptr(pebs_cpus, id), id);
		if (err) {
			pebs_destroy_buffers();
			return err;
		}
	}
	return 0;
}

static int pebs_take_hardware(void)
{
	int err;

	err = pebs_reserve_selects();
	if (err)
		return err;
	err = pebs_wait_for_teardown() ?: pebs_create_buffers();
	if (err)
		pebs_release_selects(PEBS_MAX_GP);
	return err;
}

int pebs_reserve(struct pebs_event *pe)
{
	int err = 0;

	mutex_lock(&pebs_reserve_lock);
	if (!pebs_users)
		err = pebs_take_hardware();
	if (!err)
		pebs_users++;
	mutex_unlock(&pebs_reserve_lock);
	return err;
}

void pebs_release(struct pebs_event *pe)
{
	mutex_lock(&pebs_reserve_lock);
	if (!--pebs_users) {
		pebs_destroy_buffers();
		pebs_release_selects(PEBS_MAX_GP);
	}
	mutex_unlock(&pebs_reserve_lock);
}
