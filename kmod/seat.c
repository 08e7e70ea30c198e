// SPDX-License-Identifier: GPL-2.0
/* Which event gets which counter, and whether a group can ever have them. */
#include <linux/hashtable.h>
#include <linux/mutex.h>

#include "pebs.h"

static const struct pebs_encoding pebs_aux = {
	.config		= PEBS_AUX_CONFIG,
	.counters	= PEBS_AUX_COUNTERS,
};

/*
 * Root events by their group leader. event_init() runs without the lock
 * that the core's own list of siblings needs.
 */
static DEFINE_HASHTABLE(pebs_groups, 8);
static DEFINE_MUTEX(pebs_groups_lock);

static bool pebs_clash(const struct pebs_encoding *a, const struct pebs_encoding *b)
{
	return a->extra_msr && a->extra_msr == b->extra_msr && a->extra != b->extra;
}

/* The core leaves attr.exclusive to a PMU in the software context. */
static bool pebs_excludes(const struct perf_event *a, const struct perf_event *b)
{
	return b && a->group_leader != b->group_leader &&
	       (a->group_leader->attr.exclusive || b->group_leader->attr.exclusive);
}

static void pebs_move(struct pebs_cpu *cpu, unsigned int from, unsigned int to)
{
	struct perf_event *event = cpu->counters[from].event;

	pebs_counter_halt(cpu, from);
	cpu->counters[to] = cpu->counters[from];
	if (event)
		WRITE_ONCE(event->hw.idx, to);
	if (cpu->started & BIT_ULL(from))
		cpu->started ^= BIT_ULL(from) | BIT_ULL(to);
}

/* Return: the counter, or -EAGAIN, on which the core multiplexes. */
static int pebs_place(struct pebs_cpu *cpu, struct perf_event *event,
		      const struct pebs_encoding *enc, u64 present)
{
	u8 chain[PEBS_MAX_EVENTS];
	int length, i, slot;

	length = pebs_schedule_find(&cpu->seating, enc->counters & present, chain);
	if (!length)
		return -EAGAIN;

	pebs_change(cpu);
	for (i = 1; i < length; i++)
		pebs_move(cpu, chain[i], chain[i - 1]);
	pebs_schedule_commit(&cpu->seating, enc->counters & present, chain, length);

	slot = chain[length - 1];
	cpu->counters[slot] = (struct pebs_counter){ .event = event, .enc = enc };
	return slot;
}

static void pebs_vacate(struct pebs_cpu *cpu, unsigned int slot)
{
	pebs_counter_halt(cpu, slot);
	cpu->started &= ~BIT_ULL(slot);
	cpu->seating.taken &= ~BIT_ULL(slot);
	cpu->counters[slot].event = NULL;
}

/* Have the auxiliary event run exactly while some event on the CPU needs it. */
static int pebs_tend_aux(struct pebs_cpu *cpu)
{
	bool needed = false;
	unsigned int slot;
	int aux = -1;

	pebs_for_each_slot(slot, rest, cpu->seating.taken) {
		needed |= cpu->counters[slot].enc->needs_aux;
		if (cpu->counters[slot].enc == &pebs_aux)
			aux = slot;
	}

	if (!needed && aux >= 0) {
		pebs_vacate(cpu, aux);
	} else if (needed && aux < 0) {
		aux = pebs_place(cpu, NULL, &pebs_aux, cpu->caps.counters);
		if (aux < 0)
			return aux;
		cpu->started |= BIT_ULL(aux);
	}
	return 0;
}

/* The event must be stopped, and the buffer drained. */
void pebs_unseat(struct pebs_cpu *cpu, struct perf_event *event)
{
	unsigned int slot = event->hw.idx;

	pebs_vacate(cpu, slot);
	WRITE_ONCE(event->hw.idx, -1);
	if (cpu->counters[slot].enc->needs_aux)
		pebs_tend_aux(cpu);
}

int pebs_seat(struct pebs_cpu *cpu, struct perf_event *event)
{
	const struct pebs_encoding *enc = &pebs_event_of(event)->enc[cpu->caps.kind];
	int slot;

	pebs_for_each_slot(slot, rest, cpu->seating.taken)
		if (pebs_clash(enc, cpu->counters[slot].enc) ||
		    pebs_excludes(event, cpu->counters[slot].event))
			return -EAGAIN;

	slot = pebs_place(cpu, event, enc, is_sampling_event(event) ?
			  cpu->caps.samplers : cpu->caps.counters);
	if (slot < 0)
		return slot;
	WRITE_ONCE(event->hw.idx, slot);

	if (enc->needs_aux && pebs_tend_aux(cpu)) {
		pebs_unseat(cpu, event);
		return -EAGAIN;
	}
	return 0;
}

static bool pebs_try_seat(struct pebs_schedule *seating, u64 allowed)
{
	u8 chain[PEBS_MAX_EVENTS];
	int length = pebs_schedule_find(seating, allowed, chain);

	if (length)
		pebs_schedule_commit(seating, allowed, chain, length);
	return length;
}

static int pebs_check_group(const struct pebs_event *newest, enum pebs_kind kind)
{
	const struct perf_event *leader = newest->root->group_leader;
	u64 counters = READ_ONCE(pebs_machine.counters[kind]);
	u64 samplers = READ_ONCE(pebs_machine.samplers[kind]);
	struct pebs_schedule seating = { 0 };
	bool fits = true, aux = false;
	const struct pebs_event *pe;

	if (!counters)
		return 0;

	hash_for_each_possible(pebs_groups, pe, group_node, (unsigned long)leader) {
		const struct pebs_encoding *enc = &pe->enc[kind];

		if (READ_ONCE(pe->root->group_leader) != leader)
			continue;
		if (pebs_clash(enc, &newest->enc[kind]))
			return pebs_refuse(-EINVAL,
					   "events in one group must agree on ldlat= and on frontend=");
		fits &= pebs_try_seat(&seating, enc->counters &
				      (is_sampling_event(pe->root) ? samplers : counters));
		aux |= enc->needs_aux;
	}
	if (!fits || (aux && !pebs_try_seat(&seating, pebs_aux.counters & counters)))
		return pebs_refuse(-EINVAL,
				   "the group needs more counters than the CPU has for these events; split it");
	return 0;
}

/* Refuses an event with which its group could never be scheduled. */
int pebs_group_join(struct pebs_event *pe)
{
	struct perf_event *leader = pe->root->group_leader;
	int kind, err = 0;

	mutex_lock(&pebs_groups_lock);
	hash_add(pebs_groups, &pe->group_node, (unsigned long)leader);
	for (kind = 0; kind < PEBS_NR_KINDS && !err && leader != pe->root; kind++)
		err = pebs_check_group(pe, kind);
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
