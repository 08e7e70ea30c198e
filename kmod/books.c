// SPDX-License-Identifier: GPL-2.0
/* Booking what was not delivered, and showing the books. */
#include <linux/cpu.h>
#include <linux/device.h>
#include <linux/security.h>

#include "pebs.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

/*
 * A rejected record may be anyone's, or the kernel's. Even counting the
 * tracepoint would give it away through a filter, which the core allows to all.
 */
static int pebs_trace_allowed(struct trace_event_call *call, struct perf_event *event)
{
	if (event->parent)
		return 0;
	return perfmon_capable() ? security_locked_down(LOCKDOWN_PERF) : -EACCES;
}

/* TRACE_EVENT_PERF_PERM() is an initcall, which a module can have only one of. */
void __init pebs_books_init(void)
{
	event_pebs_reject.perf_perm = pebs_trace_allowed;
	event_pebs_gap.perf_perm = pebs_trace_allowed;
	event_pebs_throttle.perf_perm = pebs_trace_allowed;
}

static void pebs_count_rejected(struct pebs_raw_totals *totals, enum pebs_reason reason)
{
	totals->found++;
	totals->rejected++;
	if (reason == PEBS_REASON_COLLISION)
		totals->collision++;
	else if (reason == PEBS_REASON_STALE)
		totals->stale++;
	else if (reason == PEBS_REASON_NO_OWNER)
		totals->no_owner++;
	else
		totals->malformed++;
}

void pebs_book_reject(struct pebs_cpu *cpu, const struct pebs_record *record)
{
	u64 enabled = cpu->walk.enabled;
	unsigned int slot;

	cpu->books[PEBS_FOUND]++;
	cpu->books[PEBS_REJECTED_COLLISION + record->reason - PEBS_REASON_COLLISION]++;
	cpu->books[PEBS_REJECTED_BYTES] += record->size;
	trace_pebs_reject(cpu, record);

	/* With no owner named, one event bears the loss, so that the sum is right. */
	pebs_for_each_slot(slot, rest, record->owners ?: enabled & -enabled) {
		struct perf_event *event = cpu->counters[slot].event;

		pebs_count_rejected(pebs_totals(cpu, event), record->reason);
		atomic64_inc(&pebs_event_of(event)->root->lost_samples);
	}
}

void pebs_book_gap(struct pebs_cpu *cpu, enum pebs_gap cause)
{
	unsigned int slot;

	cpu->books[PEBS_GAPS_FULL + cause]++;
	trace_pebs_gap(cause);
	pebs_for_each_slot(slot, rest, cpu->walk.enabled)
		pebs_totals(cpu, cpu->counters[slot].event)->gaps++;
}

void pebs_book_skipped(struct pebs_cpu *cpu, struct perf_event *event, u64 nr)
{
	cpu->books[PEBS_SKIPPED] += nr;
	pebs_totals(cpu, event)->skipped += nr;
	atomic64_add(nr, &pebs_event_of(event)->root->lost_samples);
}

/* Throttling has begun or ended. */
void pebs_book_throttle(struct pebs_cpu *cpu)
{
	cpu->books[PEBS_THROTTLES] += cpu->budget.throttled;
	trace_pebs_throttle(cpu->budget.throttled);
}

/*
 * A file shows the sum of a range of books. The same files are under each CPU,
 * and under the PMU for all of them.
 */
static ssize_t pebs_book_show(struct device *dev, struct device_attribute *attr,
			      char *page)
{
	u64 range = container_of(attr, struct perf_pmu_events_attr, attr)->id;
	unsigned int id, i;
	u64 sum = 0;

	for_each_cpu(id, dev == get_cpu_device(dev->id) ? cpumask_of(dev->id) :
							  cpu_possible_mask)
		for (i = range >> 8; i <= (range & 0xff); i++)
			sum += READ_ONCE(per_cpu_ptr(pebs_cpus, id)->books[i]);
	return sysfs_emit(page, "%llu\n", sum);
}

/* For root only: they tell what other users are doing. */
#define BOOKS(name, first, last)				\
	(&((struct perf_pmu_events_attr[]) { {			\
		.attr = __ATTR(name, 0400, pebs_book_show, NULL),	\
		.id = PEBS_##first << 8 | PEBS_##last,		\
	} })[0].attr.attr)
#define BOOK(name, book)	BOOKS(name, book, book)

static ssize_t batch_show(struct device *dev, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "%u\n", READ_ONCE(per_cpu_ptr(pebs_cpus, dev->id)->batch));
}
static DEVICE_ATTR_RO(batch);

static struct attribute *pebs_cpu_attrs[] = {
	&dev_attr_batch.attr,		/* first, as it has no sum */
	BOOK(found, FOUND),
	BOOK(delivered, DELIVERED),
	BOOKS(rejected, REJECTED_COLLISION, REJECTED_BAD_SIZE),
	BOOK(rejected_collision, REJECTED_COLLISION),
	BOOK(rejected_stale, REJECTED_STALE),
	BOOK(rejected_no_owner, REJECTED_NO_OWNER),
	BOOK(rejected_truncated, REJECTED_TRUNCATED),
	BOOK(rejected_bad_size, REJECTED_BAD_SIZE),
	BOOK(rejected_bytes, REJECTED_BYTES),
	BOOKS(filtered, FILTERED_KERNEL, FILTERED_USER),
	BOOK(filtered_kernel, FILTERED_KERNEL),
	BOOK(filtered_user, FILTERED_USER),
	BOOKS(dropped, DROPPED_RING, DROPPED_STOPPED),
	BOOK(dropped_ring, DROPPED_RING),
	BOOK(dropped_stopped, DROPPED_STOPPED),
	BOOKS(gaps, GAPS_FULL, GAPS_SIZE),
	BOOK(gaps_full, GAPS_FULL),
	BOOK(gaps_index, GAPS_INDEX),
	BOOK(gaps_size, GAPS_SIZE),
	BOOK(repaired, REPAIRS),
	BOOK(samples, SAMPLES),
	BOOK(interrupts, INTERRUPTS),
	BOOK(throttles, THROTTLES),
	BOOK(skipped, SKIPPED),
	NULL
};

static const struct attribute_group pebs_cpu_group = {
	.name	= KBUILD_MODNAME,
	.attrs	= pebs_cpu_attrs,
};

const struct attribute_group pebs_books_group = {
	.name	= "books",
	.attrs	= pebs_cpu_attrs + 1,
};

static bool pebs_shows_books(struct device *dev)
{
	struct kernfs_node *dir = sysfs_get_dirent(dev->kobj.sd, pebs_cpu_group.name);

	sysfs_put(dir);
	return dir;
}

/* The files stay while a CPU is offline, and go with it if it is removed. */
void pebs_books_add_cpu(unsigned int id)
{
	struct device *dev = get_cpu_device(id);

	if (dev && !pebs_shows_books(dev) && sysfs_create_group(&dev->kobj, &pebs_cpu_group))
		pr_warn("cannot show the books of CPU %u\n", id);
}

void pebs_books_remove_cpus(void)
{
	unsigned int id;

	for_each_possible_cpu(id) {
		struct device *dev = get_cpu_device(id);

		if (dev && pebs_shows_books(dev))
			sysfs_remove_group(&dev->kobj, &pebs_cpu_group);
	}
}
