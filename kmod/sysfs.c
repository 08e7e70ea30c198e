// SPDX-License-Identifier: GPL-2.0
/*
 * What perf reads to understand the PMU. There is no "cpus" or "cpumask" file:
 * the first would make perf spread ordinary events over this PMU as well, and
 * the second would make it an uncore.
 */
#include <linux/device.h>

#include "pebs.h"

static unsigned int pebs_id_of(struct attribute *attr)
{
	return container_of(attr, struct perf_pmu_events_attr, attr.attr)->id;
}

static ssize_t pebs_format_show(struct device *dev, struct device_attribute *attr,
				char *page)
{
	static const char * const words[] = { "config", "config1", "config2" };
	u32 term = pebs_id_of(&attr->attr);
	const char *word = words[PEBS_TERM_WORD(term)];

	if (PEBS_TERM_LOW(term) == PEBS_TERM_HIGH(term))
		return sysfs_emit(page, "%s:%u\n", word, PEBS_TERM_LOW(term));
	return sysfs_emit(page, "%s:%u-%u\n", word, PEBS_TERM_LOW(term), PEBS_TERM_HIGH(term));
}

#define FORMAT(name, term)	PMU_EVENT_ATTR_ID(name, pebs_format_show, PEBS_BITS_##term)

static struct attribute *pebs_format_attrs[] = {
	FORMAT(event, EVENT),
	FORMAT(umask, UMASK),
	FORMAT(edge, EDGE),
	FORMAT(inv, INV),
	FORMAT(cmask, CMASK),
	FORMAT(generic, GENERIC),
	FORMAT(ldlat, LDLAT),
	FORMAT(frontend, FRONTEND),
	FORMAT(batch, BATCH),
	FORMAT(bulk, BULK),
	FORMAT(compact, COMPACT),
	NULL
};

static umode_t pebs_format_visible(struct kobject *kobj, struct attribute *attr, int i)
{
	if (pebs_id_of(attr) == PEBS_BITS_FRONTEND && pebs_machine.caps.format < 3)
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
	int kind, nr_kinds = pebs_model_nr_kinds(caps->info);
	struct pebs_encoding enc;
	const char *why;

	for (kind = 0; kind < nr_kinds; kind++)
		if (pebs_encode(caps, caps->info->core[kind], &request, &enc, &why))
			return 0;
	/* Such a guest gets no data addresses, and so no latencies. */
	if (caps->format >= PEBS_FORMAT_ADAPTIVE && !caps->baseline &&
	    pebs_access_has_latency(enc.access))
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

static ssize_t pmu_name_show(struct device *dev, struct device_attribute *attr,
			     char *page)
{
	return sysfs_emit(page, "%s\n", pebs_machine.caps.info->name);
}
static DEVICE_ATTR_RO(pmu_name);

static struct attribute *pebs_caps_attrs[] = {
	&dev_attr_max_precise.attr,
	&dev_attr_pebs_format.attr,
	&dev_attr_adaptive.attr,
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
