// SPDX-License-Identifier: GPL-2.0
/* Which event gets which counter. */
#include "exclusive.h"

static const struct pebs_encoding pebs_aux = {
	.config		= PEBS_AUX_CONFIG,
	.counters	= PEBS_AUX_COUNTERS,
};

static void pebs_move(struct pebs_cpu *cpu, unsigned int from, unsigned int to)
{
	struct perf_event *event = cpu->counters[from].base.event;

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

	length = pebs_schedule_find(&cpu->schedule, enc->counters & present, chain);
	if (!length)
		return -EAGAIN;

	pebs_cpu_begin_change(cpu);
	for (i = 1; i < length; i++)
		pebs_move(cpu, chain[i], chain[i - 1]);
	pebs_schedule_commit(&cpu->schedule, enc->counters & present, chain, length);

	slot = chain[length - 1];
	cpu->counters[slot] = (struct pebs_hw_counter){ .base = { .event = event, .enc = enc } };
	return slot;
}

static void pebs_vacate(struct pebs_cpu *cpu, unsigned int slot)
{
	pebs_counter_halt(cpu, slot);
	cpu->started &= ~BIT_ULL(slot);
	cpu->schedule.taken &= ~BIT_ULL(slot);
	cpu->counters[slot].base.event = NULL;
}

/* Have the auxiliary event run exactly while some event on the CPU needs it. */
static int pebs_tend_aux(struct pebs_cpu *cpu)
{
	bool needed = false;
	unsigned int slot;
	int aux = -1;

	pebs_for_each_slot(slot, rest, cpu->schedule.taken) {
		needed |= cpu->counters[slot].base.enc->needs_aux;
		if (cpu->counters[slot].base.enc == &pebs_aux)
			aux = slot;
	}

	if (!needed && aux >= 0) {
		pebs_vacate(cpu, aux);
	} else if (needed && aux < 0) {
		aux = pebs_place(cpu, NULL, &pebs_aux, cpu->drain.caps.counters);
		if (aux < 0)
			return aux;
		cpu->started |= BIT_ULL(aux);
	}
	return 0;
}

/* The event must be stopped, and the buffer drained. */
void pebs_unschedule_event(struct pebs_cpu *cpu, struct perf_event *event)
{
	unsigned int slot = event->hw.idx;

	pebs_vacate(cpu, slot);
	WRITE_ONCE(event->hw.idx, -1);
	if (cpu->counters[slot].base.enc->needs_aux)
		pebs_tend_aux(cpu);
}

int pebs_schedule_event(struct pebs_cpu *cpu, struct perf_event *event)
{
	const struct pebs_encoding *enc = &pebs_event_of(event)->enc[cpu->drain.caps.kind];
	int slot;

	pebs_for_each_slot(slot, rest, cpu->schedule.taken)
		if (pebs_encodings_clash(enc, cpu->counters[slot].base.enc) ||
		    pebs_event_excludes(event, cpu->counters[slot].base.event))
			return -EAGAIN;

	slot = pebs_place(cpu, event, enc, is_sampling_event(event) ?
			  cpu->drain.caps.samplers : cpu->drain.caps.counters);
	if (slot < 0)
		return slot;
	WRITE_ONCE(event->hw.idx, slot);

	if (enc->needs_aux && pebs_tend_aux(cpu)) {
		pebs_unschedule_event(cpu, event);
		return -EAGAIN;
	}
	return 0;
}
