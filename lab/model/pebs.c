// SPDX-License-Identifier: GPL-2.0
/* From a triggered counter to a record and an interrupt, faults included. */

#include "pmu.h"

#define MAX_OVERSHOOT		20	/* records */
#define MAX_RECORD_DELAY	8	/* instructions */
#define MAX_RELOAD_DELAY	64	/* instructions */
#define UNTIL_FULL		UINT_MAX

static u64 threshold_bit(void)
{
	return is_arch_pebs() ? STATUS_ARCH_THRESHOLD : STATUS_DS_THRESHOLD;
}

static unsigned int random_counter(u64 counters)
{
	for (unsigned int skip = fault_between(1, ctpop64(counters)); skip > 1; skip--)
		take_counter(&counters);
	return take_counter(&counters);
}

static void damage_status(struct pmu *pmu, struct record *record)
{
	u64 *status = &record->word[record->status_word];
	u64 others = pmu->s.sampling & ~*status ?: pebs_counters(pmu) & ~*status;

	if (fault_strikes(PMULAB_FAULT_ZERO_STATUS))
		*status = 0;
	else if (others && fault_strikes(PMULAB_FAULT_MULTI_STATUS))
		*status |= BIT_ULL(random_counter(others));
}

static void damage_size(struct pmu *pmu, struct record *record)
{
	unsigned int size;

	if (fault_strikes(PMULAB_FAULT_SIZE_ZERO))
		size = 0;
	else if (fault_strikes(PMULAB_FAULT_SIZE_ODD))
		size = fault_between(1, record->words * 16) | 1;
	else if (fault_strikes(PMULAB_FAULT_SIZE_HUGE))
		size = fault_between(0xf00, 0xfff) << 4;
	else
		return;

	record->word[0] = deposit64(record->word[0], is_arch_pebs() ? 0 : 48, 16, size);
	pmu->total[PMULAB_BROKEN]++;
}

/* Spare the headers: damage to those is the size faults' job, and is counted. */
static void fill_with_garbage(struct record *record)
{
	unsigned int header = profile->format < 4 ? UINT_MAX : 0;

	for (unsigned int i = 0; i < record->words; i++) {
		if (i != header)
			record->word[i] = fault_random();
		else if (is_arch_pebs())
			header += extract64(record->word[i], 0, 16) / 8;
	}
}

static void damage_record(struct pmu *pmu, struct record *record)
{
	if (fault_strikes(PMULAB_FAULT_GARBAGE))
		fill_with_garbage(record);
	else
		damage_status(pmu, record);
	if (profile->format >= 4)
		damage_size(pmu, record);
}

/* PEBS_INDEX counts in units of 16 bytes, and cannot point below the base. */
static void damage_index(struct pmu *pmu, struct buffer *buffer)
{
	if (fault_strikes(PMULAB_FAULT_INDEX_MISALIGNED)) {
		buffer->index += is_arch_pebs() ? 16 : fault_between(1, 31);
	} else if (fault_strikes(PMULAB_FAULT_INDEX_WILD)) {
		u64 distance = 16ULL << fault_between(0, 20);

		if (is_arch_pebs() || fault_between(0, 1))
			buffer->index = buffer->maximum + distance;
		else
			buffer->index = buffer->base - distance;
	} else {
		return;
	}

	buffer_set_index(pmu, buffer);
	pmu->s.fill.index = buffer->index;
	pmu->total[PMULAB_BROKEN]++;
}

static void signal_threshold(struct pmu *pmu, struct buffer *buffer)
{
	struct pmu_state *s = &pmu->s;

	if (!s->fill.signalled) {
		s->fill.signalled = true;
		damage_index(pmu, buffer);
		if (fault_due(PMULAB_FAULT_EMPTY_INTERRUPT)) {
			s->empty_interrupt = true;
			s->has_deferred = true;
		}
	}
	s->fill.withheld = 0;
	s->status |= threshold_bit();
	pmi_raise(pmu, threshold_bit());
}

/* How many more records to write before the threshold is signalled. */
static unsigned int records_to_withhold(u64 room)
{
	if (fault_strikes(PMULAB_FAULT_FULL))
		return UNTIL_FULL;
	if (room && fault_strikes(PMULAB_FAULT_OVERSHOOT))
		return fault_between(1, MIN(room, MAX_OVERSHOOT));
	return 0;
}

/* Return whether any of @counters will overflow again without software's help. */
static bool reload(struct pmu *pmu, u64 counters)
{
	bool running = false;

	pmu->s.status &= ~counters;
	pmu->s.armed &= ~counters;
	while (counters) {
		unsigned int i = take_counter(&counters);

		pmu->s.counter[i].value = buffer_reset_value(pmu, i);
		running |= pmu->s.counter[i].value != 0;
	}
	return running;
}

static bool has_room(struct pmu *pmu, const struct buffer *buffer, u64 size)
{
	return buffer->index >= buffer->base && buffer->index <= buffer->maximum &&
	       size <= buffer->maximum - buffer->index &&
	       !(pmu->s.arch_index & ARCH_INDEX_FULL);
}

