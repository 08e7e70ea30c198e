// SPDX-License-Identifier: GPL-2.0
/*
 * Taking the counters from the kernel's own driver with the first event, and
 * giving them back with the last. The two cannot share: that driver rewrites
 * the global registers and drains the one DS area as it pleases.
 */
#include <linux/mutex.h>
#include <linux/smp.h>
#include <asm/nmi.h>

#include "pebs.h"

static DEFINE_MUTEX(pebs_claim_lock);
static unsigned int pebs_users;

static void pebs_unreserve(int nr)
{
	while (nr--)
		release_evntsel_nmi(MSR_ARCH_PERFMON_EVENTSEL0 + nr);
}

/*
 * The other driver reserves upwards from the first event select too, so one of
 * the two wins. Reserving counter MSRs would exclude nothing: it uses aliases
 * that the reservation code does not know.
 */
static int pebs_reserve(void)
{
	int i;

	for (i = 0; i < PEBS_MAX_GP; i++) {
		if (!reserve_evntsel_nmi(MSR_ARCH_PERFMON_EVENTSEL0 + i)) {
			pebs_unreserve(i);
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

static void pebs_detach_this_cpu(void *unused)
{
	struct pebs_cpu *cpu = pebs_this_cpu();

	if (WARN_ON_ONCE(!pebs_enter(cpu)))
		return;
	pebs_detach(cpu);
	pebs_leave(cpu);
}

/* No CPU may still write to a buffer, or have it in its TLB, when it is freed. */
static void pebs_destroy_buffers(void)
{
	unsigned int id;

	for_each_possible_cpu(id)
		pebs_timer_cancel(per_cpu_ptr(pebs_cpus, id));
	on_each_cpu(pebs_detach_this_cpu, NULL, 1);
	for_each_possible_cpu(id)
		pebs_unmap(per_cpu_ptr(pebs_cpus, id));
	pebs_flush_mappings();
	for_each_possible_cpu(id)
		pebs_ds_destroy(per_cpu_ptr(pebs_cpus, id));
}

/* For every possible CPU, since a task's event can follow it to a new one. */
static int pebs_create_buffers(void)
{
	unsigned int id;
	int err;

	for_each_possible_cpu(id) {
		err = pebs_ds_create(per_cpu_ptr(pebs_cpus, id));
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

	err = pebs_reserve();
	if (err)
		return err;
	err = pebs_wait_for_teardown() ?: pebs_create_buffers();
	if (err)
		pebs_unreserve(PEBS_MAX_GP);
	return err;
}

int pebs_claim(void)
{
	int err = 0;

	mutex_lock(&pebs_claim_lock);
	if (!pebs_users)
		err = pebs_take_hardware();
	if (!err)
		pebs_users++;
	mutex_unlock(&pebs_claim_lock);
	return err;
}

void pebs_release(void)
{
	mutex_lock(&pebs_claim_lock);
	if (!--pebs_users) {
		pebs_destroy_buffers();
		pebs_unreserve(PEBS_MAX_GP);
	}
	mutex_unlock(&pebs_claim_lock);
}
