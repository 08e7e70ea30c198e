// SPDX-License-Identifier: GPL-2.0
/* Showing the statistics: the files of the books, and the tracepoints. */
#include <linux/cpu.h>
#include <linux/device.h>
#include <linux/perf_event.h>
#include <linux/security.h>

#include "stats.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

struct pebs_stats __percpu *pebs_stats __read_mostly;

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

void pebs_trace_reject(const struct pebs_caps *caps, u64 enabled, u32 offset,
		       const struct pebs_record *record)
{
	trace_pebs_reject(caps, enabled, offset, record);
}

void pebs_trace_gap(enum pebs_gap cause)
{
	trace_pebs_gap(cause);
}

void pebs_trace_throttle(bool throttled)
{
	trace_pebs_throttle(throttled);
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
			sum += READ_ONCE(per_cpu_ptr(pebs_stats, id)->books[i]);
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
	return sysfs_emit(page, "%u\n", READ_ONCE(per_cpu_ptr(pebs_stats, dev->id)->batch));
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
	BOOKS(filtered, FILTERED_BPF, FILTERED_USER),
	BOOK(filtered_bpf, FILTERED_BPF),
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
void pebs_stats_show_cpu(unsigned int id)
{
	struct device *dev = get_cpu_device(id);

	if (dev && !pebs_shows_books(dev) && sysfs_create_group(&dev->kobj, &pebs_cpu_group))
		pr_warn("cannot show the books of CPU %u\n", id);
}

int __init pebs_stats_init(void)
{
	/* TRACE_EVENT_PERF_PERM() is an initcall, which a module can have only one of. */
	event_pebs_reject.perf_perm = pebs_trace_allowed;
	event_pebs_gap.perf_perm = pebs_trace_allowed;
	event_pebs_throttle.perf_perm = pebs_trace_allowed;

	pebs_stats = alloc_percpu(struct pebs_stats);
	return pebs_stats ? 0 : -ENOMEM;
}

void pebs_stats_exit(void)
{
	unsigned int id;

	for_each_possible_cpu(id) {
		struct device *dev = get_cpu_device(id);

		if (dev && pebs_shows_books(dev))
			sysfs_remove_group(&dev->kobj, &pebs_cpu_group);
	}
	free_percpu(pebs_stats);
}