/* Write one record for @owners, and then reload the counters in @reloading. */
static void write_record(struct pmu *pmu, u64 owners, u64 reloading, const struct retired *insn)
{
	struct pmu_state *s = &pmu->s;
	struct record record;
	struct buffer buffer;
	bool more_will_come;
	u64 size;

	buffer_get(pmu, &buffer);
	if (buffer.index != s->fill.index)
		memset(&s->fill, 0, sizeof(s->fill));

	record_build(pmu, &record, owners, insn);
	size = record.words * 8;

	/* Without its reload, the counter is silent until software rewrites it. */
	if (!has_room(pmu, &buffer, size)) {
		pmu->total[PMULAB_DROPPED]++;
		if (is_arch_pebs())
			s->arch_index |= ARCH_INDEX_FULL;
		if (s->fill.withheld)
			signal_threshold(pmu, &buffer);
		return;
	}

	damage_record(pmu, &record);
	buffer_write(pmu, buffer.index, &record);
	buffer.index += size;
	buffer_set_index(pmu, &buffer);
	s->fill.index = buffer.index;

	pmu->total[PMULAB_RECORDS]++;
	pmu->total[PMULAB_BYTES] += size;
	pmu->total[PMULAB_GUEST_RECORDS] += s->guest_mode;

	more_will_come = reload(pmu, reloading);
	if (buffer.index < buffer.threshold)
		return;

	if (!s->fill.crossed && more_will_come)
		s->fill.withheld = records_to_withhold((buffer.maximum - buffer.index) / size);
	s->fill.crossed = true;
	if (s->fill.withheld && more_will_come)
		s->fill.withheld--;
	else
		signal_threshold(pmu, &buffer);
}

/* The instruction that is retiring has triggered @counters. */
void pebs_trigger(struct pmu *pmu, u64 counters)
{
	/* Before format 3, a record also takes along every counter that is only armed. */
	u64 swept = profile->format < 3 ? pmu->s.armed & pmu->s.sampling : 0;

	write_record(pmu, counters, counters | swept, &pmu->now);
}

/* Software has just stopped @counters from recording. */
void pebs_stopped(struct pmu *pmu, u64 counters)
{
	struct pmu_state *s = &pmu->s;
	unsigned int counter;
	bool reloads;

	if (s->late_record.delay)
		return;
	reloads = fault_due(PMULAB_FAULT_LATE_RELOAD);
	if (!reloads && !fault_due(PMULAB_FAULT_LATE_RECORD))
		return;

	counter = random_counter(counters);
	if (!s->last_event[counter].events)
		return;
	s->late_record.counter = counter;
	s->late_record.reloads = reloads;
	s->late_record.delay = fault_between(1, reloads ? MAX_RELOAD_DELAY : MAX_RECORD_DELAY);
	s->has_deferred = true;
}

/* Count the events that are left until the trigger. Return false if none will come. */
static bool run_to_trigger(struct pmu *pmu, unsigned int counter)
{
	u64 *value = &pmu->s.counter[counter].value;
	u64 left = -*value & COUNTER_MASK, bit = BIT_ULL(counter);

	if (!(pmu->s.armed & bit) && (!left || left > COUNTER_MASK / 2))
		return false;
	pmu->total[PMULAB_EVENTS] += left + !(pmu->core->pdist & bit);
	*value = !(pmu->core->pdist & bit);
	pmu->s.armed &= ~bit;
	return true;
}

/* The record repeats the counter's last event. */
static void write_late_record(struct pmu *pmu)
{
	unsigned int counter = pmu->s.late_record.counter;
	struct retired *insn = &pmu->s.last_event[counter];
	bool reloads = pmu->s.late_record.reloads;

	if (reloads && !run_to_trigger(pmu, counter))
		return;
	fault_injected[reloads ? PMULAB_FAULT_LATE_RELOAD : PMULAB_FAULT_LATE_RECORD]++;
	write_record(pmu, BIT_ULL(counter), reloads ? BIT_ULL(counter) : 0, insn);
	insn->events = 0;
}

/* Strike once the real interrupt has been served and the counters run again. */
static void try_empty_interrupt(struct pmu *pmu)
{
	struct pmu_state *s = &pmu->s;
	bool in_nmi = pmu->env->hflags2 & HF2_NMI_MASK;
	struct buffer buffer;

	/* A handler may switch PEBS off for a while, and that ends no event. */
	if (!s->sampling && !in_nmi)
		s->empty_interrupt = false;
	if (!recording_counters(pmu) || pmi_is_masked(pmu) || in_nmi)
		return;

	s->empty_interrupt = false;
	buffer_get(pmu, &buffer);
	if (buffer.index == buffer.base) {
		fault_injected[PMULAB_FAULT_EMPTY_INTERRUPT]++;
		s->status |= threshold_bit();
		pmi_raise(pmu, threshold_bit());
	}
}

/* Called after each instruction; returns whether it needs to be called again. */
bool pebs_run_deferred(struct pmu *pmu)
{
	struct pmu_state *s = &pmu->s;

	if (s->late_record.reloads && !(s->sampling & BIT_ULL(s->late_record.counter)))
		s->late_record.delay = 0;
	if (s->late_record.delay && !--s->late_record.delay)
		write_late_record(pmu);
	if (s->empty_interrupt)
		try_empty_interrupt(pmu);
	return s->late_record.delay || s->empty_interrupt;
}
