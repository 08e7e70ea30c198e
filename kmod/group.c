// SPDX-License-Identifier: GPL-2.0
/* Refusing a group whose pebs events could never have counters at the same time. */
#include <linux/hashtable.h>
#include <linux/mutex.h>

#include "log.h"
#include "machine.h"
#include "pebs.h"
#include "../lib/assign.h"

/*
 * Root events by their group leader. event_init() runs without the lock
 * that the core's own list of siblings needs.
 */
static DEFINE_HASHTABLE(pebs_groups, 8);
static DEFINE_MUTEX(pebs_groups_lock);

static bool pebs_group_try(struct pebs_schedule *schedule, u64 allowed)
{
	u8 chain[PEBS_MAX_EVENTS];
	int length = pebs_schedule_find(schedule, allowed, chain);

	if (length)
		pebs_schedule_commit(schedule, allowed, chain, length);
	return length;
}

static int pebs_group_check(const struct pebs_event *newest, enum pebs_kind kind)
{
	const struct perf_event *leader = newest->root->group_leader;
	u64 counters = READ_ONCE(pebs_machine.counters[kind]);
	u64 samplers = READ_ONCE(pebs_machine.samplers[kind]);
	struct pebs_schedule schedule = { 0 };
	bool fits = true, has_aux = false;
	const struct pebs_event *pe;

	if (!counters)
		return 0;

	hash_for_each_possible(pebs_groups, pe, group_node, (unsigned long)leader) {
		const struct pebs_encoding *enc = &pe->enc[kind];

		if (READ_ONCE(pe->root->group_leader) != leader)
			continue;
		if (pebs_encodings_clash(enc, &newest->enc[kind]))
			return pebs_refuse(-EINVAL,
					   "events in one group must agree on ldlat=, frontend= and offcore_rsp=");
		if (pebs_has_branches(pe->root) && pebs_has_branches(newest->root) &&
		    pe->root->attr.branch_sample_type != newest->root->attr.branch_sample_type)
			return pebs_refuse(-EINVAL,
					   "events in one group must agree on the branch filter");
		fits &= pebs_group_try(&schedule, enc->counters &
				       (is_sampling_event(pe->root) ? samplers : counters));
		if (enc->needs_aux && !has_aux) {
			fits &= pebs_group_try(&schedule, PEBS_AUX_COUNTERS & counters);
			has_aux = pebs_backend->shares_aux;
		}
	}
	if (!fits)
		return pebs_refuse(-EINVAL,
				   "the group needs more counters than the CPU has for these events; split it");
	return 0;
}

int pebs_group_join(struct pebs_event *pe)
{
	struct perf_event *leader = pe->root->group_leader;
	int kind, err = 0;

	mutex_lock(&pebs_groups_lock);
	hash_add(pebs_groups, &pe->group_node, (unsigned long)leader);
	for (kind = 0; kind < PEBS_NR_KINDS && !err && leader != pe->root; kind++)
		err = pebs_group_check(pe, kind);
	if (err)
		hash_del(&pe->group_node);
	mutex_unlock(&pebs_groups_lock);
	return err;
}

void pebs_group_leave(struct pebs_event *pe)
{
	mutex_lock(&pebs_groups_lock);
	hash_del(&pe->group_node);
	mutex_unlock(&pebs_groups_lock);
}
