// SPDX-License-Identifier: GPL-2.0
/*
 * What perf reads to understand the PMU. There is no "cpus" or "cpumask" file:
 * the first would make perf spread ordinary events over this PMU as well, and
 * the second would make it an uncore.
 */
#include <linux/device.h>

#include "machine.h"
#include "pebs.h"
#include "stats.h"
#include "../lib/record.h"

static unsigned int pebs_id_of(struct attribute *attr)
{
	return container_of(attr, struct perf_pmu_events_attr, attr.attr)->id;
}

/* A term is known by its word of perf_event_attr, and its lowest and highest bit. */
#define TERM(word, name)	((word) << 16 | __builtin_ctzll(PEBS_TERM_##name) << 8 |	\
				 (63 - __builtin_clzll(PEBS_TERM_##name)))

static ssize_t pebs_format_show(struct device *dev, struct device_attribute *attr,
				char *page)
{
	static const char * const words[] = { "config", "config1", "config2" };
	u32 term = pebs_id_of(&attr->attr);
	u8 low = term >> 8 & 0xff, high = term & 0xff;

	if (low == high)
		return sysfs_emit(page, "%s:%u\n", words[term >> 16], low);
	return sysfs_emit(page, "%s:%u-%u\n", words[term >> 16], low, high);
}

#define FORMAT(name, word, term) PMU_EVENT_ATTR_ID(name, pebs_format_show, TERM(word, term))

static struct attribute *pebs_format_attrs[] = {
	FORMAT(event, 0, EVENT),
	FORMAT(umask, 0, UMASK),
	FORMAT(umask2, 0, UMASK2),
	FORMAT(edge, 0, EDGE),
	FORMAT(inv, 0, INV),
	FORMAT(cmask, 0, CMASK),
	FORMAT(generic, 0, GENERIC),
	FORMAT(ldlat, 1, LDLAT),
	FORMAT(frontend, 1, FRONTEND),
	FORMAT(offcore_rsp, 1, OFFCORE_RSP),
	FORMAT(batch, 2, BATCH),
	FORMAT(bulk, 2, BULK),
	FORMAT(compact, 2, COMPACT),
	FORMAT(rate, 2, RATE),
	NULL
};

static umode_t pebs_format_visible(struct kobject *kobj, struct attribute *attr, int i)
{
	if (pebs_id_of(attr) == TERM(1, FRONTEND) && pebs_machine.caps.format < 3)
		return 0;
	if (pebs_id_of(attr) == TERM(0, UMASK2) && !pebs_machine.caps.umask2)
		return 0;
	if (pebs_id_of(attr) == TERM(2, RATE) && !pebs_backend->limits_rate)
		return 0;
	return attr->mode;
}

static const struct attribute_group pebs_format_group = {
	.name		= "format",
	.attrs		= pebs_format_attrs,
	.is_visible	= pebs_format_visible,
};

static ssize_t pebs_event_show(struct device *dev, struct device_attribute *attr,
			       char *page)
{
	const struct pebs_model *model = pebs_machine.caps.info;
	unsigned int generic = pebs_id_of(&attr->attr);
	u32 config = pebs_generic_config(model->core[PEBS_KIND_MAIN], generic);
	int at;

	if (pebs_model_is_hybrid(model)) {
		at = sysfs_emit(page, "generic=%u", generic);
	} else {
		at = sysfs_emit(page, "event=0x%02x,umask=0x%02x", config & 0xff,
				config >> 8 & 0xff);
		if (config & PEBS_CONFIG_INV)
			at += sysfs_emit_at(page, at, ",inv=1,cmask=%u",
					    config >> PEBS_CONFIG_CMASK_SHIFT);
	}
	if (generic == PEBS_GENERIC_LOAD_LATENCY)
		at += sysfs_emit_at(page, at, ",ldlat=%u", PEBS_DEFAULT_LDLAT);
	return at + sysfs_emit_at(page, at, "\n");
}

/*
 * perf opens a bare name on every PMU that lists it, so these have a prefix
 * that neither the kernel's driver nor Intel's event lists use.
 */
#define EVENT(name, generic) \
	PMU_EVENT_ATTR_ID(precise_##name, pebs_event_show, PEBS_GENERIC_##generic)

static struct attribute *pebs_event_attrs[] = {
	EVENT(instructions, INSTRUCTIONS),
	EVENT(cycles, CYCLES),
	EVENT(branches, BRANCHES),
	EVENT(branch_misses, BRANCH_MISSES),
	EVENT(loads, LOADS),
	EVENT(stores, STORES),
	EVENT(load_latency, LOAD_LATENCY),
	EVENT(store_latency, STORE_LATENCY),
	EVENT(l1_misses, L1_MISSES),
	EVENT(l2_misses, L2_MISSES),
	EVENT(l3_misses, L3_MISSES),
	EVENT(tlb_load_misses, TLB_LOAD_MISSES),
	EVENT(tlb_store_misses, TLB_STORE_MISSES),
	NULL
};

/* A name is listed only if every kind of core can sample it. */
static umode_t pebs_event_visible(struct kobject *kobj, struct attribute *attr, int i)
{
	const struct pebs_caps *caps = &pebs_machine.caps;
	const struct pebs_request request = {
		.generic	= pebs_id_of(attr),
		.sampling	= true,
	};
	struct pebs_encoding enc[PEBS_NR_KINDS];
	const char *why;

	if (pebs_encode_kinds(caps, &request, enc, &why))
		return 0;
	/* Such a guest gets no data addresses, and so no latencies. */
	if (pebs_machine_basic_only() && pebs_access_has_latency(enc[PEBS_KIND_MAIN].access))
		return 0;
	return attr->mode;
}

static const struct attribute_group pebs_events_group = {
	.name		= "events",
	.attrs		= pebs_event_attrs,
	.is_visible	= pebs_event_visible,
};

static ssize_t max_precise_show(struct device *dev, struct device_attribute *attr,
				char *page)
{
	return sysfs_emit(page, "%u\n", PEBS_MAX_PRECISE);
}
static DEVICE_ATTR_RO(max_precise);

static ssize_t pebs_format_caps_show(struct device *dev, struct device_attribute *attr,
				     char *page)
{
	return sysfs_emit(page, "%u\n", pebs_machine.caps.format);
}

static struct device_attribute dev_attr_pebs_format =
	__ATTR(pebs_format, 0444, pebs_format_caps_show, NULL);

static ssize_t adaptive_show(struct device *dev, struct device_attribute *attr,
			     char *page)
{
	return sysfs_emit(page, "%d\n", pebs_machine.caps.baseline);
}
static DEVICE_ATTR_RO(adaptive);

static ssize_t branches_show(struct device *dev, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "%u\n", pebs_machine.branches);
}
static DEVICE_ATTR_RO(branches);

static ssize_t pmu_name_show(struct device *dev, struct device_attribute *attr,
			     char *page)
{
	return sysfs_emit(page, "%s\n", pebs_machine.caps.info->name);
}
static DEVICE_ATTR_RO(pmu_name);

static ssize_t mode_show(struct device *dev, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "%s\n", pebs_backend->name);
}
static DEVICE_ATTR_RO(mode);

static struct attribute *pebs_caps_attrs[] = {
	&dev_attr_mode.attr,
	&dev_attr_max_precise.attr,
	&dev_attr_pebs_format.attr,
	&dev_attr_adaptive.attr,
	&dev_attr_branches.attr,
	&dev_attr_pmu_name.attr,
	NULL
};

static const struct attribute_group pebs_caps_group = {
	.name	= "caps",
	.attrs	= pebs_caps_attrs,
};

const struct attribute_group *pebs_attr_groups[] = {
	&pebs_format_group,
	&pebs_events_group,
	&pebs_caps_group,
	&pebs_books_group,
	NULL
};
